from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Table, Weights
from twinclust.fast.engine.runtime.executor cimport Executor


cdef own_distances(Executor executor, Table points, const double* centres, const int32_t* labels)
cdef double total_cost(Executor executor, Table points, Weights weights, const double* centres,
                       const int32_t* labels) except? -1
cdef all_distances(Executor executor, Table points, Table others)
cdef surroundings(Executor executor, Table centres, Py_ssize_t wanted=*, const double* drifts=*)
cdef divided(Executor executor, Table points, const double* divisors)
