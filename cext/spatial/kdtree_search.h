/* Answering a Query with a k-d tree: kdtree_knn.c for the nearest points, kdtree_range.c within a radius. */
#pragma once
#include "metric/metric.h"
#include "spatial/kdtree.h"
#include "spatial/query.h"

typedef struct {
    const KdTree *tree;
    Query query;
    Metric metric;

    Rows queries;         /* NEAREST */
    const int32_t *order; /* NEAREST: of the queries, or NULL; near ones in turn find the cache warm */

    const KdTree *query_tree; /* the rest is for searches within a radius */
    double limit;             /* the least reduced distance that is beyond the radius */
    uint32_t *members;        /* for each leaf, a bit for each point that takes part */
    int32_t *node_labels;     /* for each node, its members' least label, or the component of them all */
    int64_t *node_weights;
    int height; /* CONNECT: the level that is being joined up */
} TreeSearch;

/* Works on items start..stop, and returns how many times it measured LEAF distances. */
typedef int64_t (*TreeTask)(const TreeSearch *search, ptrdiff_t start, ptrdiff_t stop, void *scratch);

/* How many candidates k_select.h may keep between leaves, and the room that it needs for them. */
static inline ptrdiff_t most_candidates(ptrdiff_t k) { return k + k / 3 + 12; }
static inline ptrdiff_t candidates_room(ptrdiff_t k) { return round_up(most_candidates(k) + 2 * LEAF, LEAF); }

static inline ptrdiff_t knn_scratch_bytes(ptrdiff_t k, ptrdiff_t columns) {
    ptrdiff_t each = sizeof(Neighbour) + sizeof(double) + sizeof(int32_t);
    return candidates_room(k) * each + columns * sizeof(double);
}

typedef struct {
    TreeTask search; /* an item is a query, in `order` */
} kdtree_knn_kernels;

/* An item is a leaf. The steps come in this order. */
typedef struct {
    TreeTask summarise_leaves;                     /* fill in `members`, and the leaves' labels or weights */
    void (*summarise_nodes)(const TreeSearch *);   /* and from those, every node's */
    TreeTask search;                               /* answer the queries in these leaves of the query tree */
    TreeTask report_components;                    /* CONNECT: fill in `found` */
} kdtree_range_kernels;

DECLARE_KERNELS(kdtree_knn)
DECLARE_KERNELS(kdtree_range)
