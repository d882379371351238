"""The twins to run: Cython over SIMD kernels in C. They return the reference's bits, as NumPy arrays."""

try:
    from twinclust.fast.distance import centre_distances, prepare, prepare_weights
    from twinclust.fast.kmeans import Lloyd, lloyd, nearest_centres
    from twinclust.fast.metrics import pairwise_distances
    from twinclust.fast.seeding import kmeans_plusplus
    from twinclust.fast.support.switches import TARGETS, Tally, settings
except ModuleNotFoundError as error:
    if not str(error.name).startswith(__name__):
        raise
    raise ImportError(
        "twinclust.fast is not compiled: run `make build` or `pip install .` in the checkout. "
        "twinclust.reference needs no compiler."
    ) from error

__all__ = [
    "TARGETS",
    "Lloyd",
    "Tally",
    "centre_distances",
    "kmeans_plusplus",
    "lloyd",
    "nearest_centres",
    "pairwise_distances",
    "prepare",
    "prepare_weights",
    "settings",
]
