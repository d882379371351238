"""The odds of drawing each row, with rough running sums that settle nearly every draw."""

from libc.math cimport INFINITY

from twinclust.fast.accel.kmeans.kernels cimport seeding_gain_for
from twinclust.fast.engine.data.dense_rows cimport Weights
from twinclust.fast.engine.exact.kernels cimport Accumulator, accumulator_add, empty_accumulator
from twinclust.fast.engine.runtime.executor cimport Executor


cdef class Odds:
    def __init__(self, Executor executor, Weights weights, Py_ssize_t n, bint with_factors):
        """A row's odds are its weight, or its weight × a factor that starts at ∞ for the caller to lower."""
        cdef Py_ssize_t i
        self.executor, self.kernels, self.weights, self.n = executor, seeding_gain_for(executor.target), weights, n
        self.blocks = (n + BLOCK - 1) // BLOCK
        self.block_sums = <double*>executor.arena.alloc((2 * self.blocks + 1) * sizeof(double))
        self.running = self.block_sums + self.blocks
        if with_factors:
            self.factors = <double*>executor.arena.alloc(n * sizeof(double))
            for i in range(n):
                self.factors[i] = INFINITY
        elif not executor.plain:
            for i in range(self.blocks):
                self.add_block(i)
            self.accumulate()

    cdef void add_block(self, Py_ssize_t block) noexcept nogil:
        """Call this for each block whose factors changed, then `accumulate`."""
        cdef Py_ssize_t first = block * BLOCK, size = min(<Py_ssize_t>BLOCK, self.n - first)
        cdef const double* weights = self.weights.values + first if self.weights.values else NULL
        if self.factors:
            self.block_sums[block] = self.kernels.rough_sum(self.factors + first, weights, size)
        else:
            self.block_sums[block] = self.kernels.rough_sum(weights, NULL, size) if weights else size

    cdef void accumulate(self) noexcept:
        cdef Py_ssize_t block
        for block in range(self.blocks):
            self.running[block + 1] = self.running[block] + self.block_sums[block]
        self.rough_total = self.running[self.blocks]
        # A term passes through at most this many additions, each losing 2⁻⁵³ of the total at worst.
        # Four times that covers a running sum, the target, and the reference's rounding of both.
        self.doubt = self.rough_total * (self.blocks + 2 * BLOCK) * 2.0**-51

    cdef Accumulator running_total(self, Py_ssize_t rows) noexcept:
        """The exact sum of the first so many odds."""
        cdef Accumulator total = empty_accumulator()
        cdef Py_ssize_t row
        for row in range(rows):
            accumulator_add(&total, self.at(row))
        return total

    cdef Py_ssize_t locate(self, double fraction) noexcept:
        """The row where the running sum passes that fraction of the total; −1 if too close to call."""
        if self.executor.plain:
            return -1
        cdef double target = fraction * self.rough_total
        cdef Py_ssize_t low = 0, high = self.blocks - 1, middle, row
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (middle, high) if self.running[middle] <= target else (low, middle - 1)
        cdef double before = self.running[low], after
        for row in range(low * BLOCK, min((low + 1) * BLOCK, self.n)):
            after = before + self.at(row)
            if after > target:
                return row if before + self.doubt < target < after - self.doubt else -1
            before = after
        return -1
