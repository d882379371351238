/* Depth first, nearest box first. A box is skipped unless its gap and its lowest row, taken together as if
 * they were one neighbour, would beat the worst so far: no row inside is nearer, and none is lower. */
#include "nearby.h"

#include "boxes.h"
#include "fetching.h"
#include "radius.h"

enum { AHEAD = 4 }; /* queries are fetched this early, since their order jumps about the table */

/* The gaps to some sibling boxes; infinity for those already dealt with. */
typedef struct {
    vd gaps[FAN_VECTORS];
    ptrdiff_t first;
} Siblings;

static const double LANE_NUMBERS[FAN] = {0, 1, 2, 3, 4, 5, 6, 7};

INLINE vd least_of(const vd *values, int count) {
    vd least = vd_set(INFINITY);
    UNROLLED for (int i = 0; i < count; i++) least = vd_min(values[i], least);
    return least;
}

/* Strike off the first of the siblings at this gap, and return it. */
INLINE ptrdiff_t take_sibling(Siblings *siblings, double gap) {
    int lane = lowest_bit(~bits_above(siblings->gaps, FAN_VECTORS, gap));
    UNROLLED for (int i = 0; i < FAN_VECTORS; i++) {
        vd away = vd_abs(vd_load(LANE_NUMBERS + i * DLANES) - LANE_NUMBERS[lane]);
        siblings->gaps[i] = vd_if_less(away, vd_set(0.5), vd_set(INFINITY), siblings->gaps[i]);
    }
    return siblings->first + lane;
}

INLINE void offer_leaf(const Nearby *job, ptrdiff_t columns, ptrdiff_t start, const double *point,
                       int32_t skipped, double limit, Neighbour *best) {
    vd squares[LEAF_VECTORS];
    double values[LEAF];
    leaf_squares(job->tree, columns, start, point, 1, squares);
    uint32_t near = bits_below(squares, LEAF_VECTORS, limit);
    if (!near) return;
    memcpy(values, squares, sizeof values);
    FOR_EACH_BIT(i, near) {
        int32_t row = job->tree->rows[start + i];
        if (row == skipped) continue;
        best_offer(best, job->answers.k, (Neighbour){distance_of(values[i], job->is_cosine), row});
    }
}

INLINE int64_t search_one(const Nearby *job, ptrdiff_t columns, const double *point, int32_t skipped,
                          Neighbour *best) {
    const KdTree *tree = job->tree;
    Siblings path[MOST_FANS], *here = path;
    int height = top_fan_height(tree);
    int64_t leaves = 0;
    double limit = INFINITY;
    here->first = tree->first_leaf >> height;
    fan_gaps(tree, columns, here->first, point, point, 1, here->gaps);
    UNROLLED for (int i = 0; i < FAN_VECTORS; i++) /* the top fan may have fewer than FAN nodes */
        here->gaps[i] = vd_if_less(vd_load(LANE_NUMBERS + i * DLANES), vd_set((double)here->first),
                                   here->gaps[i], vd_set(INFINITY));
    for (;;) {
        vd least = least_of(here->gaps, FAN_VECTORS);
        if (!vd_less(least, vd_set(limit))) {
            if (here == path) return leaves;
            here--, height += FAN_HEIGHT;
            continue;
        }
        double gap = vd_least(least);
        ptrdiff_t node = take_sibling(here, gap);
        if (distance_of(gap, job->is_cosine) == best->distance && tree->lowest_row[node] > best->row) continue;
        if (height) {
            here++, height -= FAN_HEIGHT, here->first = node * FAN;
            fan_gaps(tree, columns, here->first, point, point, 1, here->gaps);
        } else {
            offer_leaf(job, columns, (node - tree->first_leaf) * LEAF, point, skipped, limit, best);
            limit = loose_limit(best->distance, job->is_cosine), leaves++;
        }
    }
}

static int64_t search(const Nearby *given, ptrdiff_t start, ptrdiff_t stop, void *scratch) {
    KdTree tree = *given->tree;
    Nearby job = *given; /* local copies, which no store can be thought to change */
    job.tree = &tree;
    Neighbour *best = scratch;
    double *point = (double *)(best + job.answers.k);
    int64_t leaves = 0;
    FOR_FEW_COLUMNS(tree.columns, for (ptrdiff_t place = start; place < stop; place++) {
        int32_t query = job.order ? job.order[place] : (int32_t)place;
        if (job.order && place + AHEAD < stop) {
            ptrdiff_t coming = job.order[place + AHEAD];
            prefetch_row(job.queries, coming);
            prefetch(job.answers.distances + coming * job.answers.kept);
            prefetch(job.answers.rows + coming * job.answers.kept);
        }
        for (ptrdiff_t column = 0; column < columns; column++)
            point[column] = value_at(&job.queries, query, column);
        best_clear(best, job.answers.k);
        leaves += search_one(&job, columns, point, job.skips_itself ? query : -1, best);
        best_report(best, &job.answers, query);
    })
    return leaves;
}

DEFINE_KERNELS(nearby) = {search};
