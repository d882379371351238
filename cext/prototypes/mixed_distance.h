/* Rows of numbers and categories: their distances to centres, and the votes that elect a centre's modes. */
#pragma once
#include "simd/dispatch.h"
#include "exact/accumulator.h"

/* Rows are measured this many at a time. Shards start on a multiple of it, and buffers are padded to one. */
#define MIXED_TILE 64

/* A table stored column by column, `stride` values apart. A missing number is NaN. A category is stored as
 * its code + 1, or 0 if missing, in `width` bytes: 1, 2 or 4, enough to count the columns too. */
typedef struct {
    const double *numbers;
    const void *codes;
    ptrdiff_t stride, number_columns, code_columns;
    int width, has_gaps; /* whether any number is missing */
} MixedRows;

/* k centres, row by row, with no missing value. Each code + 1 fits the rows' width. */
typedef struct {
    const double *numbers;
    const int32_t *codes;
    ptrdiff_t k;
    double gamma;
} MixedCentres;

/* Row rows[i] has gone from cluster was[i] (−1 for none) to now[i]. */
typedef struct {
    int32_t *rows, *was, *now;
    ptrdiff_t count;
} Moves;

static inline int32_t code_at(const MixedRows *rows, ptrdiff_t row, ptrdiff_t column) {
    ptrdiff_t i = column * rows->stride + row;
    if (rows->width == 1) return ((const uint8_t *)rows->codes)[i] - 1;
    return rows->width == 2 ? ((const uint16_t *)rows->codes)[i] - 1 : ((const int32_t *)rows->codes)[i] - 1;
}

typedef struct {
    /* Each row's nearest centre, and its dissimilarity to it. */
    void (*nearest)(const MixedRows *rows, ptrdiff_t start, ptrdiff_t stop, const MixedCentres *centres,
                    int32_t *labels, double *costs);

    /* out[centre·stride + row]: from each row to each centre. */
    void (*to_all)(const MixedRows *rows, ptrdiff_t start, ptrdiff_t stop, const MixedCentres *centres,
                   double *out);

    /* Add weight × cost to the total, exactly. `weights` may be NULL. */
    void (*add_costs)(const double *costs, const double *weights, ptrdiff_t start, ptrdiff_t stop,
                      Accumulator *total);

    /* List the rows whose label differs from the previous one, and bring that up to date. */
    void (*find_moves)(const int32_t *labels, int32_t *previous, ptrdiff_t count, Moves *moves);

    /* Take each moved row's weight (1 if NULL) from votes[was·size + code + 1], and add it at `now`. */
    void (*vote)(const MixedRows *rows, ptrdiff_t column, const Moves *moves, const int32_t *weights,
                 int64_t *votes, ptrdiff_t size);
} mixed_distance_kernels;

DECLARE_KERNELS(mixed_distance)
