from libc.stdint cimport int32_t

from twinclust.fast.engine.metric.pairwise cimport Blocks
from twinclust.fast.engine.runtime.arena cimport PerThread
from twinclust.fast.engine.runtime.executor cimport Executor


cdef extern from "silhouette/pair_sums.h" nogil:
    enum:
        SIDE, LINE_STRIDE

    ctypedef struct Carried:
        double high[SIDE]
        double low[SIDE]

    ctypedef struct Runs:
        Py_ssize_t labellings
        const int32_t* slots
        const char* ends_run
        const double* copies

    ctypedef struct pair_sums_kernels:
        void add(const Runs*, Py_ssize_t start, Py_ssize_t stop, const double* lines, Carried* sums) nogil
        void transpose(const double* lines, double* columns) nogil

    const pair_sums_kernels* pair_sums_for(int target)


cdef class Sweep:
    cdef Executor executor
    cdef Blocks blocks
    cdef const pair_sums_kernels* kernels
    cdef Runs runs
    cdef tuple arrays
    cdef object originals  # for each row, the one in the sweep that stands for it
    cdef list offsets  # each labelling's first slot
    cdef Py_ssize_t slots, run_count, block_count, band_size
    cdef Py_ssize_t first, last, group, groups, turn, outside, outside_end
    cdef Carried* band
    cdef PerThread lines

    cdef int sum_band(self, Py_ssize_t first) except -1
    cdef void add_pair(self, Py_ssize_t block, Py_ssize_t other, bint both, int worker) noexcept nogil
    cdef void add_groups(self, Py_ssize_t one, Py_ssize_t other, int worker) noexcept nogil
    cdef double total(self, const Carried* sums, Py_ssize_t lane, Py_ssize_t size) noexcept

    cdef inline Carried* sums(self, Py_ssize_t block) noexcept nogil:
        return self.band + (block - self.first) * self.slots
