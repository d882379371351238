"""The fast twin on rows that are not one array: a Dask collection, or a memory map that needs converting.

This package stands in for `twinclust.fast` in a fit. Each chunk runs the same compiled steps as rows in
memory do; only centres and partial sums pass between chunks, and they merge to the same bits.
"""

from twinclust.fast import mergers, prepare_mixture
from twinclust.models.chunked.lloyd import RefinableLloyd, inertia
from twinclust.models.chunked.mixture import EM
from twinclust.models.chunked.seeding import kmeans_plusplus

__all__ = ["EM", "RefinableLloyd", "inertia", "kmeans_plusplus", "mergers", "prepare_mixture"]
