/* Skipping the rows whose nearest centre cannot have changed. All lengths are scaled distances. */
#pragma once
#include "metric/to_centres.h"

/* What a row needs to know about its centre after a move. */
typedef struct {
    float drift;      /* how far it moved, rounded up */
    float to_nearest; /* how far it now is from the nearest other centre, rounded down */
} CentreBounds;

typedef struct {
    /* Loosen the bounds of rows start..stop, list those now in doubt, and return their number. `largest` and
     * `second` are the two largest drifts. Bounds, labels, list and centres have MOST_LANES spare places. */
    ptrdiff_t (*loosen)(Nearest nearest, ptrdiff_t start, ptrdiff_t stop, const CentreBounds *centres,
                        ptrdiff_t k, float largest, float second, int32_t *list);
} hamerly_kernels;

DECLARE_KERNELS(hamerly)
