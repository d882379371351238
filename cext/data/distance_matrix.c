#include "data/distance_matrix.h"

#include "simd/vector.h"

INLINE const void *address_of(const Rows *matrix, ptrdiff_t place) {
    return (const char *)matrix->data + place * (matrix->is_float32 ? sizeof(float) : sizeof(double));
}

INLINE vd values_at(const Rows *matrix, ptrdiff_t row, ptrdiff_t column) {
    const void *from = address_of(matrix, row * matrix->columns + column);
    return matrix->is_float32 ? vd_widen(from) : vd_load(from);
}

static void copy(const Rows *given, ptrdiff_t place, ptrdiff_t count, double *out) {
    const Rows matrix = *given;
    ptrdiff_t j = 0;
    for (; j + DLANES <= count; j += DLANES) {
        prefetch(address_of(&matrix, place + count + j)); /* the next block's */
        vd_store(out + j, values_at(&matrix, 0, place + j) + 0.0);
    }
    for (; j < count; j++) out[j] = value_at(&matrix, 0, place + j) + 0.0;
}

/* The last square of each direction is moved back to end at the edge: a second look does no harm. */
static void check(const Rows *given, ptrdiff_t start, ptrdiff_t stop, MatrixCheck *found) {
    const Rows matrix = *given;
    const vd zero = vd_set(0), infinity = vd_set(INFINITY);
    vd largest = zero, skew = zero, least = zero, sum = zero;
    for (ptrdiff_t left = start; left < matrix.count; left += DLANES)
        for (ptrdiff_t top = start; top < stop && top <= left; top += DLANES) {
            ptrdiff_t i = MIN(top, matrix.count - DLANES), j = MIN(left, matrix.count - DLANES);
            vd mirror[DLANES];
            UNROLLED for (int v = 0; v < DLANES; v++) mirror[v] = values_at(&matrix, j + v, i);
            vd_transpose(mirror);
            UNROLLED for (int v = 0; v < DLANES; v++) {
                vd there = values_at(&matrix, i + v, j), back = mirror[v];
                vd low = vd_min(there, back), high = vd_max(there, back);
                vd finite = vd_if_less(high, infinity, high, vd_if_less(low, infinity, low, zero));
                largest = vd_max(finite, largest);
                skew = vd_max(high - low, skew), least = vd_min(low, least), sum += there + back;
            }
        }
    for (int v = 0; v < DLANES; v++) {
        found->largest = MAX(found->largest, LANE(largest, v)), found->skew = MAX(found->skew, LANE(skew, v));
        found->broken |= LANE(least, v) < 0 || isnan(LANE(sum, v));
    }
    for (ptrdiff_t i = start; i < stop; i++) found->skew = MAX(found->skew, value_at(&matrix, i, i));
}

DEFINE_KERNELS(distance_matrix) = {copy, check};
