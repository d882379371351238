/* Union-find over the numbers 0..n−1, which any number of threads may use at once.
 *
 * parents[i] ≤ i always, so no cycle can form, and a set's root is its lowest member whatever the order of
 * the unions. Only a root's link needs compare-and-swap: any other write swaps one ancestor for another. */
#pragma once
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* Put each number in a set of its own. */
static inline void separate(int32_t *parents, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++) parents[i] = (int32_t)i;
}

static inline int32_t parent_of(int32_t *parents, int32_t member) {
    return atomic_load_explicit((_Atomic int32_t *)parents + member, memory_order_relaxed);
}

/* The lowest member of this one's set. Halves the path on the way. */
static inline int32_t find_root(int32_t *parents, int32_t member) {
    for (;;) {
        int32_t parent = parent_of(parents, member), grandparent = parent_of(parents, parent);
        if (parent == grandparent) return parent;
        atomic_store_explicit((_Atomic int32_t *)parents + member, grandparent, memory_order_relaxed);
        member = grandparent;
    }
}

/* Merge two members' sets. Returns whether they were apart. */
static inline int unite(int32_t *parents, int32_t a, int32_t b) {
    for (;;) {
        a = find_root(parents, a), b = find_root(parents, b);
        if (a == b) return 0;
        int32_t lower = a < b ? a : b, higher = a < b ? b : a;
        if (atomic_compare_exchange_weak((_Atomic int32_t *)parents + higher, &higher, lower)) return 1;
    }
}
