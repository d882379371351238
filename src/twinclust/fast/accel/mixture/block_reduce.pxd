from twinclust.fast.engine.runtime.arena cimport PerThread
from twinclust.fast.gaussians cimport Density


cdef class BlockTree(Density):
    cdef Py_ssize_t size, span, first_leaf
    cdef double* leaves
    cdef PerThread stacks

    cdef void summarise(self, Py_ssize_t start, Py_ssize_t count, double* out, int worker) noexcept nogil
    cdef void combine(self, double* into, const double* other, int worker) noexcept nogil
    cdef over_blocks(self, Py_ssize_t size)
    cdef void leaf(self, Py_ssize_t number, int worker) noexcept nogil
    cdef double* carry(self, double* top, Py_ssize_t count, bint is_last, int worker) noexcept nogil
