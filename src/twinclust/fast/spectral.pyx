"""The graph that spectral clustering cuts: the twin of reference/spectral.py.

Nearly all the work is the search for neighbours, and `nearest_neighbors` has its own fast routes. The weights
take the reference's steps in its order, and `exp` is the same C function, so the bits are the reference's.
"""

from typing import Any

import numpy as np

from libc.math cimport INFINITY, exp
from libc.stdint cimport int64_t

from twinclust.contract import spectral
from twinclust.contract.spectral import NeighbourGraph
from twinclust.fast.neighbours import nearest_neighbors

cdef double LARGEST_EXPONENT = spectral.LARGEST_EXPONENT


def neighbour_graph(points: Any, k: int = 10, metric: str = "euclidean") -> NeighbourGraph:
    """Link each row to its k nearest, strongly if they are near by the standard of their surroundings."""
    found = nearest_neighbors(points, k, metric=metric)
    cdef const double[:, ::1] distances = found.distances
    cdef const int64_t[:, ::1] indices = found.indices
    cdef Py_ssize_t n = distances.shape[0], links = distances.shape[1], i, link
    cdef double[::1] scales = np.zeros(n)
    cdef double[:, ::1] weights = np.empty((n, links))
    for i in range(n):
        for link in range(links):
            scales[i] += distances[i, link]
        scales[i] /= links
    for i in range(n):
        for link in range(links):
            weights[i, link] = affinity(distances[i, link], scales[i], scales[indices[i, link]])
    return NeighbourGraph(weights.base, found.indices)


cdef inline double affinity(double distance, double scale, double other_scale) noexcept:
    """exp(−d² / (sᵢ·sⱼ)), where a row's scale s is its mean distance to its neighbours."""
    if distance == 0:
        return 1
    if distance == INFINITY or scale == 0 or other_scale == 0:
        return exp(-LARGEST_EXPONENT)
    return exp(-min((distance / scale) * (distance / other_scale), LARGEST_EXPONENT))
