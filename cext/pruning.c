#include "pruning.h"

#include "simd.h"

enum { DRIFT, NEAR_DRIFT, NEAR_GAP, FAR_GAP, FIELDS };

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

DEFINE_KERNELS(pruning) = {loosen};
