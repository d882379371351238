#include "data/condensed.h"

#include <float.h>

#include "simd/vector.h"

enum { AHEAD = 256 }; /* values; the processor's own prefetching stops at the end of each page */

INLINE vd vd_count_from(ptrdiff_t first) {
    static const double lanes[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return vd_load(lanes) + (double)first;
}

/* Each lane has a weight and a partner. Of the lightest, take the lowest partner; NO_ROW if none is finite. */
INLINE Edge first_of_lanes(int32_t row, vd weights, vd partners) {
    double least = vd_least(weights);
    double partner = vd_least(vd_if_less(vd_set(least), weights, vd_set(NO_ROW), partners));
    return least < INFINITY ? (Edge){least, row, (int32_t)partner} : no_edge();
}

/* A vector of the `left` values from a place, with infinity after them. Adding 0 turns −0 into 0. */
INLINE vd load_values(Rows values, ptrdiff_t place, ptrdiff_t left) {
    const float *floats = (const float *)values.data + place;
    const double *doubles = (const double *)values.data + (values.is_float32 ? 0 : place);
    if (left >= DLANES) return (values.is_float32 ? vd_widen(floats) : vd_load(doubles)) + 0.0;
    vd some = values.is_float32 ? vd_widen_first(floats, (int)left) : vd_load_first(doubles, (int)left);
    return vd_if_less(vd_count_from(0), vd_set((double)left), some + 0.0, vd_set(INFINITY));
}

/* Most runs of a long line hold nothing lower, and cost one test. The last few values go with no branch. */
static ptrdiff_t first_least(const double *line, const double *penalties, ptrdiff_t count) {
    enum { RUN = 4 * DLANES, LAST = 5 * RUN };
    double least = INFINITY;
    ptrdiff_t place = -1, start = 0;
    for (; start + LAST < count; start += RUN) {
        vd low = vd_set(INFINITY);
        UNROLLED for (int i = 0; i < RUN; i += DLANES)
            low = vd_min(low, vd_load(line + start + i) + vd_load(penalties + start + i));
        if (vd_less(low, vd_set(least))) least = vd_least(low), place = start;
    }
    vd best = vd_set(INFINITY), found = vd_set(NO_ROW), places = vd_count_from(start);
    for (; start < count; start += DLANES, places += DLANES) {
        vd sum = load_values((Rows){line}, start, count - start) + vd_load(penalties + start);
        found = vd_if_less(sum, best, places, found), best = vd_min(sum, best);
    }
    Edge last = first_of_lanes(0, best, found);
    if (last.weight < least) return last.partner;
    while (place >= 0 && line[place] + penalties[place] != least) place++;
    return place;
}

static int are_distances(const Rows *given, ptrdiff_t start, ptrdiff_t stop, double largest) {
    Rows values = *given;
    vd too_large = vd_set(nextafter(largest, INFINITY));
    unsigned sound = first_lanes(DLANES);
    for (ptrdiff_t i = start; i < stop; i += DLANES) {
        vd v = load_values(values, i, stop - i);
        sound &= (vd_less(v, too_large) & ~vd_less(v, vd_set(0))) | vd_less(vd_set(DBL_MAX), v);
    }
    return sound == first_lanes(DLANES);
}

static double copy(const Rows *given, ptrdiff_t first, ptrdiff_t count, int squared, double *out) {
    Rows values = *given;
    vd least = vd_set(INFINITY);
    for (ptrdiff_t i = 0; i < count; i += DLANES) {
        vd v = load_values(values, first + i, count - i);
        least = vd_min(vd_if_less(vd_set(0), v, v, vd_set(INFINITY)), least);
        vd_store_first(out + i, count - i, squared ? v * v : v);
    }
    return vd_least(least);
}

static void offer_edges(const Rows *given, ptrdiff_t first, ptrdiff_t row, ptrdiff_t n, Lightest kept) {
    Rows values = *given;
    vd own = vd_set((double)row), component = vd_set(kept.components[row]), core = vd_set(kept.cores[row]);
    vd best = vd_set(INFINITY), partner = vd_set(NO_ROW), others = vd_count_from(row + 1);
    for (ptrdiff_t other = row + 1; other < n; other += DLANES, others += DLANES) {
        prefetch((const char *)values.data + (first + other - row + AHEAD) * (values.is_float32 ? 4 : 8));
        vd weight = load_values(values, first + (other - row - 1), n - other);
        weight = vd_max(weight, vd_max(core, vd_load(kept.cores + other)));
        vd apart = vd_abs(vd_load(kept.components + other) - component);
        weight = vd_if_less(vd_set(0), apart, weight, vd_set(INFINITY));
        partner = vd_if_less(weight, best, others, partner);
        best = vd_min(weight, best);
        vd their_best = vd_load(kept.weights + other), theirs = vd_load(kept.partners + other);
        theirs = vd_if_less(their_best, weight, theirs, vd_min(own, theirs)); /* a tie goes to the lower row */
        vd_store(kept.partners + other, vd_if_less(weight, their_best, own, theirs));
        vd_store(kept.weights + other, vd_min(weight, their_best));
    }
    Edge edge = first_of_lanes((int32_t)row, best, partner);
    if (precedes(edge, (Edge){kept.weights[row], (int32_t)row, (int32_t)kept.partners[row]}))
        kept.weights[row] = edge.weight, kept.partners[row] = edge.partner;
}

DEFINE_KERNELS(condensed) = {first_least, are_distances, copy, offer_edges};
