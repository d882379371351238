/* The formulas of the metrics in contract/metrics.py, for one pair of rows or for a vector of pairs.
 *
 * A distance takes two steps. A *reduction* folds the columns, from left to right, into the *reduced
 * distance*, such as Σ (a − b)². A *finish*, such as the square root, then makes that the distance. A finish
 * never reverses an order, so searches compare reduced distances, and finish only those that they report.
 * No switch here has a default: the compiler refuses a new reduction or finish that lacks a case. */
#pragma once
#include "data/rows.h"
#include "simd/vector.h"

/* Those that allow a box bound come before DOT_PRODUCT, which is no distance: kernel k-means wants it. */
typedef enum {
    SUM_OF_SQUARES, SUM_OF_ABSOLUTES, LARGEST_ABSOLUTE, SUM_OF_POWERS, DOT_PRODUCT,
    SQUARES_WITH_GAPS, ABSOLUTES_WITH_GAPS, MISMATCHES, MISMATCHES_IN_UNION
} Reduction;
typedef enum { AS_IT_IS, SQUARE_ROOT, HALF, HALF_OR_ONE, ROOT, ARC } Finish;

typedef struct {
    Reduction reduction;
    Finish finish;
    double p; /* Minkowski's power */
} Metric;

/* Run a statement in one copy for each reduction, so that its loops never test which it is. */
#define REDUCTION_CASE(kind, ...) case kind: { const Reduction reduction = kind; __VA_ARGS__; break; }
#define FOR_EACH_REDUCTION(which, ...)                   \
    switch (which) {                                     \
        REDUCTION_CASE(SUM_OF_SQUARES, __VA_ARGS__)      \
        REDUCTION_CASE(SUM_OF_ABSOLUTES, __VA_ARGS__)    \
        REDUCTION_CASE(LARGEST_ABSOLUTE, __VA_ARGS__)    \
        REDUCTION_CASE(SUM_OF_POWERS, __VA_ARGS__)       \
        REDUCTION_CASE(DOT_PRODUCT, __VA_ARGS__)         \
        REDUCTION_CASE(SQUARES_WITH_GAPS, __VA_ARGS__)   \
        REDUCTION_CASE(ABSOLUTES_WITH_GAPS, __VA_ARGS__) \
        REDUCTION_CASE(MISMATCHES, __VA_ARGS__)          \
        REDUCTION_CASE(MISMATCHES_IN_UNION, __VA_ARGS__) \
    }

/* One copy, and not one at each call: for rare or long code, which would otherwise slow the build. */
#define OUTLINE static __attribute__((noinline, unused))

/* A reduction part of the way along the columns. It starts as zeros. Most reductions keep no `count`. */
typedef struct {
    vd total, count;
} Partial;

OUTLINE vd vd_power(vd base, double p) {
    vd product = base;
    if (p == (int)p)
        for (int times = (int)p; times > 1; times--) product *= base;
    else
        for (int i = 0; i < DLANES; i++) LANE(product, i) = pow(LANE(base, i), p);
    return product;
}

INLINE vd is_nonzero(vd value) { return vd_if_less(vd_set(0), vd_abs(value), vd_set(1), vd_set(0)); }

/* A missing value makes the term NaN, which fails both comparisons. */
INLINE Partial add_unless_missing(Partial so_far, vd term) {
    so_far.total += vd_max(term, vd_set(0));
    so_far.count = vd_if_less(vd_set(-1), term, so_far.count + 1, so_far.count);
    return so_far;
}

/* Of two values, vd_min and vd_max give the second if either is NaN. */
INLINE Partial add_column(Reduction reduction, double p, Partial so_far, vd a, vd b) {
    vd difference = a - b, square = difference * difference, absolute = vd_abs(difference);
    switch (reduction) {
    case SUM_OF_SQUARES: so_far.total += square; break;
    case SUM_OF_ABSOLUTES: so_far.total += absolute; break;
    case LARGEST_ABSOLUTE: so_far.total = vd_max(so_far.total, absolute); break;
    case SUM_OF_POWERS: so_far.total += vd_power(absolute, p); break;
    case DOT_PRODUCT: so_far.total += a * b; break;
    case SQUARES_WITH_GAPS: return add_unless_missing(so_far, square);
    case ABSOLUTES_WITH_GAPS: return add_unless_missing(so_far, vd_min(vd_set(1), absolute));
    case MISMATCHES: so_far.total += is_nonzero(difference); break;
    case MISMATCHES_IN_UNION:
        so_far.total += vd_abs(is_nonzero(a) - is_nonzero(b));
        so_far.count += vd_max(is_nonzero(a), is_nonzero(b));
    }
    return so_far;
}

