/* Two clusters, or two rows, and the gap between them. */
#pragma once
#include <math.h>
#include <stdint.h>

typedef struct {
    double gap;
    int32_t own, other;
} Pair;

#define NOBODY INT32_MAX

/* It comes after every real pair, even an infinitely wide one. */
static inline Pair no_pair(void) { return (Pair){INFINITY, NOBODY, NOBODY}; }

static inline Pair in_order(Pair pair) {
    int swap = pair.other < pair.own;
    return (Pair){pair.gap, swap ? pair.other : pair.own, swap ? pair.own : pair.other};
}

static inline int64_t pair_names(Pair pair) {
    return (int64_t)in_order(pair).own << 32 | in_order(pair).other;
}

/* The reference's order: by gap, then by the lower row, then by the higher. */
static inline int precedes(Pair a, Pair b) {
    return a.gap == b.gap ? pair_names(a) < pair_names(b) : a.gap < b.gap;
}
