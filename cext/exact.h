/* Squared distances with the reference's very bits, and the pass that checks a table's values. */
#pragma once
#include "table.h"

/* The largest magnitude (NaN beats all) and the smallest that is not zero (0 if all are). */
typedef struct {
    double largest, smallest;
} Magnitudes;

/* Doubles of scratch that `nearest` needs. */
static inline ptrdiff_t nearest_scratch(ptrdiff_t columns) {
    return round_up(columns, MOST_LANES) * MOST_LANES;
}

typedef struct {
    Magnitudes (*magnitudes)(const Rows *rows, ptrdiff_t start, ptrdiff_t stop);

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
} exact_kernels;

DECLARE_KERNELS(exact)
