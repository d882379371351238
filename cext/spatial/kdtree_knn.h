/* Each query's k nearest rows, from a k-d tree. */
#pragma once
#include "metric/metric.h"
#include "spatial/k_best.h"
#include "spatial/kdtree.h"

typedef struct {
    const KdTree *tree;
    Rows queries;
    const int32_t *order; /* in which to take the queries, or NULL; near ones in turn find the cache warm */
    Metric metric;
    int skips_itself; /* then the queries are the tree's rows, in its order */
    Answers answers;
} Nearby;

/* How many rows k_select.h may keep between leaves, and the places that it needs for them. */
static inline ptrdiff_t most_finalists(ptrdiff_t k) { return k + k / 3 + 12; }
static inline ptrdiff_t finalists_room(ptrdiff_t k) { return round_up(most_finalists(k) + 2 * LEAF, LEAF); }

/* Bytes of scratch. */
static inline ptrdiff_t nearby_scratch(const Nearby *job) {
    ptrdiff_t each = sizeof(Neighbour) + sizeof(double) + sizeof(int32_t);
    return finalists_room(job->answers.k) * each + job->tree->columns * sizeof(double);
}

typedef struct {
    /* Answer the queries at places start..stop of the order. Returns how many leaves were measured. */
    int64_t (*search)(const Nearby *job, ptrdiff_t start, ptrdiff_t stop, void *scratch);
} kdtree_knn_kernels;

DECLARE_KERNELS(kdtree_knn)
