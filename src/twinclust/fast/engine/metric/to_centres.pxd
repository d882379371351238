from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.runtime.executor cimport Executor


cdef own_distances(Executor executor, Table points, const double* centres, const int32_t* labels)
cdef all_distances(Executor executor, Table points, Table others)
cdef divided(Executor executor, Table points, const double* divisors)
cdef labelled_distances(Executor executor, Table points, Table centres, const int32_t* labels)
