/* Distances from a block of rows to a block of rows, with the reference's very bits. */
#pragma once
#include "table.h"

/* A panel holds this many rows side by side, column after column, in float64. */
#define PANEL 32

/* The last two are not metrics, but what kernel k-means builds on. Only `block` knows them. */
typedef enum { EUCLIDEAN, COSINE, NAN_EUCLIDEAN, PRECOMPUTED, SQUARED_DISTANCE, DOT_PRODUCT } Metric;

/* Where, in panels, a row's first value is. Its next is PANEL further on. */
static inline ptrdiff_t panel_place(ptrdiff_t row, ptrdiff_t columns) {
    return row / PANEL * PANEL * columns + row % PANEL;
}

typedef struct {
    double largest; /* of the finite distances */
    double gap;     /* the most by which the halves differ, or the diagonal differs from 0 */
    int broken;     /* some value is negative or NaN */
} Findings;

typedef struct {
    /* Copy row order[i] (or row i) to place i of the panels, for i from start to stop. */
    void (*pack)(const Rows *rows, const int32_t *order, ptrdiff_t start, ptrdiff_t stop, double *panels);

    /* out[(i - start)·stride + (j - first)]: from row i of `from` to row j of `to`, both in panels. */
    void (*block)(Metric metric, ptrdiff_t columns, const double *from, ptrdiff_t start, ptrdiff_t stop,
                  const double *to, ptrdiff_t first, ptrdiff_t last, double *out, ptrdiff_t stride);

    /* So many of a matrix's values, from `place` on, in float64 and with −0 as 0. */
    void (*copy)(const Rows *matrix, ptrdiff_t place, ptrdiff_t count, double *out);

    /* Check some rows of a square matrix, from the diagonal on, against their mirror image.
     * The matrix has at least MOST_LANES rows, unless the target is scalar. */
    void (*survey)(const Rows *matrix, ptrdiff_t start, ptrdiff_t stop, Findings *found);
} pairs_kernels;

DECLARE_KERNELS(pairs)
