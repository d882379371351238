/* Choosing a query's k nearest from the rows that a search turns up, with almost no branches.
 *
 * Keeping a list sorted costs a mispredicted branch or two for every row that enters. So rows below the limit
 * are just appended; when there are too many, a lower limit is found that k of them still pass. Only the
 * last few are ranked. No limit separates ties, so a crowd of those goes to the sorted list after all. */
#pragma once
#include "spatial/box_distance.h"
#include "spatial/kdtree_knn.h"
#include "metric/metric.h"

enum { MOST_HALVINGS = 12 };
enum { MOST_COUNTED = 32, MOST_RANKED = 64 * DLANES }; /* counting has no long chain, but is quadratic */
enum { GROUPS = 8, MOST_GROUPED = 6 };

typedef struct {
    ptrdiff_t k, count;
    double limit; /* no row at this squared distance or more can be among the k nearest */
    double *squares;
    int32_t *rows;
    Neighbour *best;
    int is_sorted; /* whether `best` has taken over */
    Metric metric;
} Finalists;

INLINE void finalists_clear(Finalists *f) { f->count = f->is_sorted = 0, f->limit = INFINITY; }

INLINE void append_leaf(Finalists *f, const vd squares[LEAF_VECTORS], const int32_t *rows, uint32_t bits) {
    ptrdiff_t count = f->count;
    UNROLLED for (int i = 0; i < LEAF; i += LANES)
        count += vi_append(f->rows + count, vi_load(rows + i), bits >> i & first_lanes(LANES));
    UNROLLED for (int i = 0; i < LEAF_VECTORS; i++)
        f->count += vd_append(f->squares + f->count, squares[i], bits >> i * DLANES & first_lanes(DLANES));
}

/* The LANES squares from place `first`, as bits for those below the limit. */
INLINE uint32_t finalists_below(const Finalists *f, ptrdiff_t first, double limit) {
    uint32_t bits = 0;
    UNROLLED for (int i = 0; i < LANES; i += DLANES)
        bits |= vd_less(vd_load(f->squares + first + i), vd_set(limit)) << i;
    return bits;
}

/* The k-th least of some squares, which NaN pads: the greatest that fewer than k others are below. */
INLINE double count_out(const double *squares, ptrdiff_t count, ptrdiff_t k, int vectors) {
    vd zero = vd_set(0), found = zero;
    for (ptrdiff_t i = 0; i < count; i += vectors * DLANES) {
        vd own[2], below[2] = {0};
        UNROLLED for (int v = 0; v < vectors; v++) own[v] = vd_load(squares + i + v * DLANES);
        for (ptrdiff_t j = 0; j < count; j++) UNROLLED for (int v = 0; v < vectors; v++)
            below[v] = vd_if_less(vd_set(squares[j]), own[v], below[v] + 1, below[v]);
        UNROLLED for (int v = 0; v < vectors; v++)
            found = vd_max(vd_if_less(below[v], vd_set((double)k), own[v], zero), found);
    }
    return -vd_least(-found);
}

/* A first limit, for a small k: deal a leaf into groups, and let the least of k groups pass. */
INLINE double first_limit(const vd squares[LEAF_VECTORS], ptrdiff_t k) {
    double leasts[GROUPS];
    UNROLLED for (int group = 0; group < GROUPS / DLANES; group++) {
        vd least = vd_set(INFINITY);
        UNROLLED for (int i = group; i < LEAF_VECTORS; i += GROUPS / DLANES)
            least = vd_min(squares[i], least);
        vd_store(leasts + group * DLANES, least);
    }
    return beyond_ties(count_out(leasts, GROUPS, k, 1));
}

