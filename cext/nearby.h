/* Each query's k nearest rows, from a k-d tree. */
#pragma once
#include "best.h"
#include "tree.h"

typedef struct {
    const KdTree *tree;
    Rows queries;
    const int32_t *order; /* in which to take the queries, or NULL; near ones in turn find the cache warm */
    int is_cosine, skips_itself;
    Answers answers;
} Nearby;

/* Bytes of scratch. */
static inline ptrdiff_t nearby_scratch(const Nearby *job) {
    return job->answers.k * sizeof(Neighbour) + job->tree->columns * sizeof(double);
}

typedef struct {
    /* Answer the queries at places start..stop of the order. Returns how many leaves were measured. */
    int64_t (*search)(const Nearby *job, ptrdiff_t start, ptrdiff_t stop, void *scratch);
} nearby_kernels;

DECLARE_KERNELS(nearby)
