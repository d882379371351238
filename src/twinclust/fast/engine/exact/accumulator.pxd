from twinclust.fast.engine.exact.kernels cimport Accumulator
from twinclust.fast.engine.runtime.arena cimport PerThread


cdef double rounded(const Accumulator* total) noexcept nogil
cdef exact(const Accumulator* total)
cdef Accumulator gathered(PerThread totals, int workers) noexcept
