from libc.stdint cimport int64_t


cdef extern from "exact/integer_weights.h" nogil:
    enum:
        LIMB_BITS, MOST_LIMBS

    ctypedef struct Masses:
        Py_ssize_t limbs
        const int64_t* of_rows
        int64_t debt[MOST_LIMBS]

    void mass_start(int64_t* total, const Masses*)
    void mass_add_row(int64_t* total, const Masses*, Py_ssize_t row)
    bint is_enough(const int64_t* total, Py_ssize_t limbs)


cdef class Weighing:
    cdef Masses masses
    cdef object array
    cdef double typical_count  # of the rows that it takes to reach min_samples
