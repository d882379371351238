from libc.stdint cimport int32_t

from twinclust.fast.engine.data.sparse_rows cimport SparseRows
from twinclust.fast.engine.exact.kernels cimport Accumulator


cdef extern from "metric/sparse.h" nogil:
    ctypedef struct Targets:
        Py_ssize_t count, width
        bint is_absolute
        const int32_t* slots
        const double* values
        Py_ssize_t target_step, slot_step
        Accumulator* totals
        double* high
        double* low
        double scale, unit
        float* codes
        Py_ssize_t code_step
        float* scaled_totals

    ctypedef struct Cells:
        Py_ssize_t count, shared
        double* values
        double* shared_values
        int32_t* slots

    ctypedef struct sparse_kernels:
        void add_up(const Targets*, Py_ssize_t j, const double* values, Py_ssize_t count) nogil
        void encode(const Targets*, Py_ssize_t start, Py_ssize_t stop) nogil
        double to_one(const SparseRows*, Py_ssize_t row, const Targets*, Py_ssize_t j) nogil
        void to_all(const SparseRows*, Py_ssize_t row, const Targets*, Cells, double* out) nogil
        void bounds(const SparseRows*, Py_ssize_t row, const Targets*, Cells, float*, float*) nogil
        Py_ssize_t nearest(const SparseRows*, Py_ssize_t start, Py_ssize_t stop, const Targets*, Cells,
                           float* scratch, int32_t* labels) nogil

    const sparse_kernels* sparse_for(int target)
