/* Finding each row's nearest centre from codes, wherever their bounds leave no doubt. */
#pragma once
#include "screen/quantise.h"

/* A centre's number must fit a float32, and the 24 bits that a rechecked distance can spare. */
#define MOST_SCREENED_CENTRES (1 << 24)

/* With more candidates than this in a tile, the float32 screen is cheaper than measuring them. */
static inline ptrdiff_t most_pairs(ptrdiff_t k) { return 96 + 4 * k; }
static inline ptrdiff_t pairs_room(ptrdiff_t k) { return most_pairs(k) + 3 * MOST_LANES; }

/* Floats of scratch that `nearest` needs: a tile, room to encode it, its scores and two lists of pairs. */
static inline ptrdiff_t screen_scratch(const Codes *codes, ptrdiff_t k) {
    ptrdiff_t scores = codes->is_int8 ? round_up(k, MOST_LANES) * 2 * MOST_LANES + 2 * pairs_room(k) : 0;
    return codes_size(codes, 1) + encode_scratch(codes->columns) + scores;
}

typedef struct {
    /* Record the nearest centre of each listed row that can be decided. Keep the others at the front
     * of the list, in order, and return their number. Add the float64 distances used to *rechecked. */
    ptrdiff_t (*nearest)(const Codes *codes, const Rows *rows, int32_t *list, ptrdiff_t count,
                         const Rows *centres, const float *centre_codes, Nearest nearest, float *scratch,
                         int64_t *rechecked);
} nearest_centre_kernels;

DECLARE_KERNELS(nearest_centre)