INLINE vd reduced_from(Reduction reduction, Partial all, ptrdiff_t column_count) {
    vd zero = vd_set(0), far = vd_set(INFINITY), columns = vd_set((double)column_count);
    switch (reduction) {
    case SQUARES_WITH_GAPS: return vd_if_less(zero, all.count, all.total * (columns / all.count), far);
    case ABSOLUTES_WITH_GAPS: return vd_if_less(zero, all.count, all.total / all.count, far);
    case MISMATCHES: return all.total / columns;
    case MISMATCHES_IN_UNION: return vd_if_less(zero, all.count, all.total / all.count, zero);
    case SUM_OF_SQUARES: case SUM_OF_ABSOLUTES: case LARGEST_ABSOLUTE: case SUM_OF_POWERS: case DOT_PRODUCT:
        break;
    }
    return all.total;
}

static inline double distance_of(double reduced, Metric metric) {
    if (metric.finish == SQUARE_ROOT) return sqrt(reduced); /* the usual case, ahead of the table of jumps */
    switch (metric.finish) {
    case HALF: return reduced / 2;
    case HALF_OR_ONE: return isnan(reduced) ? 1 : reduced / 2;
    case ROOT: return pow(reduced, 1 / metric.p);
    case ARC: return reduced < INFINITY ? 2 * asin(MIN(sqrt(reduced) / 2, 1)) : reduced;
    case AS_IT_IS: case SQUARE_ROOT: break;
    }
    return reduced;
}

/* The way back, to within rounding. */
static inline double reduced_of(double distance, Metric metric) {
    switch (metric.finish) {
    case SQUARE_ROOT: return distance * distance;
    case HALF: case HALF_OR_ONE: return distance * 2;
    case ROOT: return pow(distance, metric.p);
    case ARC: return distance < 4 ? pow(2 * sin(MIN(distance, acos(-1)) / 2), 2) : INFINITY;
    case AS_IT_IS: break;
    }
    return distance;
}

OUTLINE vd finish_each_lane(vd reduced, Metric metric) {
    for (int i = 0; i < DLANES; i++) LANE(reduced, i) = distance_of(LANE(reduced, i), metric);
    return reduced;
}

INLINE vd vd_distance_of(vd reduced, Metric metric) {
    if (metric.finish == SQUARE_ROOT) return vd_sqrt(reduced);
    if (metric.finish == HALF) return reduced / 2;
    return metric.finish == AS_IT_IS ? reduced : finish_each_lane(reduced, metric);
}

/* Above every reduced distance that finishes no greater than this one, whatever rounds or underflows.
 * The margin is for a 100th root, whose exponent is itself rounded; a square root would need only 2⁻⁵⁰. */
static inline double beyond_ties(double reduced) { return reduced * (1 + 0x1p-42) + 0x1p-1000; }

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
INLINE double reduce_rows(Reduction reduction, double p, Rows a, ptrdiff_t i, Rows b, ptrdiff_t j) {
    Partial so_far = {0, 0};
    for (ptrdiff_t column = 0; column < a.columns; column++)
        so_far = add_column(reduction, p, so_far, value_at(&a, i, column), value_at(&b, j, column));
    return reduced_from(reduction, so_far, a.columns);
}

OUTLINE double reduce_any_rows(Metric metric, const Rows *a, ptrdiff_t i, const Rows *b, ptrdiff_t j) {
    if (metric.reduction == SUM_OF_SQUARES) return reduce_rows(SUM_OF_SQUARES, 2, *a, i, *b, j);
    if (metric.reduction == SUM_OF_ABSOLUTES) return reduce_rows(SUM_OF_ABSOLUTES, 1, *a, i, *b, j);
    return reduce_rows(metric.reduction, metric.p, *a, i, *b, j);
}

/* From row i of a to row j of b. Squares of float64 rows, the usual case, are inlined in the caller. */
INLINE double reduced_distance(Metric metric, const Rows *a, ptrdiff_t i, const Rows *b, ptrdiff_t j) {
    if (metric.reduction != SUM_OF_SQUARES || a->is_float32 || b->is_float32)
        return reduce_any_rows(metric, a, i, b, j);
    Rows x = {a->data, 0, a->columns, 0}, y = {b->data, 0, a->columns, 0};
    return reduce_rows(SUM_OF_SQUARES, 2, x, i, y, j);
}
#endif
