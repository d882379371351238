/* One round of Borůvka's algorithm on a k-d tree: the lightest edge out of each component.
 *
 * Rows go by their positions in the tree, and weights are reduced distances (metric/metric.h). */
#pragma once
#include <stdatomic.h>

#include "graph/edge.h"
#include "metric/metric.h"
#include "spatial/kdtree.h"

enum { MIXED = -1, UNKNOWN = -1 };

typedef struct {
    const KdTree *tree;
    Metric metric;
    int32_t *component;      /* of each position */
    int32_t *node_component; /* of all a node's positions, or MIXED */
    int32_t *partner;        /* of each position: the nearest in another component, or UNKNOWN */
    double *weight;          /* of the edge to the partner; if that is unknown, a lower bound on it */
    double *bound;           /* of each component: the weight of some edge out of it */
    double *core;            /* of each position, or NULL for plain distances */
    double *least_core;      /* of each node */
} Forest;

static inline Edge edge_between(const Forest *forest, double weight, ptrdiff_t a, ptrdiff_t b) {
    return (Edge){distance_of(weight, forest->metric), forest->tree->rows[a], forest->tree->rows[b]};
}

/* A lost update only leaves a looser bound, so threads need no more than whole reads and writes. */
static inline double read_bound(const Forest *forest, int32_t component) {
    return atomic_load_explicit((_Atomic double *)forest->bound + component, memory_order_relaxed);
}

static inline void tighten_bound(const Forest *forest, int32_t component, double weight) {
    if (weight < read_bound(forest, component))
        atomic_store_explicit((_Atomic double *)forest->bound + component, weight, memory_order_relaxed);
}

typedef struct {
    /* For leaves start..stop, find each partner that could give its component's lightest edge. */
    void (*search)(const Forest *forest, ptrdiff_t start, ptrdiff_t stop);
} boruvka_kernels;

DECLARE_KERNELS(boruvka)
