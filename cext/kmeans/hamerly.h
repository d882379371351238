/* Skipping the rows whose nearest centre cannot have changed. All lengths are scaled distances. */
#pragma once
#include "metric/to_centres.h"

/* What a row needs to know about its centre after a move. Drifts are rounded up, distances down. */
typedef struct {
    float drift;           /* how far it moved */
    float neighbour_drift; /* the most that any of its neighbours moved */
    float to_nearest;      /* no other centre is closer to it than this */
    float to_others;       /* no centre but those neighbours is closer than this */
} CentreBounds;

/* The other centres, as one centre sees them. These two distances are squared, and not scaled. */
typedef struct {
    double to_nearest, to_others, drift;
    ptrdiff_t nearest; /* found only if no neighbours are wanted: the lowest, if several tie */
} Neighbours;

typedef struct {
    /* From one centre's distances to `count` others, a multiple of MOST_LANES in which its own and the
     * spare ones are infinite. Its neighbours are about the `wanted` nearest; with 0, no drift is read. */
    Neighbours (*neighbours)(const double *distances, const double *drifts, ptrdiff_t count,
                             ptrdiff_t wanted);

    /* Loosen the bounds of rows start..stop, list those now in doubt, and return their number.
     * The bounds, labels, list and centres all have MOST_LANES spare places. */
    ptrdiff_t (*loosen)(Nearest nearest, ptrdiff_t start, ptrdiff_t stop, const CentreBounds *centres,
                        ptrdiff_t k, float largest_drift, int32_t *list);
} hamerly_kernels;

DECLARE_KERNELS(hamerly)
