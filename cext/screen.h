/* Finding each row's nearest centre from sketches, wherever their bounds leave no doubt. */
#pragma once
#include "sketch.h"

/* Floats of scratch that `nearest` needs: a tile, room to sketch it, and each centre's scores and marks. */
static inline ptrdiff_t screen_scratch(const Sketch *sketch, ptrdiff_t k) {
    ptrdiff_t scores = sketch->is_int8 ? round_up(k, MOST_LANES) * (2 * MOST_LANES + 2) : 0;
    return sketch_size(sketch, 1) + sketch_scratch(sketch->columns) + scores;
}

typedef struct {
    /* Record the nearest centre of each listed row that can be settled. Keep the others at the front
     * of the list, in order, and return their number. Add the float64 distances used to *refined. */
    ptrdiff_t (*nearest)(const Sketch *sketch, const Rows *rows, int32_t *list, ptrdiff_t count, const Rows *centres,
                         const float *centre_sketches, Nearest nearest, float *scratch, int64_t *refined);
} screen_kernels;

DECLARE_KERNELS(screen)
