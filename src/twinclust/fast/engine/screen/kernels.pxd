# The C of cext/screen/. Each header documents its own.

from libc.stdint cimport int32_t, int64_t

from twinclust.fast.engine.data.kernels cimport Rows
from twinclust.fast.engine.metric.kernels cimport Nearest


cdef extern from "screen/quantise.h" nogil:
    ctypedef struct Codes:
        Py_ssize_t columns
        double scale
        const double* shift
        float row_limit
        int is_int8
        const float* groups

    ctypedef struct quantise_kernels:
        void encode(const Codes*, const Rows*, bint are_centres, Py_ssize_t start, Py_ssize_t stop,
                    float* groups, float* scratch) nogil

    const Py_ssize_t MOST_SCREENED_COLUMNS
    const float ROW_LIMIT
    const quantise_kernels* quantise_for(int target)
    Py_ssize_t code_words(const Codes*)
    Py_ssize_t codes_size(const Codes*, Py_ssize_t count)
    Py_ssize_t encode_scratch(Py_ssize_t columns)

cdef extern from "screen/nearest_centre.h" nogil:
    ctypedef struct nearest_centre_kernels:
        Py_ssize_t nearest(const Codes*, const Rows*, int32_t* list, Py_ssize_t count, const Rows* centres,
                           const float* centre_codes, Nearest, float* scratch, int64_t* rechecked) nogil

    const Py_ssize_t MOST_SCREENED_CENTRES
    const nearest_centre_kernels* nearest_centre_for(int target)
    Py_ssize_t screen_scratch(const Codes*, Py_ssize_t k)
