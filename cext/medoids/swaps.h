/* FasterPAM's sums for a block of candidates, one to a lane. */
#pragma once
#include "simd/dispatch.h"

#define BLOCK 32

/* For each row: its weight, its nearest medoid, and its distances to the nearest two. */
typedef struct {
    const double *weights;
    const int32_t *labels;
    const double *first, *second;
} Assigned;

typedef struct {
    /* Add what rows start..stop would gain from each candidate to gains[lane], and what they would lose if
     * it replaced their own medoid to losses[label·BLOCK + lane]. It reads distances[row·BLOCK + lane]. */
    void (*add)(Assigned, const double *distances, ptrdiff_t start, ptrdiff_t stop, double *gains,
                double *losses);
} swaps_kernels;

DECLARE_KERNELS(swaps)
