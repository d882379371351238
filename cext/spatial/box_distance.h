/* Squared distances from a point to a k-d tree's leaves and boxes, a vector at a time.
 *
 * A gap to a box is added up as a distance is: left to right, with no fused multiply-add. Each of its terms
 * is at most the distance's, and rounding never reverses an order. So a gap is at most the *reference's*
 * squared distance to any row in the box, underflow included, and needs no margin. */
#pragma once
#include "simd/vector.h"
#include "spatial/kdtree.h"

enum { FAN_HEIGHT = 3, FAN = 1 << FAN_HEIGHT }; /* boxes are tested eight at a time, three levels apart */
enum { LEAF_VECTORS = LEAF / DLANES, FAN_VECTORS = FAN / DLANES };

/* Run a statement with `columns` a constant where it is small, so that the loops over it unroll. */
#define FOR_FEW_COLUMNS(count, ...)                                      \
    switch (count) {                                                     \
    case 2: { const ptrdiff_t columns = 2; __VA_ARGS__; break; }         \
    case 3: { const ptrdiff_t columns = 3; __VA_ARGS__; break; }         \
    default: { const ptrdiff_t columns = count; __VA_ARGS__; }           \
    }

/* From a point, whose values are `step` apart, to the LEAF places from `start`. Spare places give NaN. */
INLINE void leaf_squares(const KdTree *tree, ptrdiff_t columns, ptrdiff_t start, const double *point,
                         ptrdiff_t step, vd squares[LEAF_VECTORS]) {
    UNROLLED for (int i = 0; i < LEAF_VECTORS; i++) squares[i] = vd_set(0);
    for (ptrdiff_t column = 0; column < columns; column++) UNROLLED for (int i = 0; i < LEAF_VECTORS; i++) {
        vd values = vd_load(tree->values + column * tree->stride + start + i * DLANES);
        vd difference = values - point[column * step];
        squares[i] += difference * difference;
    }
}

/* The square of the gap between two intervals; NaN if either is. */
INLINE vd squared_gap(vd low, vd high, vd other_low, vd other_high) {
    vd gap = vd_max(vd_set(0), vd_max(low - other_high, other_low - high));
    return gap * gap;
}

/* From a box, whose values are `step` apart, to the FAN nodes from `first`. For a point, low = high. */
INLINE void fan_gaps(const KdTree *tree, ptrdiff_t columns, ptrdiff_t first, const double *low,
                     const double *high, ptrdiff_t step, vd gaps[FAN_VECTORS]) {
    UNROLLED for (int i = 0; i < FAN_VECTORS; i++) gaps[i] = vd_set(0);
    for (ptrdiff_t column = 0; column < columns; column++) UNROLLED for (int i = 0; i < FAN_VECTORS; i++) {
        ptrdiff_t at = column * tree->box_stride + first + i * DLANES;
        gaps[i] += squared_gap(vd_load(tree->low + at), vd_load(tree->high + at), vd_set(low[column * step]),
                               vd_set(high[column * step]));
    }
}

/* From the LEAF places from `start` in one tree to a node's box in another. */
INLINE void leaf_gaps_across(const KdTree *places, ptrdiff_t columns, ptrdiff_t start, const KdTree *tree,
                             ptrdiff_t node, vd gaps[LEAF_VECTORS]) {
    UNROLLED for (int i = 0; i < LEAF_VECTORS; i++) gaps[i] = vd_set(0);
    for (ptrdiff_t column = 0; column < columns; column++) UNROLLED for (int i = 0; i < LEAF_VECTORS; i++) {
        vd values = vd_load(places->values + column * places->stride + start + i * DLANES);
        ptrdiff_t at = column * tree->box_stride + node;
        gaps[i] += squared_gap(values, values, vd_set(tree->low[at]), vd_set(tree->high[at]));
    }
}

/* The same within one tree. */
INLINE void leaf_gaps(const KdTree *tree, ptrdiff_t columns, ptrdiff_t start, ptrdiff_t node,
                      vd gaps[LEAF_VECTORS]) {
    leaf_gaps_across(tree, columns, start, tree, node, gaps);
}

/* A bit for each value, in `count` vectors, that is less than the limit. */
INLINE uint32_t bits_below(const vd *values, int count, double limit) {
    uint32_t bits = 0;
    UNROLLED for (int i = 0; i < count; i++) bits |= vd_less(values[i], vd_set(limit)) << i * DLANES;
    return bits;
}

/* From the LEAF places from `start` to the farthest corner of a node's box. By the argument above, that is
 * at least the reference's squared distance to any row in the box. */
INLINE void leaf_spans(const KdTree *places, ptrdiff_t columns, ptrdiff_t start, const KdTree *tree,
                       ptrdiff_t node, vd spans[LEAF_VECTORS]) {
    UNROLLED for (int i = 0; i < LEAF_VECTORS; i++) spans[i] = vd_set(0);
    for (ptrdiff_t column = 0; column < columns; column++) UNROLLED for (int i = 0; i < LEAF_VECTORS; i++) {
        vd values = vd_load(places->values + column * places->stride + start + i * DLANES);
        ptrdiff_t at = column * tree->box_stride + node;
        vd span = vd_max(values - tree->low[at], tree->high[at] - values);
        spans[i] += span * span;
    }
}

enum { MOST_FANS = 10 }; /* from the root of the tallest tree to a leaf */

/* The height of the highest fan. Its first node's number is also how many nodes it has. */
INLINE int top_fan_height(const KdTree *tree) { return MAX(tree->height - 1, 0) / FAN_HEIGHT * FAN_HEIGHT; }
