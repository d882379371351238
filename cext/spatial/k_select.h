/* Choosing a query's k nearest from the rows that a search turns up, with almost no branches.
 *
 * Keeping a list sorted costs a mispredicted branch or two for every row that enters. So rows below the limit
 * are just appended; when there are too many, a lower limit is found that k of them still pass. Only the
 * last few are ranked. No limit separates ties, so a crowd of those goes to the sorted list after all. */
#pragma once
#include "spatial/box_distance.h"
#include "spatial/kdtree_search.h"

enum { MOST_HALVINGS = 12 }; /* of a bisection; more only help among near ties */
enum { MOST_COUNTED = 32, MOST_RANKED = 64 * DLANES }; /* counting has no long chain, but is quadratic */
enum { GROUPS = 8, MOST_GROUPED = 6 }; /* for a greater k, first_limit is too loose to help */

typedef struct {
    ptrdiff_t k, count;
    double limit; /* no row at this reduced distance or more can be among the k nearest */
    double *reduced;
    int32_t *rows;
    Neighbour *best;
    int is_sorted; /* whether `best` has taken over */
    Metric metric;
} Candidates;

INLINE void append_leaf(Candidates *pool, const vd *reduced, const int32_t *rows, uint32_t bits) {
    ptrdiff_t count = pool->count;
    UNROLLED for (int i = 0; i < LEAF; i += LANES)
        count += vi_append(pool->rows + count, vi_load(rows + i), bits >> i & first_lanes(LANES));
    UNROLLED for (int i = 0; i < LEAF; i += DLANES)
        pool->count += vd_append(pool->reduced + pool->count, *reduced++, bits >> i & first_lanes(DLANES));
}

/* The LANES candidates from index `first`, as bits for those below the limit. */
INLINE uint32_t candidates_below(const Candidates *pool, ptrdiff_t first, double limit) {
    uint32_t bits = 0;
    UNROLLED for (int i = 0; i < LANES; i += DLANES)
        bits |= vd_less(vd_load(pool->reduced + first + i), vd_set(limit)) << i;
    return bits;
}

/* The k-th least of some values, which NaN pads: the greatest that fewer than k others are below. */
INLINE double kth_least(const double *values, ptrdiff_t count, ptrdiff_t k, int vectors) {
    vd zero = vd_set(0), found = zero;
    for (ptrdiff_t i = 0; i < count; i += vectors * DLANES) {
        vd own[2], below[2] = {0};
        UNROLLED for (int v = 0; v < vectors; v++) own[v] = vd_load(values + i + v * DLANES);
        for (ptrdiff_t j = 0; j < count; j++) UNROLLED for (int v = 0; v < vectors; v++)
            below[v] = vd_if_less(vd_set(values[j]), own[v], below[v] + 1, below[v]);
        UNROLLED for (int v = 0; v < vectors; v++)
            found = vd_max(vd_if_less(below[v], vd_set((double)k), own[v], zero), found);
    }
    return -vd_least(-found);
}

/* A first limit, for a small k: deal a leaf into groups, and let the least of k groups pass. */
INLINE double first_limit(const vd reduced[LEAF_VECTORS], ptrdiff_t k) {
    double leasts[GROUPS];
    UNROLLED for (int group = 0; group < GROUPS / DLANES; group++) {
        vd least = vd_set(INFINITY);
        UNROLLED for (int i = group; i < LEAF_VECTORS; i += GROUPS / DLANES)
            least = vd_min(reduced[i], least);
        vd_store(leasts + group * DLANES, least);
    }
    return beyond_ties(kth_least(leasts, GROUPS, k, 1));
}

/* A reduced distance that at least k of the candidates, and not many more, do not exceed. */
INLINE double bisect(const Candidates *pool) {
    vd least = vd_set(INFINITY), most = vd_set(0);
    for (ptrdiff_t i = 0; i < pool->count; i += DLANES) {
        least = vd_min(vd_load(pool->reduced + i), least);
        most = vd_max(vd_load(pool->reduced + i), most);
    }
    double ends[2] = {vd_least(least), -vd_least(-most)};
    for (int step = 0; step < MOST_HALVINGS && pool->count > pool->k; step++) {
        double middle = (ends[0] + ends[1]) / 2;
        ptrdiff_t below = 0;
        for (ptrdiff_t i = 0; i < pool->count; i += LANES)
            below += count_bits(candidates_below(pool, i, middle));
        if ((size_t)(below - pool->k) <= (size_t)(pool->k + 4) / 8) return middle;
        ends[below > pool->k] = middle;
    }
    return ends[1];
}