/* A square that at least k of the finalists, and not many more, do not exceed. */
INLINE double bisect(const Finalists *f) {
    vd least = vd_set(INFINITY), most = vd_set(0);
    for (ptrdiff_t i = 0; i < f->count; i += DLANES)
        least = vd_min(vd_load(f->squares + i), least), most = vd_max(vd_load(f->squares + i), most);
    double ends[2] = {vd_least(least), -vd_least(-most)};
    for (int step = 0; step < MOST_HALVINGS && f->count > f->k; step++) {
        double middle = (ends[0] + ends[1]) / 2;
        ptrdiff_t below = 0;
        for (ptrdiff_t i = 0; i < f->count; i += LANES) below += count_bits(finalists_below(f, i, middle));
        if ((size_t)(below - f->k) <= (size_t)(f->k + 4) / 8) return middle;
        ends[below > f->k] = middle;
    }
    return ends[1];
}

INLINE void tighten(Finalists *f) {
    for (int i = 0; i < 2; i++) vd_store(f->squares + f->count + i * DLANES, vd_set(NAN));
    f->limit = beyond_ties(f->count <= MOST_COUNTED ? count_out(f->squares, f->count, f->k, 2) : bisect(f));
    ptrdiff_t kept = 0;
    for (ptrdiff_t first = 0; first < f->count; first += LANES) {
        uint32_t bits = finalists_below(f, first, f->limit);
        vi_append(f->rows + kept, vi_load(f->rows + first), bits);
        UNROLLED for (int i = 0; i < LANES; i += DLANES) {
            vd squares = vd_load(f->squares + first + i);
            kept += vd_append(f->squares + kept, squares, bits >> i & first_lanes(DLANES));
        }
    }
    f->count = kept;
}

INLINE void hand_to_sorted_list(Finalists *f) {
    if (!f->is_sorted) best_clear(f->best, f->k);
    for (ptrdiff_t i = 0; i < f->count; i++)
        best_offer(f->best, f->k, (Neighbour){distance_of(f->squares[i], f->metric), f->rows[i]});
    f->count = 0, f->is_sorted = 1, f->limit = loose_limit(f->best->distance, f->metric);
}

/* Take in the marked places of a leaf. */
INLINE void admit(Finalists *f, const vd squares[LEAF_VECTORS], const int32_t *rows, uint32_t bits) {
    append_leaf(f, squares, rows, bits);
    ptrdiff_t plenty = f->limit == INFINITY ? f->k : f->k + f->k / 3 + 3;
    if (!f->is_sorted && f->count >= plenty) tighten(f);
    if (f->is_sorted || f->count > most_finalists(f->k)) hand_to_sorted_list(f);
}

/* Each finalist's place in the answer is the number of others that beat it. */
INLINE void report(Finalists *f, const Answers *answers, ptrdiff_t query) {
    if (f->is_sorted || f->count > MOST_RANKED) {
        hand_to_sorted_list(f);
        best_report(f->best, answers, query);
        return;
    }
    double *distances = f->squares, rows[MOST_RANKED + DLANES], ranks[MOST_RANKED + DLANES];
    vd zero = vd_set(0), one = vd_set(1);
    vd_store(distances + f->count, zero);
    for (ptrdiff_t i = 0; i < f->count; i += DLANES) {
        vd squares = vd_load(distances + i);
        vd_store(distances + i, vd_distance_of(squares, f->metric));
        for (int lane = 0; lane < DLANES; lane++) rows[i + lane] = f->rows[i + lane];
    }
    for (ptrdiff_t i = 0; i < f->count; i += DLANES) {
        vd own = vd_load(distances + i), own_rows = vd_load(rows + i), rank = zero;
        for (ptrdiff_t j = 0; j < f->count; j++) {
            vd other = vd_set(distances[j]), if_tied = vd_if_less(vd_set(rows[j]), own_rows, one, zero);
            rank += vd_if_less(other, own, one, vd_if_less(own, other, zero, if_tied));
        }
        vd_store(ranks + i, rank);
    }
    for (ptrdiff_t i = 0; i < f->count; i++)
        f->best[(ptrdiff_t)ranks[i]] = (Neighbour){distances[i], f->rows[i]};
    for (ptrdiff_t i = 0; i < answers->kept; i++) {
        Neighbour neighbour = f->best[f->k - answers->kept + i];
        answers->distances[query * answers->kept + i] = neighbour.distance;
        answers->rows[query * answers->kept + i] = neighbour.row;
    }
}
