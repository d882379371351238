/* Distances from a block of rows to a block of rows, with the reference's very bits. */
#pragma once
#include "metric/metric.h"

/* A panel holds this many rows side by side, column after column, in float64. */
#define PANEL 32

/* Where, in panels, a row's first value is. Its next is PANEL further on. */
static inline ptrdiff_t panel_place(ptrdiff_t row, ptrdiff_t columns) {
    return row / PANEL * PANEL * columns + row % PANEL;
}

typedef struct {
    /* Copy row order[i] (or row i) to place i of the panels, for i from start to stop. */
    void (*pack)(const Rows *rows, const int32_t *order, ptrdiff_t start, ptrdiff_t stop, double *panels);

    /* out[(i - start)·stride + (j - first)]: from row i of `from` to row j of `to`, both in panels. */
    void (*block)(Metric metric, ptrdiff_t columns, const double *from, ptrdiff_t start, ptrdiff_t stop,
                  const double *to, ptrdiff_t first, ptrdiff_t last, double *out, ptrdiff_t stride);
} pairwise_kernels;

DECLARE_KERNELS(pairwise)
