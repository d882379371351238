#include "kernel_kmeans/affinity.h"

#include "exact/two_sum.h"

INLINE void add_term(Affinity to, ptrdiff_t column, vd term) {
    vd high = vd_load(to.high + column), low = vd_load(to.low + column) + add_exactly(&high, term);
    vd_store(to.high + column, high), vd_store(to.low + column, low);
    vd_store(to.drift + column, vd_load(to.drift + column) + vd_abs(low));
}

static void add(const Rows *matrix, ptrdiff_t row, double factor, ptrdiff_t start, ptrdiff_t stop,
                Affinity to) {
    ptrdiff_t column = start;
    if (matrix->is_float32) {
        const float *values = (const float *)matrix->data + row * matrix->columns;
        for (; column + DLANES <= stop; column += DLANES) add_term(to, column, factor * vd_widen(values + column));
        if (column < stop) add_term(to, column, factor * vd_widen_first(values + column, stop - column));
    } else {
        const double *values = (const double *)matrix->data + row * matrix->columns;
        for (; column + DLANES <= stop; column += DLANES) add_term(to, column, factor * vd_load(values + column));
        if (column < stop) add_term(to, column, factor * vd_load_first(values + column, stop - column));
    }
}

DEFINE_KERNELS(affinity) = {add};
