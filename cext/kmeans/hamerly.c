#include "kmeans/hamerly.h"

enum { DRIFT, TO_NEAREST, FIELDS }; /* of CentreBounds */

/* LANES CentreBounds, one after another, as a vector of each field. */
INLINE void load_fields(const CentreBounds *centres, vf fields[FIELDS]) {
    UNROLLED for (int f = 0; f < FIELDS; f++) fields[f] = vf_load((const float *)centres + f * LANES);
    vf_deal(fields, FIELDS);
}

/* By the triangle inequality, another centre is at least (the old lower bound − its drift) from a row,
 * and at least (its distance from the row's centre − the upper bound). Return a bit for each safe row. */
INLINE unsigned loosen_bounds(float *uppers, float *lowers, const vf centre[FIELDS], vf largest, vf second) {
    vf others_drift = vf_if_less(centre[DRIFT], largest, largest, second);
    vf upper = (vf_load(uppers) + centre[DRIFT]) * (1 + MARGIN);
    vf lower = vf_max(vf_load(lowers) - others_drift, centre[TO_NEAREST] - upper) * (1 - MARGIN);
    vf_store(uppers, upper);
    vf_store(lowers, lower);
    return vf_less(upper, lower);
}

static ptrdiff_t loosen(Nearest nearest, ptrdiff_t start, ptrdiff_t stop, const CentreBounds *centres,
                        ptrdiff_t k, float largest, float second, int32_t *list) {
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
            unsigned safe = loosen_bounds(nearest.upper + row, nearest.lower + row, centre, vf_set(largest),
                                          vf_set(second));
            count += vi_append(list + count, vi_count_from((int32_t)row), ~safe & first_lanes(size - i));
        }
    }
    return count;
}

DEFINE_KERNELS(hamerly) = {loosen};
