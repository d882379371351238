"""Stands in for `twinclust.fast` in a fit whose rows are in chunks."""

from twinclust.distributed.lloyd import RefinableLloyd, inertia
from twinclust.distributed.mixture import EM
from twinclust.distributed.seeding import kmeans_plusplus
from twinclust.fast import join_cheapest, prepare_mixture

__all__ = ["EM", "RefinableLloyd", "inertia", "join_cheapest", "kmeans_plusplus", "prepare_mixture"]
