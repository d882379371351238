#include "kmeans/hamerly.h"

enum { DRIFT, NEIGHBOUR_DRIFT, TO_NEAREST, TO_OTHERS, FIELDS }; /* of CentreBounds */

/* Run a statement for each vector of the distances. */
#define EACH_VECTOR(...)                                        \
    for (ptrdiff_t other = 0; other < count; other += DLANES) { \
        vd distance = vd_load(distances + other);               \
        __VA_ARGS__;                                            \
    }

/* A radius that about `wanted` are within. Any would be safe, so halving the range a few times beats sorting.
 * Halving the range of the bits, which rise with the value, takes the geometric middle. */
INLINE double radius_holding(const double *distances, ptrdiff_t count, ptrdiff_t wanted, double least) {
    enum { MOST_HALVINGS = 16 };
    vd most = vd_set(0);
    ptrdiff_t below = 0;
    EACH_VECTOR(most = vd_max(most, vd_if_less(distance, vd_set(INFINITY), distance, most));
                below += count_bits(vd_less(distance, vd_set(INFINITY))))
    if (below <= wanted) return INFINITY;
    union { double value; uint64_t bits; } low = {least}, high = {-vd_least(-most)}, middle;
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
        middle.bits = (low.bits + high.bits) / 2, below = 0;
        EACH_VECTOR(below += count_bits(vd_less(distance, vd_set(middle.value))))
        if (4 * below > 3 * wanted && 2 * below <= 3 * wanted) return middle.value;
        *(below < wanted ? &low.bits : &high.bits) = middle.bits;
    }
    return high.value;
}

static Neighbours neighbours(const double *distances, const double *drifts, ptrdiff_t count,
                             ptrdiff_t wanted) {
    vd least = vd_set(INFINITY), to_others = least, drift = vd_set(0);
    EACH_VECTOR(least = vd_min(distance, least))
    Neighbours found = {.to_nearest = vd_least(least)};
    if (!wanted) {
        while (distances[found.nearest] > found.to_nearest) found.nearest++;
        return found;
    }
    vd radius = vd_set(radius_holding(distances, count, wanted, found.to_nearest));
    EACH_VECTOR(drift = vd_if_less(distance, radius, vd_max(drift, vd_load(drifts + other)), drift);
                to_others = vd_if_less(distance, radius, to_others, vd_min(distance, to_others)))
    found.to_others = vd_least(to_others), found.drift = -vd_least(-drift);
    return found;
}

/* LANES CentreBounds, one after another, as a vector of each field. */
INLINE void load_fields(const CentreBounds *centres, vf fields[FIELDS]) {
    UNROLLED for (int f = 0; f < FIELDS; f++) fields[f] = vf_load((const float *)centres + f * LANES);
    vf_deal(fields, FIELDS);
}

/* By the triangle inequality, another centre is at least (the old lower bound − its drift) from a row,
 * and at least (its distance from the row's centre − the upper bound). Return a bit for each row still safe. */
INLINE unsigned loosen_bounds(float *uppers, float *lowers, const vf centre[FIELDS], float largest_drift) {
    vf upper = (vf_load(uppers) + centre[DRIFT]) * (1 + MARGIN), old = vf_load(lowers);
    vf near_or_far = vf_min(old - centre[NEIGHBOUR_DRIFT], centre[TO_OTHERS] - upper);
    vf lower = vf_max(vf_max(old - largest_drift, centre[TO_NEAREST] - upper), near_or_far) * (1 - MARGIN);
    vf_store(uppers, upper);
    vf_store(lowers, lower);
    return vf_less(upper, lower);
}

static ptrdiff_t loosen(Nearest nearest, ptrdiff_t start, ptrdiff_t stop, const CentreBounds *centres,
                        ptrdiff_t k, float largest_drift, int32_t *list) {
    enum { RUN = 128 }; /* rows whose centres are copied together, so the copies land before they are read */
    vf first_centres[FIELDS], centre[FIELDS];
    load_fields(centres, first_centres);
    ptrdiff_t count = 0;
    for (ptrdiff_t run = start; run < stop; run += RUN) {
        ptrdiff_t size = MIN(RUN, stop - run);
        CentreBounds own[RUN];
        if (k > LANES)
            for (ptrdiff_t i = 0; i < round_up(size, LANES); i++) own[i] = centres[nearest.labels[run + i]];
        for (ptrdiff_t i = 0, row = run; i < size; i += LANES, row += LANES) {
            if (k > LANES) load_fields(own + i, centre);
            else UNROLLED for (int f = 0; f < FIELDS; f++)
                centre[f] = vf_permute(first_centres[f], vi_load(nearest.labels + row));
            unsigned safe = loosen_bounds(nearest.upper + row, nearest.lower + row, centre, largest_drift);
            count += vi_append(list + count, vi_count_from((int32_t)row), ~safe & first_lanes(size - i));
        }
    }
    return count;
}

DEFINE_KERNELS(hamerly) = {neighbours, loosen};
