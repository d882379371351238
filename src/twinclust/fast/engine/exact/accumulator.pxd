from twinclust.fast.engine.exact.kernels cimport Accumulator
from twinclust.fast.engine.runtime.arena cimport PerThread


cdef double rounded(const Accumulator* total) except? -1
cdef exact(const Accumulator* total)
cdef Accumulator gathered(PerThread totals, int workers) noexcept
cdef double merged(PerThread totals, int workers) except? -1
