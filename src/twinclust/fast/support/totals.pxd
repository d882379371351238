from twinclust.fast.support.crew cimport PerWorker
from twinclust.fast.support.kernels cimport Total


cdef double rounded(const Total* total) except? -1
cdef exact(const Total* total)
cdef Total gathered(PerWorker totals, int workers) noexcept
cdef double merged(PerWorker totals, int workers) except? -1
