#include "data/magnitudes.h"

#include "simd/vector.h"

/* Without their sign, floats order as their bit patterns do. Subtracting 1 sends zero to the far end. */
#define SCAN_MAGNITUDES(real, bits, most)                                                             \
    const bits *values = rows->data;                                                                  \
    bits largest = 0, below_smallest = most;                                                          \
    for (ptrdiff_t i = start * rows->columns, end = stop * rows->columns; i < end; i++) {             \
        bits size = values[i] & most, below = (size - 1) & most;                                      \
        largest = MAX(largest, size);                                                                 \
        below_smallest = MIN(below_smallest, below);                                                  \
    }                                                                                                 \
    union { bits pattern; real value; } top = {largest}, bottom = {largest ? below_smallest + 1 : 0}; \
    return (Magnitudes){top.value, bottom.value}

static Magnitudes scan(const Rows *rows, ptrdiff_t start, ptrdiff_t stop) {
    if (rows->is_float32) {
        SCAN_MAGNITUDES(float, int32_t, INT32_MAX);
    }
    SCAN_MAGNITUDES(double, int64_t, INT64_MAX);
}

DEFINE_KERNELS(magnitudes) = {scan};
