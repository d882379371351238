# A node's distances by the engine's SIMD kernel: too little code to be a module of its own.

from twinclust.fast.engine.data.kernels cimport Rows
from twinclust.fast.engine.metric.kernels cimport to_centres_for
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport take_route


cdef inline str plan(Executor executor):
    return take_route("plain loop" if executor.plain else "SIMD loop")


cdef inline void squared_distances(
    Executor executor, const double* means, Py_ssize_t count, Py_ssize_t d, const double* point, double* out
) noexcept:
    """From the point to each of `count` means, several to a vector, each lane in the reference's order."""
    cdef Rows rows = Rows(means, count, d, False)
    to_centres_for(executor.target).to_own(&rows, NULL, 0, count, point, NULL, out)
