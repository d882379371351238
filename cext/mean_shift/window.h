/* Which rows have entered or left a window since it last moved. */
#pragma once
#include "metric/pairwise.h"

typedef struct {
    /* Test rows start..stop, packed in panels, against a ball: a row is inside if its squared distance is
     * below `limit`. `inside` has a bit for each row, and is brought up to date. The rows whose bit changed
     * are listed, and their number returned. `start` is a multiple of PANEL. */
    ptrdiff_t (*update)(const double *panels, ptrdiff_t columns, ptrdiff_t start, ptrdiff_t stop,
                        const double *centre, double limit, uint32_t *inside, int32_t *changed);
} window_kernels;

DECLARE_KERNELS(window)
