from twinclust.fast.support.crew cimport Crew
from twinclust.fast.support.kernels cimport Total, gains_kernels
from twinclust.fast.support.table cimport Weights

cdef enum:
    BLOCK = 256  # rows per partial sum; a draw searches the blocks, then walks one block's rows


cdef class Odds:
    cdef Crew crew
    cdef const gains_kernels* kernels
    cdef Weights weights
    cdef double* factors
    cdef Py_ssize_t n, blocks
    cdef double* block_sums
    cdef double* running
    cdef double rough_total, doubt

    cdef void add_block(self, Py_ssize_t block) noexcept nogil
    cdef void accumulate(self) noexcept
    cdef Total running_total(self, Py_ssize_t rows) noexcept
    cdef Py_ssize_t locate(self, double fraction) noexcept

    cdef inline double at(self, Py_ssize_t row) noexcept nogil:
        return self.weights.at(row) * self.factors[row] if self.factors else self.weights.at(row)
