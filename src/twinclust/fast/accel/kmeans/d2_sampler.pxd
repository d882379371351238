from twinclust.fast.accel.kmeans.kernels cimport seeding_gain_kernels
from twinclust.fast.engine.data.dense_rows cimport Weights
from twinclust.fast.engine.exact.kernels cimport Accumulator
from twinclust.fast.engine.runtime.executor cimport Executor

cdef enum:
    BLOCK = 256  # rows per partial sum; a draw searches the blocks, then walks one block's rows


cdef class Odds:
    cdef Executor executor
    cdef const seeding_gain_kernels* kernels
    cdef Weights weights
    cdef double* factors
    cdef Py_ssize_t n, blocks
    cdef double* block_sums
    cdef double* running
    cdef double rough_total, doubt

    cdef void add_block(self, Py_ssize_t block) noexcept nogil
    cdef void accumulate(self) noexcept
    cdef Accumulator running_total(self, Py_ssize_t rows) noexcept
    cdef Py_ssize_t locate(self, double fraction) noexcept

    cdef inline double at(self, Py_ssize_t row) noexcept nogil:
        return self.weights.at(row) * self.factors[row] if self.factors else self.weights.at(row)
