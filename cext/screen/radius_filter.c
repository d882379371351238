/* Only the lower bound of error_bound.h is used. A pair that passes is always measured exactly. */
#include "screen/radius_filter.h"

#include "screen/error_bound.h"
#include "metric/listed_pairs.h"
#include "simd/byte_differences.h"

static void load(const Codes *codes, const Rows *rows, const int32_t *members, float *tile,
                 float *scratch) {
    ptrdiff_t words = code_words(codes);
    for (int lane = 0; lane < TILE_QUERIES; lane += LANES) {
        float *group = tile + lane * words;
        const float *found = KERNELS(quantise).gather(codes, rows, members + lane, group, scratch);
        if (found != group) memcpy(group, found, words * sizeof(vf));
    }
}

/* A pair is ruled out when its score is above the row's threshold. An untrusted row's is NaN: nothing is. */
INLINE void screen_tile(int is_int8, ptrdiff_t words, const float *const tile[2], const vf thresholds[2],
                        int lane, const float *points, ptrdiff_t first, ptrdiff_t last, uint32_t *masks) {
    for (; first < last; first += PANEL, masks += PANEL) {
        vf scores[PANEL][2], lowest[2];
        score_panel(is_int8, words, tile, centre_code(points, words, first), scores);
        UNROLLED for (int half = 0; half < 2; half++) {
            lowest[half] = scores[0][half];
            UNROLLED for (int j = 1; j < PANEL; j++) lowest[half] = vf_min(lowest[half], scores[j][half]);
        }
        if ((vf_less(thresholds[0], lowest[0]) & vf_less(thresholds[1], lowest[1])) == first_lanes(LANES))
            continue;
        UNROLLED for (int j = 0; j < PANEL; j++) {
            uint32_t beyond = vf_less(thresholds[0], scores[j][0]);
            beyond |= vf_less(thresholds[1], scores[j][1]) << LANES;
            masks[j] |= (beyond ^ UINT32_MAX >> (32 - TILE)) << lane;
        }
    }
}

static void screen(const Codes *codes, const float *tile, const double *limits, const float *points,
                   ptrdiff_t first, ptrdiff_t last, uint32_t *masks) {
    ptrdiff_t words = code_words(codes);
    float ceilings[TILE_QUERIES];
    double scale = codes->scale * codes->scale / 2 * (1 + 4 * MARGIN);
    for (int i = 0; i < TILE_QUERIES; i++) ceilings[i] = (float)(limits[i] * scale);
    memset(masks, 0, round_up(last - first, POINT_STEP) * sizeof *masks);
    for (int lane = 0; lane < TILE_QUERIES; lane += TILE) {
        const float *groups[2] = {tile + lane * words, tile + (lane + LANES) * words};
        vf thresholds[2];
        for (int half = 0; half < 2; half++)
            thresholds[half] = vf_load(ceilings + lane + half * LANES) - vf_load(WORD(groups[half], BASE));
        if (codes->is_int8) screen_tile(1, words, groups, thresholds, lane, points, first, last, masks);
        else screen_tile(0, words, groups, thresholds, lane, points, first, last, masks);
    }
}

static void screen_bytes(const ByteRows *points, const int32_t *list, ptrdiff_t count, const uint64_t *tile,
                         const double *limits, uint32_t *masks) {
    enum { VECTORS = TILE_QUERIES / DLANES };
    const ByteRows rows = *points;
    for (ptrdiff_t j = 0; j < count; j++) {
        const uint64_t *point = rows.words + list[j] * rows.width;
        vw totals[VECTORS] = {0};
        for (ptrdiff_t word = 0; word < rows.width; word++) UNROLLED for (int v = 0; v < VECTORS; v++) {
            vw queries = vw_load(tile + word * TILE_QUERIES + v * DLANES);
            totals[v] += vw_byte_differences(queries, vw_set(point[word]));
        }
        uint32_t beyond = 0;
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            vd least = vd_from_words(totals[v]) - rows.errors[list[j]];
            beyond |= vd_less(vd_load(limits + v * DLANES), least) << v * DLANES;
        }
        masks[j] = ~beyond;
    }
}

static void compare(const double *distances, const double *radii, ptrdiff_t count, uint32_t *masks) {
    for (ptrdiff_t j = 0; j < count; j++, distances += TILE_QUERIES) {
        uint32_t beyond = 0;
        UNROLLED for (int i = 0; i < TILE_QUERIES; i += DLANES)
            beyond |= vd_less(vd_load(radii + i), vd_load(distances + i)) << i;
        masks[j] = ~beyond;
    }
}

INLINE unsigned nonzero(vi values) { return vf_less(vf_set(0), vf_abs(CONVERT(values, vf))); }

static ptrdiff_t list_candidates(const uint32_t *masks, ptrdiff_t count, uint32_t active, int32_t *list) {
    ptrdiff_t found = 0;
    for (int32_t first = 0; first < count; first += LANES) {
        unsigned bits = nonzero(vi_load(masks + first) & (int32_t)active) & first_lanes(count - first);
        found += vi_append(list + found, vi_count_from(first), bits);
    }
    return found;
}

static uint32_t other_keys(const int32_t *keys, int32_t key) {
    uint32_t bits = 0;
    UNROLLED for (int i = 0; i < TILE_QUERIES; i += LANES) bits |= nonzero(vi_load(keys + i) ^ key) << i;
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

DEFINE_KERNELS(radius_filter) = {load, screen, screen_bytes, compare, list_candidates, other_keys, measure};
