/* Skipping the rows whose nearest centre cannot have changed. All lengths are scaled distances. */
#pragma once
#include "metric/to_centres.h"

/* What a row needs to know about its centre after a move. Drifts are rounded up, gaps down. */
typedef struct {
    float drift;      /* how far it moved */
    float near_drift; /* the most that any of its near neighbours moved */
    float near_gap;   /* no other centre is closer to it than this */
    float far_gap;    /* no centre but those neighbours is closer than this */
} Motion;

/* The other centres, as one centre sees them. Gaps here are squared, and not scaled. */
typedef struct {
    double near_gap, far_gap, near_drift;
    ptrdiff_t nearest; /* the lowest, if several tie; a lone centre is its own */
} Surroundings;

typedef struct {
    /* From one centre's gaps to `count` others, a multiple of MOST_LANES in which its own place and the spare
     * ones are infinite. Its neighbours are roughly the `wanted` nearest; with 0, no drift is read. */
    Surroundings (*survey)(const double *gaps, const double *drifts, ptrdiff_t count, ptrdiff_t wanted);

    /* Loosen the bounds of rows start..stop, list those now in doubt, and return their number.
     * The bounds, labels, list and motions all have MOST_LANES spare places. */
    ptrdiff_t (*loosen)(Nearest nearest, ptrdiff_t start, ptrdiff_t stop, const Motion *motions, ptrdiff_t k,
                        float largest_drift, int32_t *list);
} hamerly_kernels;

DECLARE_KERNELS(hamerly)
