from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Table


cdef first_copies(Table points, const int32_t* tags=*, Py_ssize_t tags_each=*)
