/* A search for one row's first pair (edge.h), in which each lane keeps a gap and a partner's row. */
#pragma once
#include "graph/edge.h"
#include "simd/vector.h"

INLINE vd vd_count_from(ptrdiff_t first) {
    static const double lanes[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return vd_load(lanes) + (double)first;
}

INLINE void keep_first(vd *best, vd *partner, vd gap, vd other) {
    *partner = vd_if_less(gap, *best, other, vd_if_less(*best, gap, *partner, vd_min(other, *partner)));
    *best = vd_min(gap, *best);
}

/* An infinite gap stands for no pair. */
INLINE Pair first_of_lanes(int32_t own, vd best, vd partner) {
    double gap = vd_least(best), other = vd_least(vd_if_less(vd_set(gap), best, vd_set(NOBODY), partner));
    return gap < INFINITY ? (Pair){gap, own, (int32_t)other} : no_pair();
}
