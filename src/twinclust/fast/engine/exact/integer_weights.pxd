from libc.stdint cimport int32_t, int64_t


cdef extern from "exact/integer_weights.h" nogil:
    enum:
        LIMB_BITS, MOST_LIMBS

    ctypedef struct IntegerWeights:
        Py_ssize_t limbs
        const int32_t* of_rows
        int64_t threshold[MOST_LIMBS]

    bint total_is_less(const int64_t* a, const int64_t* b, Py_ssize_t limbs, Py_ssize_t step)


cpdef tuple split_into_limbs(weights, double largest)
cdef fill_integer_weights(IntegerWeights* out, weights, threshold)
