/* Reduced distances (metric/metric.h) to a k-d tree's leaves and boxes, for any metric with `has_box_bound`.
 *
 * The distance to a box is folded as the distance to a row is: left to right, with no fused multiply-add.
 * Each of its terms is at most the row's, and rounding never reverses an order. So it is at most the
 * *reference's* reduced distance to any row in the box, underflow included, and needs no margin. */
#pragma once
#include "metric/metric.h"
#include "spatial/kdtree.h"

enum { LEAF_VECTORS = LEAF / DLANES, FAN_VECTORS = FAN / DLANES };

/* Run a statement with `metric` and `columns` set. Sums of squares get copies of their own, in which the
 * loops over 2 or 3 columns unroll; one general copy serves every other metric. */
#define SPECIALISED(given_metric, given_columns, ...)                                       \
    {                                                                                       \
        const Metric metric = given_metric;                                                 \
        const ptrdiff_t columns = given_columns;                                            \
        if (metric.reduction != SUM_OF_SQUARES) { __VA_ARGS__; }                            \
        else if (columns == 2) { const ptrdiff_t columns = 2; __VA_ARGS__; }                \
        else if (columns == 3) { const ptrdiff_t columns = 3; __VA_ARGS__; }                \
        else { __VA_ARGS__; }                                                               \
    }

#define FOR_LEAF_VECTORS(i) UNROLLED for (int i = 0; i < LEAF_VECTORS; i++)

/* Fold in one more column, in which the two sides are `difference` apart. */
INLINE vd add_difference(Metric metric, vd total, vd difference) {
    if (metric.reduction >= DOT_PRODUCT) __builtin_unreachable(); /* no box bound, so no code for them */
    return add_column(metric.reduction, metric.p, (Partial){total, vd_set(0)}, difference, vd_set(0)).total;
}

/* How far apart two intervals are: 0 if they overlap, and NaN if either is NaN. */
INLINE vd separation(vd low, vd high, vd other_low, vd other_high) {
    return vd_max(vd_set(0), vd_max(low - other_high, other_low - high));
}

/* From a point, whose values are `step` apart, to the leaf at position `start`. Padding gives NaN. */
INLINE void point_to_leaf(Metric metric, ptrdiff_t columns, const double *point, ptrdiff_t step,
                          const KdTree *tree, ptrdiff_t start, vd out[LEAF_VECTORS]) {
    FOR_LEAF_VECTORS(i) out[i] = vd_set(0);
    for (ptrdiff_t column = 0; column < columns; column++) FOR_LEAF_VECTORS(i) {
        vd values = vd_load(tree->values + column * tree->stride + start + i * DLANES);
        out[i] = add_difference(metric, out[i], values - point[column * step]);
    }
}

/* From a box, whose values are `step` apart, to the FAN boxes from node `first`. A point has low = high. */
INLINE void box_to_fan(Metric metric, ptrdiff_t columns, const double *low, const double *high,
                       ptrdiff_t step, const KdTree *tree, ptrdiff_t first, vd out[FAN_VECTORS]) {
    UNROLLED for (int i = 0; i < FAN_VECTORS; i++) out[i] = vd_set(0);
    for (ptrdiff_t column = 0; column < columns; column++) UNROLLED for (int i = 0; i < FAN_VECTORS; i++) {
        ptrdiff_t at = column * tree->box_stride + first + i * DLANES;
        vd apart = separation(vd_load(tree->low + at), vd_load(tree->high + at), vd_set(low[column * step]),
                              vd_set(high[column * step]));
        out[i] = add_difference(metric, out[i], apart);
    }
}

/* From each row of the leaf at position `start` of `from` to a node's box. The two trees may be one. */
INLINE void leaf_to_box(Metric metric, ptrdiff_t columns, const KdTree *from, ptrdiff_t start,
                        const KdTree *tree, ptrdiff_t node, vd out[LEAF_VECTORS]) {
    FOR_LEAF_VECTORS(i) out[i] = vd_set(0);
    for (ptrdiff_t column = 0; column < columns; column++) FOR_LEAF_VECTORS(i) {
        vd values = vd_load(from->values + column * from->stride + start + i * DLANES);
        ptrdiff_t at = column * tree->box_stride + node;
        vd apart = separation(values, values, vd_set(tree->low[at]), vd_set(tree->high[at]));
        out[i] = add_difference(metric, out[i], apart);
    }
}

/* The same to the box's farthest corner. By the argument above, no row in the box is farther. */
INLINE void leaf_to_far_corner(Metric metric, ptrdiff_t columns, const KdTree *from, ptrdiff_t start,
                               const KdTree *tree, ptrdiff_t node, vd out[LEAF_VECTORS]) {
    FOR_LEAF_VECTORS(i) out[i] = vd_set(0);
    for (ptrdiff_t column = 0; column < columns; column++) FOR_LEAF_VECTORS(i) {
        vd values = vd_load(from->values + column * from->stride + start + i * DLANES);
        ptrdiff_t at = column * tree->box_stride + node;
        out[i] = add_difference(metric, out[i], vd_max(values - tree->low[at], tree->high[at] - values));
    }
}

/* A bit for each value, in `count` vectors, that is less than the limit. */
INLINE uint32_t bits_below(const vd *values, int count, double limit) {
    uint32_t bits = 0;
    UNROLLED for (int i = 0; i < count; i++) bits |= vd_less(values[i], vd_set(limit)) << i * DLANES;
    return bits;
}
