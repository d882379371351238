/* A leaf's rows search as a batch: one walk down the tree serves them all, each with its own limit.
 *
 * Plain distances that tie are ranked by their rows, so a limit lies just beyond the best weight so far. With
 * core distances any lightest edge will do, so the limit is that weight itself, and a tie costs nothing. */
#include "graph/boruvka.h"

#include "spatial/box_distance.h"

typedef struct {
    const Forest *forest;
    ptrdiff_t leaf, start;
    double limits[LEAF]; /* a weight that is not below its limit is of no use; 0 for an idle row */
    double widest;
    int32_t component; /* of the whole leaf, or MIXED */
} Batch;

/* Rounding may tie the `close` rows with each other, or with the partner so far: their numbers decide. */
static void break_ties(const Forest *forest, ptrdiff_t own, ptrdiff_t first, uint32_t close,
                       const double *weights) {
    FOR_EACH_BIT(lane, close) {
        ptrdiff_t partner = forest->partner[own];
        if (partner == UNKNOWN || precedes(edge_between(forest, weights[lane], own, first + lane),
                                           edge_between(forest, forest->weight[own], own, partner)))
            forest->partner[own] = (int32_t)(first + lane), forest->weight[own] = weights[lane];
    }
}

/* Let the batch's marked rows look for partners in the leaf that starts at `first`. */
INLINE void scan_leaf_in(Batch *batch, Metric metric, ptrdiff_t columns, uint32_t marked, ptrdiff_t first) {
    const Forest *forest = batch->forest;
    const KdTree *tree = forest->tree;
    vd components[LEAF_VECTORS], widest = vd_set(0);
    FOR_LEAF_VECTORS(i) components[i] = vd_from_ints(forest->component + first + i * DLANES);
    FOR_EACH_BIT(lane, marked) {
        ptrdiff_t own = batch->start + lane;
        vd weights[LEAF_VECTORS], nearest = vd_set(INFINITY);
        point_to_leaf(metric, columns, tree->values + own, tree->stride, tree, first, weights);
        if (forest->core) FOR_LEAF_VECTORS(i) {
            vd cores = vd_max(vd_load(forest->core + first + i * DLANES), vd_set(forest->core[own]));
            weights[i] = vd_max(cores, weights[i]);
        }
        FOR_LEAF_VECTORS(i) { /* skip the rows that are already in the same component */
            vd apart = vd_abs(components[i] - forest->component[own]);
            weights[i] = vd_if_less(vd_set(0), apart, weights[i], vd_set(INFINITY));
            nearest = vd_min(weights[i], nearest);
        }
        if (!vd_less(nearest, vd_set(batch->limits[lane]))) continue;
        double least = vd_least(nearest), limit = beyond_ties(least), stored[LEAF];
        uint32_t close = bits_below(weights, LEAF_VECTORS, limit);
        FOR_LEAF_VECTORS(i) vd_store(stored + i * DLANES, weights[i]);
        if (forest->core) {
            while (stored[lowest_bit(close)] != least) close &= close - 1;
            limit = least > forest->core[own] ? least : 0; /* no edge is lighter than its row's core */
        }
        if (forest->core || (!(close & (close - 1)) && beyond_ties(limit) < batch->limits[lane]))
            forest->partner[own] = (int32_t)(first + lowest_bit(close)), forest->weight[own] = least;
        else break_ties(forest, own, first, close, stored);
        batch->limits[lane] = MIN(limit, batch->limits[lane]);
    }
    FOR_LEAF_VECTORS(i) widest = vd_max(widest, vd_load(batch->limits + i * DLANES));
    batch->widest = -vd_least(-widest);
}

static void scan_leaf(Batch *batch, uint32_t marked, ptrdiff_t first) {
    const Forest *forest = batch->forest;
    SPECIALISED(forest->metric, forest->tree->columns, scan_leaf_in(batch, metric, columns, marked, first))
}

static void descend(Batch *batch, ptrdiff_t first, int count, int height);

