/* The scans of hierarchical clustering: which clusters may be near this one?
 *
 * A *block* describes BLOCK clusters, or BLOCK boxes round other blocks, as a run of words of BLOCK floats:
 *
 *     clusters:  AGE | SLACK | SHARE | one word per column
 *     boxes:     the least AGE | the greatest SLACK | the greatest SHARE | each column's lows, then its highs
 *
 * A lane *passes* a probe if it is older, and its estimate E = Σ (its value − the probe's)² is below
 * factor·SHARE + SLACK + addend. A box passes whenever a cluster in it would. docs/hierarchies.md proves
 * that a cluster which does not pass is too far away to matter. */
#pragma once
#include "graph/edge.h"
#include "simd/dispatch.h"

enum { AGE, SLACK, SHARE, BLOCK_HEADER, BLOCK = 32 };

/* Marks for blocks start..stop, of the BLOCK blocks from `first`. */
static inline unsigned marks_for(ptrdiff_t first, ptrdiff_t start, ptrdiff_t stop) {
    unsigned before_stop = stop < first + BLOCK ? ~(~0u << (stop - first)) : ~0u;
    return start > first ? before_stop & ~0u << (start - first) : before_stop;
}

typedef struct {
    const float *values;
    ptrdiff_t columns;
    float factor, addend;
    int32_t age;
} Probe;

/* Clusters side by side in float64, in lines `stride` apart: the header, then for each column the lowest
 * rows' values and the offsets. Spare places have an infinite age. */
enum { AGES, SIZES, ROWS, LINEUP_HEADER };

typedef struct {
    double *values;
    ptrdiff_t stride, columns;
    int is_ward;
} Lineup;

typedef struct {
    /* Unmark blocks, from the lowest, until one has lanes that pass. Returns those, and sets its number. */
    unsigned (*clusters)(const Probe *probe, const float *blocks, unsigned *marked, int *number,
                         float *estimates);

    /* The lanes of one block of boxes that pass. Both kernels leave that block's E in `estimates`. */
    unsigned (*boxes)(const Probe *probe, const float *block, float *estimates);

    /* The lanes whose estimates are still below the limit, once that has fallen. */
    unsigned (*within)(const Probe *probe, const float *block, const float *estimates);

    /* Set one lane of a block of boxes to the box round a whole block, of clusters or else of boxes. */
    void (*enclose)(const float *block, ptrdiff_t columns, int of_boxes, float *lane);

    /* Clear the bit of the marked lane with the least estimate, and return that lane. */
    int (*take_least)(unsigned *bits, const float *estimates);

    /* A cluster's first pair with an older one of the first `count`. Each lane works out one exact gap. */
    Pair (*nearest_centre)(const Lineup *lineup, ptrdiff_t place, ptrdiff_t count);
} centroid_scan_kernels;

DECLARE_KERNELS(centroid_scan)
