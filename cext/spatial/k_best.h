/* The k best neighbours so far, by distance and then by row. The worst is always at index 0.
 *
 * A short list is kept sorted. A long one is a heap, where an insertion takes log k steps and not k. */
#pragma once
#include <math.h>
#include <stddef.h>
#include <stdint.h>

enum { LONGEST_SORTED = 40 };
enum { NO_ROW = INT32_MAX }; /* fills an empty slot, and loses every tie */

typedef struct {
    double distance;
    int64_t row;
} Neighbour;

/* Where the answers go: the farthest `kept` of each query's k neighbours, nearest first. */
typedef struct {
    ptrdiff_t k, kept;
    double *distances;
    int64_t *rows;
} Answers;

static inline int is_nearer(Neighbour a, Neighbour b) {
    return (a.distance < b.distance) | ((a.distance == b.distance) & (a.row < b.row));
}

static inline void best_clear(Neighbour *best, ptrdiff_t k) {
    for (ptrdiff_t i = 0; i < k; i++) best[i] = (Neighbour){INFINITY, NO_ROW};
}

static inline void heap_replace(Neighbour *heap, ptrdiff_t size, Neighbour newcomer) {
    ptrdiff_t hole = 0;
    for (ptrdiff_t child = 1; child < size; hole = child, child = 2 * child + 1) {
        child += child + 1 < size && is_nearer(heap[child], heap[child + 1]);
        if (!is_nearer(newcomer, heap[child])) break;
        heap[hole] = heap[child];
    }
    heap[hole] = newcomer;
}

/* Let a row replace the worst one, if it is nearer. */
static inline void best_offer(Neighbour *best, ptrdiff_t k, Neighbour newcomer) {
    if (!is_nearer(newcomer, best[0])) return;
    if (k > LONGEST_SORTED) {
        heap_replace(best, k, newcomer);
        return;
    }
    ptrdiff_t hole = 0;
    for (; hole + 1 < k && is_nearer(newcomer, best[hole + 1]); hole++) best[hole] = best[hole + 1];
    best[hole] = newcomer;
}

/* Write out one query's answers. This uses up the list. */
static inline void best_report(Neighbour *best, const Answers *answers, ptrdiff_t query) {
    ptrdiff_t k = answers->k, last = (query + 1) * answers->kept - 1;
    for (ptrdiff_t i = 0; i < answers->kept; i++) {
        Neighbour worst = best[k > LONGEST_SORTED ? 0 : i];
        answers->distances[last - i] = worst.distance, answers->rows[last - i] = worst.row;
        if (k > LONGEST_SORTED) heap_replace(best, k - i - 1, best[k - i - 1]);
    }
}
