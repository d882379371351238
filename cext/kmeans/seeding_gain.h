/* Screening the candidates of k-means++: which rows might each one win, and how much would it gain? */
#pragma once
#include "screen/quantise.h"

/* Marks hold one bit per row, MARK_BITS to a word. */
#define MARK_BITS 32

typedef struct {
    double least, most;
} Gain;

typedef struct {
    /* For `count` rows with stored codes and each of `trials` candidates, mark the rows that may come
     * closer, and add bounds on the gain Σ weight·max(0, closest − h) to `gains`. closest[row] is half the
     * scaled squared distance to the nearest centre so far, within MARGIN and rounded up.
     * `closest` and `weights` (or NULL) are padded with zeros to a multiple of MARK_BITS. */
    void (*screen)(const Codes *codes, ptrdiff_t count, const float *closest, const float *weights,
                   const float *candidates, ptrdiff_t trials, uint32_t *marks, ptrdiff_t marks_stride,
                   Gain *gains);

    /* List the marked rows from start to stop, and count them. The list has MOST_LANES spare places. */
    ptrdiff_t (*marked)(const uint32_t *marks, ptrdiff_t start, ptrdiff_t stop, int32_t *list);

    /* Σ values·weights (or NULL), added in any order. */
    double (*rough_sum)(const double *values, const double *weights, ptrdiff_t count);
} seeding_gain_kernels;

DECLARE_KERNELS(seeding_gain)
