from libc.stdint cimport int32_t


cdef class Labelling:
    cdef object array
    cdef const int32_t* labels
    cdef Py_ssize_t n, k
    cdef object buffer
    cdef int32_t* starts
    cdef int32_t* rows  # cluster after cluster, each in row order

    cdef Py_ssize_t used(self) noexcept

    cdef inline Py_ssize_t size(self, Py_ssize_t cluster) noexcept nogil:
        return self.starts[cluster + 1] - self.starts[cluster]

    cdef inline Py_ssize_t member(self, Py_ssize_t cluster, Py_ssize_t number) noexcept nogil:
        return self.rows[self.starts[cluster] + number]
