#include "kmeans/hamerly.h"

#include "simd/argmin.h"

enum { DRIFT, NEAR_DRIFT, NEAR_GAP, FAR_GAP, FIELDS };

#define FOR_GAPS(gap, ...)                                     \
    for (ptrdiff_t other = 0; other < count; other += DLANES) { \
        vd gap = vd_load(gaps + other);                         \
        __VA_ARGS__;                                            \
    }

/* A gap that about `wanted` are below. Any would be safe, so halving the range a few times beats sorting.
 * Halving the range of the bits, which rise with the value, takes the geometric middle. */
INLINE double border(const double *gaps, ptrdiff_t count, ptrdiff_t wanted, double least) {
    enum { MOST_HALVINGS = 16 };
    vd most = vd_set(0);
    ptrdiff_t below = 0;
    FOR_GAPS(gap, most = vd_max(most, vd_if_less(gap, vd_set(INFINITY), gap, most));
             below += count_bits(vd_less(gap, vd_set(INFINITY))))
    if (below <= wanted) return INFINITY;
    union { double gap; uint64_t bits; } low = {least}, high = {-vd_least(-most)}, middle;
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
        middle.bits = (low.bits + high.bits) / 2, below = 0;
        FOR_GAPS(gap, below += count_bits(vd_less(gap, vd_set(middle.gap))))
        if (4 * below > 3 * wanted && 2 * below <= 3 * wanted) return middle.gap;
        *(below < wanted ? &low.bits : &high.bits) = middle.bits;
    }
    return high.gap;
}

static Surroundings survey(const double *gaps, const double *drifts, ptrdiff_t count, ptrdiff_t wanted) {
    vd least = vd_set(INFINITY), nearest = vd_set(0), drift = vd_set(0), far = least;
    FOR_GAPS(gap, nearest = vd_if_less(gap, least, vd_count_from(other), nearest), least = vd_min(gap, least))
    Pair first = first_of_lanes(0, least, nearest);
    Surroundings found = {.near_gap = first.gap, .nearest = first.gap < INFINITY ? first.other : 0};
    if (!wanted) return found;
    vd limit = vd_set(border(gaps, count, wanted, found.near_gap));
    FOR_GAPS(gap, drift = vd_if_less(gap, limit, vd_max(drift, vd_load(drifts + other)), drift);
             far = vd_if_less(gap, limit, far, vd_min(gap, far)))
    found.far_gap = vd_least(far), found.near_drift = -vd_least(-drift);
    return found;
}

/* LANES Motions, one after another, as a vector of each field. */
INLINE void load_motions(const Motion *motions, vf fields[FIELDS]) {
    UNROLLED for (int f = 0; f < FIELDS; f++) fields[f] = vf_load((const float *)motions + f * LANES);
    vf_deal(fields, FIELDS);
}

/* By the triangle inequality, another centre is at least (the old lower bound − its drift) from a row,
 * and at least (its gap from the row's centre − the upper bound). Return a bit for each row still safe. */
INLINE unsigned loosen_bounds(float *uppers, float *lowers, const vf motion[FIELDS], float largest_drift) {
    vf upper = (vf_load(uppers) + motion[DRIFT]) * (1 + MARGIN), old = vf_load(lowers);
    vf near_or_far = vf_min(old - motion[NEAR_DRIFT], motion[FAR_GAP] - upper);
    vf lower = vf_max(vf_max(old - largest_drift, motion[NEAR_GAP] - upper), near_or_far) * (1 - MARGIN);
    vf_store(uppers, upper);
    vf_store(lowers, lower);
    return vf_less(upper, lower);
}

static ptrdiff_t loosen(Nearest nearest, ptrdiff_t start, ptrdiff_t stop, const Motion *motions, ptrdiff_t k,
                        float largest_drift, int32_t *list) {
    enum { RUN = 128 }; /* rows whose Motions are copied together, so the copies land before they are read */
    vf first_motions[FIELDS], motion[FIELDS];
    load_motions(motions, first_motions);
    ptrdiff_t count = 0;
    for (ptrdiff_t run = start; run < stop; run += RUN) {
        ptrdiff_t size = MIN(RUN, stop - run);
        Motion own[RUN];
        if (k > LANES)
            for (ptrdiff_t i = 0; i < round_up(size, LANES); i++) own[i] = motions[nearest.labels[run + i]];
        for (ptrdiff_t i = 0, row = run; i < size; i += LANES, row += LANES) {
            if (k > LANES) load_motions(own + i, motion);
            else UNROLLED for (int f = 0; f < FIELDS; f++)
                motion[f] = vf_permute(first_motions[f], vi_load(nearest.labels + row));
            unsigned safe = loosen_bounds(nearest.upper + row, nearest.lower + row, motion, largest_drift);
            count += vi_append(list + count, vi_count_from((int32_t)row), ~safe & first_lanes(size - i));
        }
    }
    return count;
}

DEFINE_KERNELS(hamerly) = {survey, loosen};
