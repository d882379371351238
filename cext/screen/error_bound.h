/* From codes to bounds on h, half the scaled squared distance from a row x to a centre c:
 *
 *     h = |x|²/2 + |c|²/2 − x·c
 *
 * The codes' rounding and float32's, in any order, move that by less than error·(|x|² + |c|²)/2.
 * Each BASE has its own part of that taken off already, so the estimate is a lower bound as it stands. */
#pragma once
#include "simd/vector.h"
#include "screen/quantise.h"

/* A tile of two groups of rows meets a panel of centres: as many sums as the registers hold. */
#define TILE (2 * LANES)
#define PANEL (LANES == 16 ? 8 : MIN(LANES, 4))

#define WORD(group, number) ((group) + (number) * LANES)

INLINE float float32_error(ptrdiff_t columns) { return (3.5f * (float)columns + 36) * 0x1p-24f; }

/* Where centre j's lane starts. */
INLINE const float *centre_code(const float *centres, ptrdiff_t words, size_t j) {
    return centres + j / LANES * words * LANES + j % LANES;
}

INLINE vi broadcast_bits(const float *word) {
    int32_t bits;
    memcpy(&bits, word, sizeof bits);
    return vi_set(bits);
}

/* scores[j][half] + the row's BASE ≤ h, for each row of the tile and centre j of the panel. */
INLINE void score_panel(int is_int8, ptrdiff_t words, const float *const tile[2], const float *panel,
                        vf scores[PANEL][2]) {
    if (!is_int8) {
        UNROLLED for (int j = 0; j < PANEL; j++) scores[j][0] = scores[j][1] = vf_set(WORD(panel, BASE)[j]);
        for (ptrdiff_t word = 1; word < words; word++) {
            vf x[2] = {vf_load(WORD(tile[0], word)), vf_load(WORD(tile[1], word))};
            UNROLLED for (int j = 0; j < PANEL; j++) UNROLLED for (int half = 0; half < 2; half++)
                scores[j][half] = vf_madd(-x[half], vf_set(WORD(panel, word)[j]), scores[j][half]);
        }
        return;
    }
    vi dots[PANEL][2];
    UNROLLED for (int j = 0; j < PANEL; j++)
        dots[j][0] = dots[j][1] = broadcast_bits(WORD(panel, OFFSET) + j);
    for (ptrdiff_t word = INT8_HEADER; word < words; word++) {
        vi x[2] = {vi_load(WORD(tile[0], word)), vi_load(WORD(tile[1], word))};
        UNROLLED for (int j = 0; j < PANEL; j++) UNROLLED for (int half = 0; half < 2; half++)
            dots[j][half] = vi_dot4(dots[j][half], x[half], broadcast_bits(WORD(panel, word) + j));
    }
    UNROLLED for (int j = 0; j < PANEL; j++) UNROLLED for (int half = 0; half < 2; half++) {
        vf steps = vf_load(WORD(tile[half], STEP)) * WORD(panel, STEP)[j];
        vf base = vf_madd(-vf_load(WORD(tile[half], REACH)), vf_set(WORD(panel, REACH)[j]),
                          vf_set(WORD(panel, BASE)[j]));
        scores[j][half] = vf_madd(-steps, CONVERT(dots[j][half], vf), base);
    }
}

/* An upper bound on h from its lower bound. `reaches` is the product of the two REACHes, or 0 in float32.
 * The centre's length is not needed, because |c|² ≤ 2|x|² + 4h. It does not hold for a FAR centre. */
INLINE vf upper_bound(vf lower, vf row_base, vf reaches, float error) {
    return (lower + 2 * reaches + (6.5f * error * row_base + 8 * TINY)) * (1 + 5 * error);
}
