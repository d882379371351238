/* An index of points that move and leave. It only rules points out: its caller measures those that pass.
 *
 * A *block* holds BLOCK rounded points side by side, or BLOCK boxes round other blocks:
 *
 *     points:  birth | slack | weight | one value per column
 *     boxes:   the least birth | the greatest slack | the greatest weight | each column's low, then its high
 *
 * A lane *passes* a query if it was born earlier, and its estimate Σ (its value − the query's)² is below
 * factor·weight + slack + addend. A box passes whenever a point in it would. The slack covers the rounding:
 * docs/internals/hierarchies.md has the proof. Births are int32; the rest is all float32 or all float64. */
#pragma once
#include "data/rows.h"

enum { BLOCK = 32 }; /* one bit of an unsigned for each lane */

/* Point i is (row i − origin + offsets[i])·scale. `offsets` may be NULL. */
typedef struct {
    Rows rows;
    const double *offsets, *origin;
    double scale;
} Points;

typedef struct {
    void *values;
    ptrdiff_t columns;
    double factor, addend;
    int32_t birth;
} Query;

typedef struct {
    /* Round a point into a lane, with its slack. */
    void (*store)(const Points *points, ptrdiff_t row, void *block, int lane);
    void (*set_weight)(void *block, int lane, double weight);

    /* Copy a lane's values and birth to the query, and make its slack the addend. */
    void (*read)(const void *block, int lane, Query *query);

    /* Unmark blocks, from the lowest, until one has lanes that pass. Returns those, and sets its number. */
    unsigned (*scan)(const Query *query, const void *blocks, unsigned *marked, int *number, void *estimates);

    /* The lanes of one block of boxes that pass. Both scans leave that block's `estimates`. */
    unsigned (*scan_boxes)(const Query *query, const void *block, void *estimates);

    /* The lanes whose estimates are still below the limit, once that has fallen. */
    unsigned (*within)(const Query *query, const void *block, const void *estimates);

    /* Unmark the marked lane with about the least estimate, and return it. */
    int (*take_least)(unsigned *marked, const void *estimates);

    /* Set a lane of `boxes` to the box round a whole block, of points or else of boxes. */
    void (*enclose)(const void *block, ptrdiff_t columns, int of_boxes, void *boxes, int lane);

    /* Stretch a lane of `boxes` to hold one point. */
    void (*widen)(const void *block, int point, ptrdiff_t columns, void *boxes, int lane);
} index_float32_kernels, index_float64_kernels;

DECLARE_KERNELS(index_float32)
DECLARE_KERNELS(index_float64)
