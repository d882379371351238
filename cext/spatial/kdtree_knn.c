/* The k nearest points in a k-d tree, by branch and bound: depth first, nearest box first, skipping the boxes
 * beyond the candidates' limit. A box that only ties with the worst so far is skipped too, unless it holds a
 * lower row, so a query among many copies stays cheap. */
#include "simd/prefetch.h"
#include "spatial/k_select.h"

enum { AHEAD = 4 }; /* queries are fetched this early, since their order jumps about the table */

/* FAN sibling boxes. Their distances order as their bits do; a key is one with its lane in the low bits. */
typedef struct {
    double bounds[FAN];
    uint64_t keys[FAN], next; /* keys below `next` have been dealt with */
    ptrdiff_t first;
} Fan;

INLINE uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE void measure_fan(Metric metric, ptrdiff_t columns, Fan *fan, const KdTree *tree,
                        ptrdiff_t first, const double *point) {
    vd bounds[FAN_VECTORS];
    box_to_fan(metric, columns, point, point, 1, tree, first, bounds);
    memcpy(fan->bounds, bounds, sizeof fan->bounds);
    UNROLLED for (int i = 0; i < FAN; i++) fan->keys[i] = (bits_of(fan->bounds[i]) & -FAN) | i;
    fan->first = first, fan->next = 0;
}

/* The least key that is left, in scalar steps, which are quicker than a vector's. Subtracting sends the
 * others to the far end. If none is left, the result is above every bound. */
INLINE uint64_t next_key(Fan *fan) {
    uint64_t ahead = UINT64_MAX;
    UNROLLED for (int i = 0; i < FAN; i++) ahead = MIN(ahead, fan->keys[i] - fan->next);
    uint64_t key = (ahead + fan->next) | (ahead & UINT64_C(1) << 63);
    fan->next = key + 1;
    return key;
}

/* If one sibling can at best tie with the worst row so far, strike off all that are no nearer and have no
 * lower row. Returns whether that one was among them. */
INLINE int drop_losing_ties(Fan *fan, const KdTree *tree, int lane, const Candidates *pool) {
    double bound = fan->bounds[lane];
    if (distance_of(bound, pool->metric) < pool->best->distance) return 0;
    const int32_t *lowest = tree->lowest_row + fan->first;
    for (int i = 0; i < FAN; i++)
        if (fan->bounds[i] >= bound && lowest[i] > pool->best->row) fan->keys[i] = bits_of(INFINITY);
    return lowest[lane] > pool->best->row;
}

INLINE void offer_leaf(Metric metric, ptrdiff_t columns, const KdTree *tree, ptrdiff_t start,
                       const double *point, ptrdiff_t skipped, Candidates *pool) {
    vd reduced[LEAF_VECTORS];
    point_to_leaf(metric, columns, point, 1, tree, start, reduced);
    uint32_t has_skipped = (size_t)(skipped - start) < LEAF;
    if (pool->limit == INFINITY && pool->k <= MOST_GROUPED)
        pool->limit = first_limit(reduced, pool->k + has_skipped);
    uint32_t near = bits_below(reduced, LEAF_VECTORS, pool->limit) & ~(has_skipped << (skipped & (LEAF - 1)));
    if (near) admit(pool, reduced, tree->rows + start, near);
}

INLINE int64_t search_one(Metric metric, ptrdiff_t columns, const KdTree *tree, const double *point,
                          ptrdiff_t skipped, Candidates *pool) {
    Fan path[MOST_FANS], *here = path;
    int height = top_fan_height(tree);
    int64_t leaves = 0;
    measure_fan(metric, columns, here, tree, tree->first_leaf >> height, point);
    for (ptrdiff_t i = here->first; i < FAN; i++) here->keys[i] = bits_of(INFINITY); /* a short top fan */
    for (;;) {
        uint64_t key = next_key(here);
        if ((key & -FAN) >= bits_of(pool->limit)) {
            if (here == path) return leaves;
            here--, height += FAN_HEIGHT;
            continue;
        }
        ptrdiff_t node = here->first + key % FAN;
        if (pool->is_sorted && drop_losing_ties(here, tree, key % FAN, pool)) continue;
        if (height) {
            measure_fan(metric, columns, ++here, tree, node * FAN, point);
            height -= FAN_HEIGHT;
        } else {
            offer_leaf(metric, columns, tree, (node - tree->first_leaf) * LEAF, point, skipped, pool);
            leaves++;
        }
    }
}

static int64_t search_queries(const TreeSearch *search, ptrdiff_t start, ptrdiff_t stop, void *scratch) {
    const KdTree tree = *search->tree; /* local copies, which the compiler knows that no store can change */
    const Answers answers = search->query.answers;
    const Rows queries = search->queries;
    const int32_t *order = search->order;
    ptrdiff_t room = candidates_room(answers.k);
    Candidates pool = {.k = answers.k, .reduced = scratch, .metric = search->metric};
    pool.rows = (int32_t *)(pool.reduced + room);
    pool.best = (Neighbour *)(pool.rows + room);
    double *point = (double *)(pool.best + room);
    int64_t leaves = 0;
    SPECIALISED(search->metric, tree.columns, for (ptrdiff_t i = start; i < stop; i++) {
        ptrdiff_t row = order ? order[i] : i;
        if (order && i + AHEAD < stop) {
            prefetch_row(queries, order[i + AHEAD]);
            prefetch(answers.distances + order[i + AHEAD] * answers.kept);
            prefetch(answers.rows + order[i + AHEAD] * answers.kept);
        }
        for (ptrdiff_t column = 0; column < columns; column++)
            point[column] = value_at(&queries, row, column);
        pool.count = pool.is_sorted = 0;
        pool.limit = INFINITY;
        /* In a self-join the order is the tree's, so the query itself is at position i. */
        leaves += search_one(metric, columns, &tree, point, search->query.is_self_join ? i : -1, &pool);
        report(&pool, &answers, row);
    })
    return leaves;
}

DEFINE_KERNELS(kdtree_knn) = {search_queries};
