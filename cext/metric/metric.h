/* The formulas of the metrics in contract/metrics.py, for one pair of rows or for a vector of pairs.
 *
 * A distance takes two steps. A *reduction* folds the columns, from left to right, into the *reduced
 * distance*, such as Σ (a − b)². A *finish*, such as the square root, then makes that the distance. A finish
 * never reverses an order, so searches compare reduced distances, and finish only those that they report.
 * No switch here has a default: the compiler refuses a new reduction or finish that lacks a case. */
#pragma once
#include "data/rows.h"
#include "simd/vector.h"

/* A dot product is not a distance, but kernel k-means wants it from the same kernels. */
typedef enum { SUM_OF_SQUARES, SUM_OF_ABSOLUTES, SQUARES_WITH_GAPS, DOT_PRODUCT } Reduction;
typedef enum { AS_IT_IS, SQUARE_ROOT, HALF } Finish;

typedef struct {
    Reduction reduction;
    Finish finish;
} Metric;

/* Run a statement in one copy for each reduction, so that its loops never test which it is. */
#define REDUCTION_CASE(kind, ...) case kind: { const Reduction reduction = kind; __VA_ARGS__; break; }
#define FOR_EACH_REDUCTION(which, ...)                 \
    switch (which) {                                   \
        REDUCTION_CASE(SUM_OF_SQUARES, __VA_ARGS__)    \
        REDUCTION_CASE(SUM_OF_ABSOLUTES, __VA_ARGS__)  \
        REDUCTION_CASE(SQUARES_WITH_GAPS, __VA_ARGS__) \
        REDUCTION_CASE(DOT_PRODUCT, __VA_ARGS__)       \
    }

/* A reduction part of the way along the columns. It starts as zeros. Most reductions keep no `count`. */
typedef struct {
    vd total, count;
} Partial;

INLINE int keeps_count(Reduction reduction) { return reduction == SQUARES_WITH_GAPS; }

INLINE Partial add_column(Reduction reduction, Partial so_far, vd a, vd b) {
    vd difference = a - b, square = difference * difference;
    switch (reduction) {
    case SUM_OF_SQUARES: so_far.total += square; break;
    case SUM_OF_ABSOLUTES: so_far.total += vd_abs(difference); break;
    case DOT_PRODUCT: so_far.total += a * b; break;
    case SQUARES_WITH_GAPS: /* a missing value makes the square NaN, which fails both comparisons */
        so_far.total += vd_max(square, vd_set(0));
        so_far.count = vd_if_less(vd_set(-1), square, so_far.count + 1, so_far.count);
    }
    return so_far;
}

INLINE vd reduced_from(Reduction reduction, Partial all, ptrdiff_t columns) {
    if (!keeps_count(reduction)) return all.total;
    vd scaled = all.total * (vd_set((double)columns) / all.count);
    return vd_if_less(vd_set(0), all.count, scaled, vd_set(INFINITY));
}

static inline double distance_of(double reduced, Metric metric) {
    switch (metric.finish) {
    case SQUARE_ROOT: return sqrt(reduced);
    case HALF: return reduced / 2;
    case AS_IT_IS: break;
    }
    return reduced;
}

/* The way back, to within rounding. */
static inline double reduced_of(double distance, Metric metric) {
    switch (metric.finish) {
    case SQUARE_ROOT: return distance * distance;
    case HALF: return distance * 2;
    case AS_IT_IS: break;
    }
    return distance;
}

INLINE vd vd_distance_of(vd reduced, Metric metric) {
    if (metric.finish == SQUARE_ROOT) return vd_sqrt(reduced);
    if (metric.finish == HALF) return reduced / 2;
    if (metric.finish != AS_IT_IS)
        for (int i = 0; i < DLANES; i++) LANE(reduced, i) = distance_of(LANE(reduced, i), metric);
    return reduced;
}

/* Above every reduced distance that finishes no greater than this one, whatever rounds or underflows. */
static inline double beyond_ties(double reduced) { return reduced * (1 + 0x1p-50) + 0x1p-1000; }

/* A little above every reduced distance whose distance is at most `radius`. */
static inline double loose_limit(double radius, Metric metric) {
    return beyond_ties(reduced_of(radius, metric));
}

/* The least reduced distance that is beyond `radius`, by bisection: positive doubles order as their bits. */
static inline double exact_limit(double radius, Metric metric) {
    union { double value; int64_t bits; } within = {0}, beyond = {INFINITY}, middle;
    while (beyond.bits - within.bits > 1) {
        middle.bits = within.bits + (beyond.bits - within.bits) / 2;
        if (distance_of(middle.value, metric) > radius) beyond = middle;
        else within = middle;
    }
    return beyond.value;
}

#if DLANES == 1 /* as it is in the Cython modules, where a "vector" is one number */
INLINE double reduce_rows(Reduction reduction, Rows a, ptrdiff_t i, Rows b, ptrdiff_t j) {
    Partial so_far = {0, 0};
    for (ptrdiff_t column = 0; column < a.columns; column++)
        so_far = add_column(reduction, so_far, value_at(&a, i, column), value_at(&b, j, column));
    return reduced_from(reduction, so_far, a.columns);
}

/* From row i of a to row j of b. The first branch is the second, less its tests for float32. */
INLINE double reduced_distance(Metric metric, const Rows *a, ptrdiff_t i, const Rows *b, ptrdiff_t j) {
    if (!a->is_float32 && !b->is_float32) {
        Rows x = {a->data, 0, a->columns, 0}, y = {b->data, 0, a->columns, 0};
        FOR_EACH_REDUCTION(metric.reduction, return reduce_rows(reduction, x, i, y, j))
    }
    return reduce_rows(metric.reduction, *a, i, *b, j);
}
#endif
