/* A weighted edge between two rows, or two clusters, and the order in which edges are ranked. */
#pragma once
#include <math.h>
#include <stdint.h>

typedef struct {
    double weight;
    int32_t row, partner;
} Edge;

#define NO_ROW INT32_MAX

/* It comes after every real edge, even one of infinite weight. */
static inline Edge no_edge(void) { return (Edge){INFINITY, NO_ROW, NO_ROW}; }

static inline Edge lower_row_first(Edge edge) {
    int swap = edge.partner < edge.row;
    return (Edge){edge.weight, swap ? edge.partner : edge.row, swap ? edge.row : edge.partner};
}

static inline int64_t tie_breaker(Edge edge) {
    return (int64_t)lower_row_first(edge).row << 32 | lower_row_first(edge).partner;
}

/* The reference's order: by weight, then by the lower row, then by the higher. */
static inline int precedes(Edge a, Edge b) {
    return a.weight == b.weight ? tie_breaker(a) < tie_breaker(b) : a.weight < b.weight;
}
