# The C kernels that every algorithm can use. Each header in cext/ documents its own.

from libc.stdint cimport int32_t, int64_t, uint32_t


cdef extern from "target.h" nogil:
    enum:
        SCALAR, BASELINE, AVX2, AVX512, MOST_LANES
    const char* BASELINE_NAME
    int widest_target()
    Py_ssize_t round_up(Py_ssize_t n, Py_ssize_t multiple)

cdef extern from "table.h" nogil:
    ctypedef struct Rows:
        const void* data
        Py_ssize_t count, columns
        int is_float32

    ctypedef struct Nearest:
        int32_t* labels
        float* upper
        float* lower

    const float MARGIN, FLOOR
    double value_at(const Rows* rows, Py_ssize_t row, Py_ssize_t column)

cdef extern from "exact.h" nogil:
    ctypedef struct Magnitudes:
        double largest, smallest

    ctypedef struct exact_kernels:
        Magnitudes magnitudes(const Rows*, Py_ssize_t start, Py_ssize_t stop) nogil
        void to_own(const Rows*, const int32_t* list, Py_ssize_t start, Py_ssize_t count,
                    const double* centres, const int32_t* labels, double* out) nogil
        void to_all(const Rows*, Py_ssize_t start, Py_ssize_t stop, const double* columns, Py_ssize_t stride,
                    Py_ssize_t others, double* out) nogil
        void nearest(const Rows*, const int32_t* list, Py_ssize_t count, const double* centres, Py_ssize_t k,
                     double scale, Nearest, double* scratch) nogil
        void divide(const Rows*, Py_ssize_t start, Py_ssize_t stop, const double* divisors, double* out) nogil

    const exact_kernels* exact_for(int target)
    Py_ssize_t nearest_scratch(Py_ssize_t columns)

cdef extern from "sketch.h" nogil:
    ctypedef struct Sketch:
        Py_ssize_t columns
        double scale
        const double* shift
        float row_limit
        int is_int8
        const float* groups

    ctypedef struct sketch_kernels:
        void rows(const Sketch*, const Rows*, Py_ssize_t start, Py_ssize_t stop, float* groups,
                  float* scratch) nogil
        void centres(const Sketch*, const Rows*, Py_ssize_t start, Py_ssize_t stop, float* groups,
                     float* scratch) nogil

    const Py_ssize_t MOST_SKETCH_COLUMNS
    const float ROW_LIMIT
    const sketch_kernels* sketch_for(int target)
    Py_ssize_t sketch_words(const Sketch*)
    Py_ssize_t sketch_size(const Sketch*, Py_ssize_t count)
    Py_ssize_t sketch_scratch(Py_ssize_t columns)

cdef extern from "screen.h" nogil:
    ctypedef struct screen_kernels:
        Py_ssize_t nearest(const Sketch*, const Rows*, int32_t* list, Py_ssize_t count, const Rows* centres,
                           const float* centre_sketches, Nearest, float* scratch, int64_t* refined) nogil

    const Py_ssize_t MOST_SCREENED_CENTRES
    const screen_kernels* screen_for(int target)
    Py_ssize_t screen_scratch(const Sketch*, Py_ssize_t k)

cdef extern from "pruning.h" nogil:
    ctypedef struct Motion:
        float drift, near_drift, near_gap, far_gap

    ctypedef struct Surroundings:
        double near_gap, far_gap, near_drift
        Py_ssize_t nearest

    ctypedef struct pruning_kernels:
        Surroundings survey(const double* gaps, const double* drifts, Py_ssize_t count,
                            Py_ssize_t wanted) nogil
        Py_ssize_t loosen(Nearest, Py_ssize_t start, Py_ssize_t stop, const Motion*, Py_ssize_t k,
                          float largest_drift, int32_t* list) nogil

    const pruning_kernels* pruning_for(int target)

cdef extern from "sums.h" nogil:
    ctypedef struct Grid:
        Py_ssize_t columns, limbs
        const double* rounders
        const double* weights

    ctypedef struct sums_kernels:
        Py_ssize_t move(const Grid*, const Rows*, int32_t* list, int32_t* was, Py_ssize_t count,
                        const int32_t* labels, double* sums, char* touched) nogil
        void merge(const Grid*, double* into, double* source) nogil
        int mean(const Grid*, const double* sums, double* out) nogil

    const double WEIGHT_SCALE
    const sums_kernels* sums_for(int target)
    Py_ssize_t weight_place(const Grid*)
    Py_ssize_t line_size(const Grid*)
    Py_ssize_t cluster_size(const Grid*)

cdef extern from "total.h" nogil:
    enum:
        TOTAL_DIGITS

    ctypedef struct Total:
        int64_t digits[TOTAL_DIGITS]

    Total zero_total()
    void total_add(Total*, double term)

cdef extern from "gains.h" nogil:
    enum:
        MARK_BITS

    ctypedef struct Gain:
        double least, most

    ctypedef struct gains_kernels:
        void screen(const Sketch*, Py_ssize_t count, const float* closest,
                    const float* weights, const float* candidates, Py_ssize_t trials, uint32_t* marks,
                    Py_ssize_t marks_stride, Gain*) nogil
        Py_ssize_t marked(const uint32_t* marks, Py_ssize_t start, Py_ssize_t stop, int32_t* list) nogil
        double rough_sum(const double* values, const double* weights, Py_ssize_t count) nogil

    const gains_kernels* gains_for(int target)
