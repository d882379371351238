/* Scans along one line of a matrix of distances: a row's distances to the higher rows. */
#pragma once
#include "graph/edge.h"
#include "data/rows.h"

/* For each row, its lightest edge so far to another component. All are doubles, padded by MOST_LANES. */
typedef struct {
    const double *components, *cores;
    double *weights, *partners;
} Lightest;

typedef struct {
    /* The first place with the least line[i] + penalties[i], or −1 if every sum is infinite.
     * The penalties are padded by MOST_LANES. */
    ptrdiff_t (*first_least)(const double *line, const double *penalties, ptrdiff_t count);

    /* Whether each value at places start..stop is from 0 to `largest`, or infinity. */
    int (*are_distances)(const Rows *values, ptrdiff_t start, ptrdiff_t stop, double largest);

    /* Copy `count` values from place `first`, squared if asked. Returns the least that was not 0. */
    double (*copy)(const Rows *values, ptrdiff_t first, ptrdiff_t count, int squared, double *out);

    /* Offer each edge from `row` to a higher row of n to both its ends. The line starts at place `first`. */
    void (*offer_edges)(const Rows *values, ptrdiff_t first, ptrdiff_t row, ptrdiff_t n, Lightest kept);
} condensed_kernels;

DECLARE_KERNELS(condensed)
