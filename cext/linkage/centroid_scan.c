#include "linkage/centroid_scan.h"

#include "simd/argmin.h"

enum { VECTORS = BLOCK / LANES, SUMS = LANES >= 8 ? 2 : 1 }; /* so that no addition waits for the last */
enum { STAGE = 32 }; /* columns between tests; each test risks a mispredicted branch */

#define AT(block, word, v) vf_load((block) + (word) * BLOCK + (v) * LANES)
#define FOR_VECTORS(v) UNROLLED for (int v = 0; v < VECTORS; v++)

INLINE unsigned older(const Probe *probe, const float *block) {
    unsigned bits = 0;
    FOR_VECTORS(v) {
        vi lead = vi_load(block + AGE * BLOCK + v * LANES) - probe->age;
        bits |= vf_less(CONVERT(lead, vf), vf_set(0)) << v * LANES;
    }
    return bits;
}

INLINE unsigned within(const Probe *probe, const float *block, const float *estimates) {
    unsigned bits = 0;
    FOR_VECTORS(v) {
        vf limit = vf_madd(AT(block, SHARE, v), vf_set(probe->factor), AT(block, SLACK, v) + probe->addend);
        bits |= vf_less(vf_load(estimates + v * LANES), limit) << v * LANES;
    }
    return bits;
}

INLINE void add_squares(const Probe *probe, const float *block, ptrdiff_t column, vf *sums) {
    FOR_VECTORS(v) {
        vf difference = AT(block, BLOCK_HEADER + column, v) - probe->values[column];
        sums[v] = vf_madd(difference, difference, sums[v]);
    }
}

static unsigned clusters(const Probe *given, const float *blocks, unsigned *marked, int *number,
                         float *estimates) {
    const Probe probe = *given;
    ptrdiff_t size = (BLOCK_HEADER + probe.columns) * BLOCK;
    unsigned passed = 0, left = *marked;
    while (left && !passed) {
        const float *block = blocks + (*number = lowest_bit(left)) * size;
        left &= left - 1;
        if (!(passed = older(&probe, block))) continue;
        vf sums[SUMS][VECTORS] = {0};
        ptrdiff_t column = 0;
        do { /* a sum only grows, so a lane that fails part of the way has failed */
            ptrdiff_t stop = column + 2 * STAGE <= probe.columns ? column + STAGE : probe.columns;
            for (; column + SUMS <= stop; column += SUMS)
                UNROLLED for (int i = 0; i < SUMS; i++) add_squares(&probe, block, column + i, sums[i]);
            if (column < stop) add_squares(&probe, block, column++, sums[0]);
            FOR_VECTORS(v)
                vf_store(estimates + v * LANES, SUMS > 1 ? sums[0][v] + sums[SUMS - 1][v] : sums[0][v]);
            passed &= within(&probe, block, estimates);
        } while (passed && column < probe.columns);
    }
    *marked = left;
    return passed;
}

static unsigned boxes(const Probe *probe, const float *block, float *estimates) {
    vf sums[VECTORS] = {0};
    for (ptrdiff_t column = 0; column < probe->columns; column++) FOR_VECTORS(v) {
        vf value = vf_set(probe->values[column]), low = AT(block, BLOCK_HEADER + 2 * column, v);
        vf difference = vf_min(vf_max(value, low), AT(block, BLOCK_HEADER + 2 * column + 1, v)) - value;
        sums[v] = vf_madd(difference, difference, sums[v]);
    }
    FOR_VECTORS(v) vf_store(estimates + v * LANES, sums[v]);
    return older(probe, block) & within(probe, block, estimates);
}

/* The least of a word's values times `sign`. Spare lanes hold NaN, which is passed over. */
INLINE float least_of(const float *block, ptrdiff_t word, float sign) {
    vf least = vf_set(INFINITY);
    FOR_VECTORS(v) least = vf_min(AT(block, word, v) * sign, least);
    return vf_least(least);
}

static void enclose(const float *block, ptrdiff_t columns, int of_boxes, float *lane) {
    int32_t age = INT32_MAX;
    FOR_VECTORS(v) age = MIN(age, vi_least(vi_load(block + AGE * BLOCK + v * LANES)));
    memcpy(lane + AGE * BLOCK, &age, sizeof age);
    for (int word = SLACK; word <= SHARE; word++) lane[word * BLOCK] = -least_of(block, word, -1);
    for (ptrdiff_t column = 0; column < columns; column++) {
        ptrdiff_t low = BLOCK_HEADER + (of_boxes ? 2 * column : column), high = of_boxes ? low + 1 : low;
        lane[(BLOCK_HEADER + 2 * column) * BLOCK] = least_of(block, low, 1);
        lane[(BLOCK_HEADER + 2 * column + 1) * BLOCK] = -least_of(block, high, -1);
    }
}

static int take_least(unsigned *bits, const float *estimates) {
    /* Floats that are not negative sort as their bits do. The lane's number replaces the lowest five. */
    int32_t least = INT32_MAX;
    if (!(*bits & (*bits - 1))) least = lowest_bit(*bits);
    else FOR_VECTORS(v) {
        vi numbers = vi_count_from(v * LANES), marked = -((int32_t)*bits >> numbers & 1);
        vi keys = ((vi_load(estimates + v * LANES) & -BLOCK) | numbers | ~marked) & INT32_MAX;
        least = MIN(least, vi_least(keys));
    }
    *bits &= ~(1u << least % BLOCK);
    return least % BLOCK;
}

static Pair nearest_centre(const Lineup *lineup, ptrdiff_t place, ptrdiff_t count) {
    ptrdiff_t stride = lineup->stride;
    const double *own = lineup->values + place;
    double size = own[SIZES * stride];
    vd best = vd_set(INFINITY), partner = vd_set(NOBODY);
    for (const double *other = lineup->values; other < lineup->values + count; other += DLANES) {
        vd gap = vd_set(0), sizes = vd_load(other + SIZES * stride), rows = vd_load(other + ROWS * stride);
        for (ptrdiff_t column = 0; column < lineup->columns; column++) {
            ptrdiff_t start = (LINEUP_HEADER + 2 * column) * stride, offset = start + stride;
            vd step = (vd_load(other + start) - own[start]) + (vd_load(other + offset) - own[offset]);
            gap += step * step;
        }
        if (lineup->is_ward) gap *= 2 * size * sizes / (size + sizes);
        gap = vd_if_less(vd_load(other + AGES * stride), vd_set(own[AGES * stride]), gap, vd_set(INFINITY));
        keep_first(&best, &partner, gap, rows);
    }
    return first_of_lanes((int32_t)own[ROWS * stride], best, partner);
}

DEFINE_KERNELS(centroid_scan) = {clusters, boxes, within, enclose, take_least, nearest_centre};
