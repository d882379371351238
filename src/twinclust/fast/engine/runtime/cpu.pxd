cdef extern from "simd/dispatch.h" nogil:
    enum:
        SCALAR, BASELINE, AVX2, AVX512, MOST_LANES
    const char* BASELINE_NAME
    int widest_target()
    Py_ssize_t round_up(Py_ssize_t n, Py_ssize_t multiple)
