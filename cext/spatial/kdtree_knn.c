/* Depth first, nearest box first, skipping the boxes beyond the finalists' limit. Among copies, a box that
 * only ties with the worst so far is skipped too, unless it holds a lower row. */
#include "simd/prefetch.h"
#include "spatial/k_select.h"

enum { AHEAD = 4 }; /* queries are fetched this early, since their order jumps about the table */

/* Some sibling boxes. Gaps order as their bits do; a key is a gap with its lane in the lowest bits. */
typedef struct {
    double gaps[FAN];
    uint64_t keys[FAN], next; /* keys below `next` have been dealt with */
    ptrdiff_t first;
} Siblings;

INLINE uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE void meet_siblings(Siblings *siblings, const KdTree *tree, ptrdiff_t columns, ptrdiff_t first,
                          const double *point) {
    vd gaps[FAN_VECTORS];
    fan_gaps(tree, columns, first, point, point, 1, gaps);
    memcpy(siblings->gaps, gaps, sizeof siblings->gaps);
    UNROLLED for (int i = 0; i < FAN; i++) siblings->keys[i] = (bits_of(siblings->gaps[i]) & -FAN) | i;
    siblings->first = first, siblings->next = 0;
}

/* The least key that is left, in scalar steps, which are quicker than a vector's. Subtracting sends the
 * others to the far end. If none is left, the result is above every gap. */
INLINE uint64_t next_key(Siblings *siblings) {
    uint64_t ahead = UINT64_MAX;
    UNROLLED for (int i = 0; i < FAN; i++) ahead = MIN(ahead, siblings->keys[i] - siblings->next);
    uint64_t key = (ahead + siblings->next) | (ahead & UINT64_C(1) << 63);
    siblings->next = key + 1;
    return key;
}

/* If one sibling can at best tie with the worst row so far, strike off all that are no nearer and have no
 * lower row. Returns whether that one was among them. */
INLINE int drop_losing_ties(Siblings *siblings, const KdTree *tree, int lane, const Finalists *f) {
    double gap = siblings->gaps[lane];
    if (distance_of(gap, f->metric) < f->best->distance) return 0;
    const int32_t *lowest = tree->lowest_row + siblings->first;
    for (int i = 0; i < FAN; i++)
        if (siblings->gaps[i] >= gap && lowest[i] > f->best->row) siblings->keys[i] = bits_of(INFINITY);
    return lowest[lane] > f->best->row;
}

INLINE void offer_leaf(const KdTree *tree, ptrdiff_t columns, ptrdiff_t start, const double *point,
                       ptrdiff_t skipped, Finalists *f) {
    vd squares[LEAF_VECTORS];
    leaf_squares(tree, columns, start, point, 1, squares);
    uint32_t has_skipped = (size_t)(skipped - start) < LEAF;
    if (f->limit == INFINITY && f->k <= MOST_GROUPED) f->limit = first_limit(squares, f->k + has_skipped);
    uint32_t near = bits_below(squares, LEAF_VECTORS, f->limit) & ~(has_skipped << (skipped & (LEAF - 1)));
    if (near) admit(f, squares, tree->rows + start, near);
}

INLINE int64_t search_one(const Nearby *job, ptrdiff_t columns, const double *point, ptrdiff_t skipped,
                          Finalists *f) {
    const KdTree *tree = job->tree;
    Siblings path[MOST_FANS], *here = path;
    int height = top_fan_height(tree);
    int64_t leaves = 0;
    meet_siblings(here, tree, columns, tree->first_leaf >> height, point);
    for (ptrdiff_t i = here->first; i < FAN; i++) here->keys[i] = bits_of(INFINITY); /* a short top fan */
    for (;;) {
        uint64_t key = next_key(here);
        if ((key & -FAN) >= bits_of(f->limit)) {
            if (here == path) return leaves;
            here--, height += FAN_HEIGHT;
            continue;
        }
        ptrdiff_t node = here->first + key % FAN;
        if (f->is_sorted && drop_losing_ties(here, tree, key % FAN, f)) continue;
        if (height) meet_siblings(++here, tree, columns, node * FAN, point), height -= FAN_HEIGHT;
        else offer_leaf(tree, columns, (node - tree->first_leaf) * LEAF, point, skipped, f), leaves++;
    }
}

static int64_t search(const Nearby *given, ptrdiff_t start, ptrdiff_t stop, void *scratch) {
    KdTree tree = *given->tree;
    Nearby job = *given; /* local copies, which no store can be thought to change */
    job.tree = &tree;
    ptrdiff_t room = finalists_room(job.answers.k);
    Finalists f = {.k = job.answers.k, .squares = scratch, .metric = job.metric};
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

DEFINE_KERNELS(kdtree_knn) = {search};
