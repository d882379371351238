/* Kernel k-means' sums: each row's total similarity to each cluster, kept as rows come and go. */
#pragma once
#include "data/rows.h"

/* One cluster's sums, a value for each column of the matrix. `high` is the ordinary running sum, `low` adds
 * up what its additions lost, and `drift` adds up |low| after each: high + low is within 2⁻⁵³·drift. */
typedef struct {
    double *high, *low, *drift;
} Affinity;

typedef struct {
    /* Add factor × a row of the matrix, from column start to stop. The sums are padded to MOST_LANES. */
    void (*add)(const Rows *matrix, ptrdiff_t row, double factor, ptrdiff_t start, ptrdiff_t stop,
                Affinity to);
} affinity_kernels;

DECLARE_KERNELS(affinity)
