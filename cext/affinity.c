#include "affinity.h"

#include "simd.h"

/* Knuth's two-sum: whatever the signs and sizes, `lost` is exactly what the addition rounded away. */
INLINE void carry(Affinity to, ptrdiff_t column, vd term) {
    vd high = vd_load(to.high + column), sum = high + term, taken = sum - high;
    vd lost = (high - (sum - taken)) + (term - taken), low = vd_load(to.low + column) + lost;
    vd_store(to.high + column, sum), vd_store(to.low + column, low);
    vd_store(to.drift + column, vd_load(to.drift + column) + vd_abs(low));
}

static void add(const Rows *matrix, ptrdiff_t row, double sign, ptrdiff_t start, ptrdiff_t stop,
                Affinity to) {
    ptrdiff_t column = start;
    if (matrix->is_float32) {
        const float *line = (const float *)matrix->data + row * matrix->columns;
        for (; column + DLANES <= stop; column += DLANES) carry(to, column, sign * vd_widen(line + column));
        if (column < stop) carry(to, column, sign * vd_widen_first(line + column, stop - column));
    } else {
        const double *line = (const double *)matrix->data + row * matrix->columns;
        for (; column + DLANES <= stop; column += DLANES) carry(to, column, sign * vd_load(line + column));
        if (column < stop) carry(to, column, sign * vd_load_first(line + column, stop - column));
    }
}

DEFINE_KERNELS(affinity) = {add};