/* Search `count` nodes from `first`, the nearest first. */
INLINE void descend_in(Batch *batch, Metric metric, ptrdiff_t columns, ptrdiff_t first, int count, int height) {
    const Forest *forest = batch->forest;
    const KdTree *tree = forest->tree;
    vd boxes[FAN_VECTORS];
    const double *to_box = (const double *)boxes, *low = tree->low + batch->leaf, *high = tree->high + batch->leaf;
    box_to_fan(metric, columns, low, high, tree->box_stride, tree, first, boxes);
    uint32_t open = (1u << count) - 1;
    if (batch->component != MIXED)
        for (int i = 0; i < count; i++)
            open &= ~((uint32_t)(forest->node_component[first + i] == batch->component) << i);
    while ((open &= bits_below(boxes, FAN_VECTORS, batch->widest))) {
        int next = lowest_bit(open);
        if (height) FOR_EACH_BIT(other, open & (open - 1)) next = to_box[other] < to_box[next] ? (int)other : next;
        open &= ~(1u << next);
        ptrdiff_t node = first + next;
        if (node == batch->leaf) continue;
        vd each[LEAF_VECTORS], least = vd_set(forest->core ? forest->least_core[node] : 0);
        uint32_t marked = 0;
        leaf_to_box(metric, columns, tree, batch->start, tree, node, each);
        FOR_LEAF_VECTORS(i)
            marked |= vd_less(vd_max(least, each[i]), vd_load(batch->limits + i * DLANES)) << i * DLANES;
        if (marked && height) descend(batch, node << FAN_HEIGHT, FAN, height - FAN_HEIGHT);
        else if (marked) scan_leaf(batch, marked, node_start(tree, node, 0));
    }
}

static void descend(Batch *batch, ptrdiff_t first, int count, int height) {
    const Forest *forest = batch->forest;
    SPECIALISED(forest->metric, forest->tree->columns, descend_in(batch, metric, columns, first, count, height))
}

/* The rows that have no partner and might beat their component's bound, which becomes their limit. */
INLINE uint32_t set_limits(Batch *batch, ptrdiff_t count) {
    const Forest *forest = batch->forest;
    uint32_t searching = 0;
    for (ptrdiff_t lane = 0; lane < count; lane++) {
        ptrdiff_t own = batch->start + lane;
        double bound = read_bound(forest, forest->component[own]);
        double limit = forest->core ? bound : beyond_ties(beyond_ties(bound));
        uint32_t searches = (forest->partner[own] == UNKNOWN) & (forest->weight[own] < limit);
        batch->limits[lane] = searches ? limit : 0;
        searching |= searches << lane;
    }
    return searching;
}

static void search(const Forest *forest, ptrdiff_t start, ptrdiff_t stop) {
    const KdTree *tree = forest->tree;
    int top = tree->height % FAN_HEIGHT;
    for (ptrdiff_t leaf = tree->first_leaf + start; leaf < tree->first_leaf + stop; leaf++) {
        Batch batch = {forest, leaf, node_start(tree, leaf, 0), {0}, 0, forest->node_component[leaf]};
        uint32_t searching = set_limits(&batch, node_stop(tree, leaf, 0) - batch.start);
        if (!searching) continue;
        double first_limits[LEAF];
        memcpy(first_limits, batch.limits, sizeof first_limits);
        scan_leaf(&batch, batch.component == MIXED ? searching : 0, batch.start);
        descend(&batch, (ptrdiff_t)1 << top, 1 << top, tree->height - top);
        FOR_EACH_BIT(lane, searching) {
            ptrdiff_t own = batch.start + lane;
            if (forest->partner[own] == UNKNOWN) forest->weight[own] = first_limits[lane];
            /* It might tie with a row just past the limit, and is too far to matter in this round. */
            else if (!forest->core && beyond_ties(forest->weight[own]) > first_limits[lane])
                forest->partner[own] = UNKNOWN;
            else tighten_bound(forest, forest->component[own], forest->weight[own]);
        }
    }
}

DEFINE_KERNELS(boruvka) = {search};
