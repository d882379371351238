/* Squared distances from rows to a few centres, with the reference's very bits. */
#pragma once
#include "data/rows.h"
#include "simd/vector.h"

/* Per row: its nearest centre and, unless NULL, bounds on its scaled distance to that centre (upper)
 * and to every other (lower). */
typedef struct {
    int32_t *labels;
    float *upper, *lower;
} Nearest;

/* Every bound is pushed outward by these. They are far more than float32's rounding of the bound and
 * float64's of the distance, underflow included, so upper < lower means that the reference sees no tie. */
#define MARGIN 0x1p-20f
#define FLOOR 0x1p-40f

/* Record a row's nearest centre, given squared distances to it and to the next, good to float64. */
INLINE void record(Nearest nearest, int32_t row, int32_t label, double best, double second, double scale) {
    nearest.labels[row] = label;
    if (!nearest.upper) return;
    double upper = sqrt(best) * scale * (1 + MARGIN) + FLOOR;
    double lower = sqrt(second) * scale * (1 - MARGIN) - FLOOR;
    nearest.upper[row] = upper < 0x1p100 ? (float)upper : INFINITY;
    nearest.lower[row] = (float)MIN(lower, 0x1p100);
}

/* Doubles of scratch that `nearest` needs. */
static inline ptrdiff_t nearest_scratch(ptrdiff_t columns) {
    return round_up(columns, MOST_LANES) * MOST_LANES;
}

typedef struct {
    /* out[i]: from row list[i] (or start + i) to centre labels[that row] (or to centre 0). */
    void (*to_own)(const Rows *rows, const int32_t *list, ptrdiff_t start, ptrdiff_t count,
                   const double *centres, const int32_t *labels, double *out);

    /* out[(row - start)·others + j]: from each row to each of `others` more, which are given column by
     * column, `stride` apart and padded to a multiple of MOST_LANES. */
    void (*to_all)(const Rows *rows, ptrdiff_t start, ptrdiff_t stop, const double *columns, ptrdiff_t stride,
                   ptrdiff_t others, double *out);

    /* Record the nearest of k centres for each listed row. */
    void (*nearest)(const Rows *rows, const int32_t *list, ptrdiff_t count, const double *centres,
                    ptrdiff_t k, double scale, Nearest nearest, double *scratch);

    /* out[row] = that row ÷ divisors[row]. */
    void (*divide)(const Rows *rows, ptrdiff_t start, ptrdiff_t stop, const double *divisors, double *out);
} to_centres_kernels;

DECLARE_KERNELS(to_centres)
