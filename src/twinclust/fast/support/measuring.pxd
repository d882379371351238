from libc.stdint cimport int32_t

from twinclust.fast.support.crew cimport Crew
from twinclust.fast.support.table cimport Table, Weights


cdef own_distances(Crew crew, Table points, const double* centres, const int32_t* labels)
cdef double total_cost(Crew crew, Table points, Weights weights, const double* centres,
                       const int32_t* labels) except? -1
cdef all_distances(Crew crew, Table points, Table others)
cdef surroundings(Crew crew, Table centres, Py_ssize_t wanted=*, const double* drifts=*)
cdef divided(Crew crew, Table points, const double* divisors)
