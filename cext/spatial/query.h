/* What a neighbour index is asked about each query row, and what one (query, point) pair adds to the answer.
 *
 * Brute force visits pairs one by one. A k-d tree reaches the same answers a leaf or a box at a time. */
#pragma once
#include "exact/integer_weights.h"
#include "graph/union_find.h"
#include "spatial/k_best.h"

typedef enum {
    NEAREST,    /* the k nearest points */
    COUNT,      /* the weight of the points within the radius, until it reaches a threshold */
    LIST,       /* those points themselves */
    CONNECT,    /* the connected components of some points, in steps of at most the radius */
    LEAST_LABEL /* the least label within the radius */
} QueryKind;

enum { NO_LABEL = -1 }; /* labels are compared without their sign, which puts this above all the others */

typedef struct {
    QueryKind kind;
    double radius;
    int is_self_join;       /* the queries are the points */
    double expected_visits; /* roughly, the pairs that one query must measure, however good the route */

    Answers answers; /* NEAREST, OUT */
    Neighbour *best; /* NEAREST: brute force's k best so far, for each query from `first` on */
    ptrdiff_t first;

    IntegerWeights weights; /* COUNT */
    int64_t *totals;        /* COUNT, OUT if unweighted and under the threshold. LIST: the points so far */
    uint8_t *is_reached;    /* COUNT, OUT */

    const int64_t *starts; /* LIST: where each query's pairs go */
    int64_t *pairs;        /* LIST, OUT: query·2³² + point */

    const uint8_t *is_member; /* CONNECT */
    int32_t *parents;         /* CONNECT: room for a union-find */
    const int32_t *labels;    /* LEAST_LABEL: of the points */
    int32_t *found;           /* OUT: a number below n for the component, or the least label */
} Query;

static inline int query_takes_part(const Query *query, int32_t i) {
    if (query->kind == CONNECT) return query->is_member[i];
    return query->kind != LEAST_LABEL || !query->is_self_join || query->labels[i] == NO_LABEL;
}

static inline int point_takes_part(const Query *query, int32_t j) {
    if (query->kind == CONNECT) return query->is_member[j];
    return query->kind != LEAST_LABEL || query->labels[j] != NO_LABEL;
}

static inline Neighbour *best_of(const Query *query, int32_t i) {
    return query->best + (i - query->first) * query->answers.k;
}

/* How near a point must be to matter to query i; negative if no later point can. */
static inline double search_radius(const Query *query, int32_t i) {
    if (query->kind == NEAREST) { /* a later point loses a tie at 0 */
        Neighbour worst = *best_of(query, i);
        return worst.distance == 0 && worst.row != NO_ROW ? -1 : worst.distance;
    }
    if (query->kind == COUNT && query->is_reached[i]) return -1;
    if (query->kind == LEAST_LABEL && query->found[i] == 0) return -1;
    return query->radius;
}

/* A pair with equal keys is skipped: a row and itself, one component, or a label that was found already. */
static inline int32_t point_key(const Query *query, int32_t j) {
    if (query->kind == CONNECT) return find_root(query->parents, j);
    return query->kind == LEAST_LABEL ? query->labels[j] : j;
}

static inline int32_t query_key(const Query *query, int32_t i) {
    if (query->kind == LEAST_LABEL) return query->found[i];
    return query->is_self_join ? point_key(query, i) : -1;
}

/* Take note that point j is within query i's search radius. Only one thread at a time has query i. */
static inline void visit(const Query *query, int32_t i, int32_t j, double distance) {
    switch (query->kind) {
    case NEAREST: best_offer(best_of(query, i), query->answers.k, (Neighbour){distance, j}); break;
    case LIST: /* the room runs out only if another thread has changed the rows since they were counted */
        if (query->starts[i] + query->totals[i] < query->starts[i + 1])
            query->pairs[query->starts[i] + query->totals[i]++] = (int64_t)i << 32 | j;
        break;
    case CONNECT: unite(query->parents, i, j); break;
    case LEAST_LABEL:
        if ((uint32_t)query->labels[j] < (uint32_t)query->found[i]) query->found[i] = query->labels[j];
        break;
    case COUNT:
        add_weight(query->totals + i * query->weights.limbs, &query->weights, j);
        query->is_reached[i] = reaches_threshold(query->totals + i * query->weights.limbs, &query->weights);
    }
}