/* Lower the limit, and drop the candidates beyond it. NaN pads them, and fails every comparison. */
INLINE void tighten(Candidates *pool) {
    for (int i = 0; i < 2; i++) vd_store(pool->reduced + pool->count + i * DLANES, vd_set(NAN));
    int is_few = pool->count <= MOST_COUNTED;
    pool->limit = beyond_ties(is_few ? kth_least(pool->reduced, pool->count, pool->k, 2) : bisect(pool));
    ptrdiff_t kept = 0;
    for (ptrdiff_t first = 0; first < pool->count; first += LANES) {
        uint32_t bits = candidates_below(pool, first, pool->limit);
        vi_append(pool->rows + kept, vi_load(pool->rows + first), bits);
        UNROLLED for (int i = 0; i < LANES; i += DLANES) {
            vd reduced = vd_load(pool->reduced + first + i);
            kept += vd_append(pool->reduced + kept, reduced, bits >> i & first_lanes(DLANES));
        }
    }
    pool->count = kept;
}

INLINE void hand_to_sorted_list(Candidates *pool) {
    if (!pool->is_sorted) best_clear(pool->best, pool->k);
    for (ptrdiff_t i = 0; i < pool->count; i++)
        best_offer(pool->best, pool->k,
                   (Neighbour){distance_of(pool->reduced[i], pool->metric), pool->rows[i]});
    pool->count = 0;
    pool->is_sorted = 1;
    pool->limit = loose_limit(pool->best->distance, pool->metric);
}

/* Take in the marked positions of a leaf. */
INLINE void admit(Candidates *pool, const vd reduced[LEAF_VECTORS], const int32_t *rows, uint32_t bits) {
    append_leaf(pool, reduced, rows, bits);
    ptrdiff_t plenty = pool->limit == INFINITY ? pool->k : pool->k + pool->k / 3 + 3;
    if (!pool->is_sorted && pool->count >= plenty) tighten(pool);
    if (pool->is_sorted || pool->count > most_candidates(pool->k)) hand_to_sorted_list(pool);
}

/* Each candidate's rank in the answer is the number of others that beat it. */
INLINE void report(Candidates *pool, const Answers *answers, ptrdiff_t query) {
    if (pool->is_sorted || pool->count > MOST_RANKED) {
        hand_to_sorted_list(pool);
        best_report(pool->best, answers, query);
        return;
    }
    double *distances = pool->reduced, rows[MOST_RANKED + DLANES], ranks[MOST_RANKED + DLANES];
    vd zero = vd_set(0), one = vd_set(1);
    vd_store(distances + pool->count, zero);
    for (ptrdiff_t i = 0; i < pool->count; i += DLANES) {
        vd reduced = vd_load(distances + i);
        vd_store(distances + i, vd_distance_of(reduced, pool->metric));
        for (int lane = 0; lane < DLANES; lane++) rows[i + lane] = pool->rows[i + lane];
    }
    for (ptrdiff_t i = 0; i < pool->count; i += DLANES) {
        vd own = vd_load(distances + i), own_rows = vd_load(rows + i), rank = zero;
        for (ptrdiff_t j = 0; j < pool->count; j++) {
            vd other = vd_set(distances[j]), if_tied = vd_if_less(vd_set(rows[j]), own_rows, one, zero);
            rank += vd_if_less(other, own, one, vd_if_less(own, other, zero, if_tied));
        }
        vd_store(ranks + i, rank);
    }
    for (ptrdiff_t i = 0; i < pool->count; i++)
        pool->best[(ptrdiff_t)ranks[i]] = (Neighbour){distances[i], pool->rows[i]};
    for (ptrdiff_t i = 0; i < answers->kept; i++) {
        Neighbour neighbour = pool->best[pool->k - answers->kept + i];
        answers->distances[query * answers->kept + i] = neighbour.distance;
        answers->rows[query * answers->kept + i] = neighbour.row;
    }
}
