/* Depth first, nearest box first, skipping the boxes beyond the finalists' limit. Among copies, a box that
 * only ties with the worst so far is skipped too, unless it holds a lower row. */
#include "fetching.h"
#include "finalists.h"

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

INLINE void offer_leaf(const KdTree *tree, ptrdiff_t columns, ptrdiff_t start, const double *point,
                       ptrdiff_t skipped, Finalists *f) {
    vd squares[LEAF_VECTORS];
    leaf_squares(tree, columns, start, point, 1, squares);
    uint32_t near = bits_below(squares, LEAF_VECTORS, f->limit);
    near &= ~((uint32_t)((size_t)(skipped - start) < LEAF) << (skipped & (LEAF - 1)));
    if (near) admit(f, squares, tree->rows + start, near);
}

INLINE int64_t search_one(const Nearby *job, ptrdiff_t columns, const double *point, ptrdiff_t skipped,
                          Finalists *f) {
    const KdTree *tree = job->tree;
    Siblings path[MOST_FANS], *here = path;
    int height = top_fan_height(tree);
    int64_t leaves = 0;
    here->first = tree->first_leaf >> height;
    fan_gaps(tree, columns, here->first, point, point, 1, here->gaps);
    UNROLLED for (int i = 0; i < FAN_VECTORS; i++) /* the top fan may have fewer than FAN nodes */
        here->gaps[i] = vd_if_less(vd_load(LANE_NUMBERS + i * DLANES), vd_set((double)here->first),
                                   here->gaps[i], vd_set(INFINITY));
    for (;;) {
        vd least = least_of(here->gaps, FAN_VECTORS);
        if (!vd_less(least, vd_set(f->limit))) {
            if (here == path) return leaves;
            here--, height += FAN_HEIGHT;
            continue;
        }
        double gap = vd_least(least);
        ptrdiff_t node = take_sibling(here, gap);
        if (f->is_sorted && !is_nearer((Neighbour){distance_of(gap, f->is_cosine), tree->lowest_row[node]}, *f->best))
            continue;
        if (height) {
            here++, height -= FAN_HEIGHT, here->first = node * FAN;
            fan_gaps(tree, columns, here->first, point, point, 1, here->gaps);
        } else {
            offer_leaf(tree, columns, (node - tree->first_leaf) * LEAF, point, skipped, f), leaves++;
        }
    }
}

static int64_t search(const Nearby *given, ptrdiff_t start, ptrdiff_t stop, void *scratch) {
    KdTree tree = *given->tree;
    Nearby job = *given; /* local copies, which no store can be thought to change */
    job.tree = &tree;
    ptrdiff_t room = finalists_room(job.answers.k);
    Finalists f = {.k = job.answers.k, .squares = scratch, .is_cosine = job.is_cosine};
    f.rows = (int32_t *)(f.squares + room), f.best = (Neighbour *)(f.rows + room);
    double *point = (double *)(f.best + room);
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
        finalists_clear(&f);
        leaves += search_one(&job, columns, point, job.skips_itself ? place : -1, &f);
        report(&f, &job.answers, query);
    })
    return leaves;
}

DEFINE_KERNELS(nearby) = {search};
