/* One round of Borůvka's algorithm on a k-d tree: the shortest edge out of each component.
 *
 * Places are the tree's. Components are numbered from 0. */
#pragma once
#include <stdatomic.h>

#include "graph/edge.h"
#include "metric/metric.h"
#include "spatial/kdtree.h"

enum { MIXED = -1, UNKNOWN = -1 };

typedef struct {
    const KdTree *tree;
    Metric metric;
    int32_t *component;       /* of each place */
    int32_t *shared;          /* of each node: the component of all its places, or MIXED */
    int32_t *partner;         /* of each place: the nearest place in another component, or UNKNOWN */
    double *square;           /* to the partner; if that is unknown, no place outside is nearer than this */
    double *bound;            /* of each component: the square of some edge out of it */
} Forest;

static inline Pair edge_between(const Forest *forest, double square, ptrdiff_t a, ptrdiff_t b) {
    return (Pair){distance_of(square, forest->metric), forest->tree->rows[a], forest->tree->rows[b]};
}

/* A lost update only leaves a looser bound, so threads need no more than whole reads and writes. */
static inline double read_bound(const Forest *forest, int32_t component) {
    return atomic_load_explicit((_Atomic double *)forest->bound + component, memory_order_relaxed);
}

static inline void lower_bound(const Forest *forest, int32_t component, double square) {
    if (square < read_bound(forest, component))
        atomic_store_explicit((_Atomic double *)forest->bound + component, square, memory_order_relaxed);
}

typedef struct {
    /* For leaves start..stop, find each partner that could give its component's shortest edge. */
    void (*search)(const Forest *forest, ptrdiff_t start, ptrdiff_t stop);
} boruvka_kernels;

DECLARE_KERNELS(boruvka)
