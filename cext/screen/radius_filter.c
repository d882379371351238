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

/* The limits on squared distances, in the units of error_bound.h and rounded up. */
INLINE void set_ceilings(const Codes *codes, const double *limits, float *ceilings) {
    double scale = codes->scale * codes->scale / 2 * (1 + 4 * MARGIN);
    for (int i = 0; i < TILE_QUERIES; i++) ceilings[i] = (float)(limits[i] * scale);
}

static void screen(const Codes *codes, const float *tile, const double *limits, const float *points,
                   ptrdiff_t first, ptrdiff_t last, uint32_t *masks) {
    ptrdiff_t words = code_words(codes);
    float ceilings[TILE_QUERIES];
    set_ceilings(codes, limits, ceilings);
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

/* In each lane, the k-th least of `count` values. Each value sinks through a sorted list of the k least. */
static vf kth_least(const vf *values, ptrdiff_t count, ptrdiff_t k) {
    vf sorted[MOST_CAPPED_K];
    for (ptrdiff_t rank = 0; rank < k; rank++) sorted[rank] = vf_set(FAR);
    for (ptrdiff_t i = 0; i < count; i++) {
        for (ptrdiff_t rank = k - 1; rank > 0; rank--)
            sorted[rank] = vf_min(sorted[rank], vf_max(sorted[rank - 1], values[i]));
        sorted[0] = vf_min(sorted[0], values[i]);
    }
    return sorted[k - 1];
}

/* The points are dealt into bins. If k bins each have an upper bound within the cap, so do k points. */
INLINE void bound_tile(int is_int8, const Codes *codes, const float *tile, int lane, const float *points,
                       ptrdiff_t count, ptrdiff_t k, KeptBounds *kept) {
    ptrdiff_t words = code_words(codes), bins = round_up(BINS_PER_NEIGHBOUR * k, PANEL);
    const float *groups[2] = {tile + lane * words, tile + (lane + LANES) * words};
    float error = float32_error(codes->columns);
    vf least[2][BINS_PER_NEIGHBOUR * MOST_CAPPED_K];
    for (ptrdiff_t bin = 0; bin < bins; bin++) least[0][bin] = least[1][bin] = vf_set(FAR);
    for (ptrdiff_t first = 0, bin = 0; first < count; first += PANEL, bin = (bin + PANEL) % bins) {
        const float *panel = centre_code(points, words, first);
        vf scores[PANEL][2];
        score_panel(is_int8, words, groups, panel, scores);
        UNROLLED for (int j = 0; j < PANEL; j++) UNROLLED for (int half = 0; half < 2; half++) {
            vf base = vf_load(WORD(groups[half], BASE)), lower = scores[j][half] + base, reaches = {0};
            if (is_int8) reaches = vf_load(WORD(groups[half], REACH)) * WORD(panel, REACH)[j];
            vf_store(kept->lower[first + j] + lane + half * LANES, lower);
            least[half][bin + j] = vf_min(upper_bound(lower, base, reaches, error), least[half][bin + j]);
        }
    }
    for (int half = 0; half < 2; half++) { /* FAR points have no upper bound, so they must not set a cap */
        vf cap = kth_least(least[half], bins, k) * (1 + 4 * MARGIN);
        vf_store(kept->caps + lane + half * LANES, vf_if_less(cap, vf_set(FAR / 4), cap, vf_set(INFINITY)));
    }
}

static void bound_all(const Codes *codes, const float *tile, const float *points, ptrdiff_t count, ptrdiff_t k,
                      KeptBounds *kept) {
    for (int lane = 0; lane < TILE_QUERIES; lane += TILE) {
        if (codes->is_int8) bound_tile(1, codes, tile, lane, points, count, k, kept);
        else bound_tile(0, codes, tile, lane, points, count, k, kept);
    }
}

/* An untrusted row's bounds are NaN, which is beyond nothing. */
static void screen_kept(const Codes *codes, const KeptBounds *kept, const double *limits, ptrdiff_t first,
                        ptrdiff_t last, uint32_t *masks) {
    float ceilings[TILE_QUERIES];
    set_ceilings(codes, limits, ceilings);
    for (int i = 0; i < TILE_QUERIES; i++) ceilings[i] = MIN(ceilings[i], kept->caps[i]);
    for (ptrdiff_t j = first; j < last; j++) {
        uint32_t beyond = 0;
        UNROLLED for (int i = 0; i < TILE_QUERIES; i += LANES)
            beyond |= (uint32_t)vf_less(vf_load(ceilings + i), vf_load(kept->lower[j] + i)) << i;
        masks[j - first] = ~beyond;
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

DEFINE_KERNELS(radius_filter) = {
    load, screen, bound_all, screen_kept, screen_bytes, compare, list_candidates, other_keys, measure,
};
