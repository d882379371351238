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
#include "target.h"

enum { AGE, SLACK, SHARE, BLOCK_HEADER, BLOCK = 32 };

typedef struct {
    const float *values;
    ptrdiff_t columns;
    float factor, addend;
    int32_t age;
} Probe;

typedef struct {
    /* The first of blocks start..stop with lanes that pass, marked in `bits`; or else `stop`. */
    ptrdiff_t (*clusters)(const Probe *probe, const float *blocks, ptrdiff_t start, ptrdiff_t stop,
                          unsigned *bits, float *estimates);

    /* The lanes of one block of boxes that pass. Both kernels leave that block's E in `estimates`. */
    unsigned (*boxes)(const Probe *probe, const float *block, float *estimates);

    /* The lanes whose estimates are still below the limit, once that has fallen. */
    unsigned (*within)(const Probe *probe, const float *block, const float *estimates);

    /* Set one lane of a block of boxes to the box round a whole block, of clusters or else of boxes. */
    void (*enclose)(const float *block, ptrdiff_t columns, int of_boxes, float *lane);

    /* Clear the bit of the marked lane with the least estimate, and return that lane. */
    int (*take_least)(unsigned *bits, const float *estimates);

    /* The first place with the least gaps[i] + penalties[i], or −1 if every sum is infinite. */
    ptrdiff_t (*first_least)(const double *gaps, const double *penalties, ptrdiff_t count);
} merging_kernels;

DECLARE_KERNELS(merging)
