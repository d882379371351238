/* Only the lower bound of error_bound.h is used. A pair that passes is always measured exactly. */
#include "screen/radius_filter.h"

#include "screen/error_bound.h"
#include "metric/listed_pairs.h"

static void load(const Codes *sketch, const Rows *rows, const int32_t *members, float *tile,
                 float *scratch) {
    ptrdiff_t words = code_words(sketch);
    for (int lane = 0; lane < SIEVE_ROWS; lane += LANES) {
        float *group = tile + lane * words;
        const float *found = KERNELS(quantise).gather(sketch, rows, members + lane, group, scratch);
        if (found != group) memcpy(group, found, words * sizeof(vf));
    }
}

/* A pair is ruled out when its score is above the row's bar. An untrusted row's bar is NaN: nothing is. */
INLINE void screen_tile(int is_int8, ptrdiff_t words, const float *const tile[2], const vf bars[2], int lane,
                        const float *targets, ptrdiff_t first, ptrdiff_t last, uint32_t *marks) {
    for (; first < last; first += PANEL, marks += PANEL) {
        vf scores[PANEL][2], lowest[2];
        score_panel(is_int8, words, tile, centre_code(targets, words, first), scores);
        UNROLLED for (int half = 0; half < 2; half++) {
            lowest[half] = scores[0][half];
            UNROLLED for (int j = 1; j < PANEL; j++) lowest[half] = vf_min(lowest[half], scores[j][half]);
        }
        if ((vf_less(bars[0], lowest[0]) & vf_less(bars[1], lowest[1])) == first_lanes(LANES)) continue;
        UNROLLED for (int j = 0; j < PANEL; j++) {
            uint32_t beyond = vf_less(bars[0], scores[j][0]) | vf_less(bars[1], scores[j][1]) << LANES;
            marks[j] |= (beyond ^ UINT32_MAX >> (32 - TILE)) << lane;
        }
    }
}

static void screen(const Codes *sketch, const float *tile, const double *limits, const float *targets,
                   ptrdiff_t first, ptrdiff_t last, uint32_t *marks) {
    ptrdiff_t words = code_words(sketch);
    float ceilings[SIEVE_ROWS];
    double scale = sketch->scale * sketch->scale / 2 * (1 + 4 * MARGIN);
    for (int i = 0; i < SIEVE_ROWS; i++) ceilings[i] = (float)(limits[i] * scale);
    memset(marks, 0, round_up(last - first, SIEVE_STEP) * sizeof *marks);
    for (int lane = 0; lane < SIEVE_ROWS; lane += TILE) {
        const float *groups[2] = {tile + lane * words, tile + (lane + LANES) * words};
        vf bars[2];
        for (int half = 0; half < 2; half++)
            bars[half] = vf_load(ceilings + lane + half * LANES) - vf_load(WORD(groups[half], BASE));
        if (sketch->is_int8) screen_tile(1, words, groups, bars, lane, targets, first, last, marks);
        else screen_tile(0, words, groups, bars, lane, targets, first, last, marks);
    }
}

static void compare(const double *distances, ptrdiff_t stride, const double *radii, ptrdiff_t count,
                    uint32_t *marks) {
    memset(marks, 0, round_up(count, SIEVE_STEP) * sizeof *marks);
    for (int row = 0; row < SIEVE_ROWS; row++)
        for (ptrdiff_t j = 0; j < count; j += DLANES) {
            unsigned beyond = vd_less(vd_set(radii[row]), vd_load(distances + row * stride + j));
            FOR_EACH_BIT(i, beyond ^ first_lanes(DLANES)) marks[j + i] |= 1u << row;
        }
}

INLINE unsigned nonzero(vi values) { return vf_less(vf_set(0), vf_abs(CONVERT(values, vf))); }

static ptrdiff_t marked(const uint32_t *marks, ptrdiff_t count, uint32_t lanes, int32_t *places) {
    ptrdiff_t found = 0;
    for (int32_t first = 0; first < count; first += LANES) {
        unsigned bits = nonzero(vi_load(marks + first) & (int32_t)lanes) & first_lanes(count - first);
        found += vi_append(places + found, vi_count_from(first), bits);
    }
    return found;
}

static uint32_t other_sides(const int32_t *sides, int32_t side) {
    uint32_t bits = 0;
    UNROLLED for (int i = 0; i < SIEVE_ROWS; i += LANES) bits |= nonzero(vi_load(sides + i) ^ side) << i;
    return bits;
}

static void measure(const Rows *table, const int32_t *members, const Rows *other_table,
                    const int32_t *partners, ptrdiff_t count, double *out) {
    Rows rows = *table, others = *other_table;
    others.columns = rows.columns;
    for (ptrdiff_t i = 0; i < count; i += DLANES) {
        vd squares;
        FOR_EITHER_TYPE(rows, FOR_EITHER_TYPE(others, squares = paired_squares(rows, members + i, others,
                                                                               partners + i)))
        vd_store(out + i, squares);
    }
}

DEFINE_KERNELS(radius_filter) = {load, screen, compare, marked, other_sides, measure};
