/* Distances from sparse rows to a few dense targets, in time that follows the non-zeros.
 *
 * A distance is the exact sum of a term for each column, rounded once. The columns where the row is 0 need
 * no visit: start from the target's own total, and swap term(c) for term(x − c) at each non-zero.
 * docs/internals/sparse.md proves the two error bounds. */
#pragma once
#include "data/sparse_rows.h"
#include "exact/rounding.h"

typedef struct {
    ptrdiff_t count, width; /* the width is the count, padded to a multiple of MOST_LANES */
    int is_absolute;        /* a term is |x − c|, and not (x − c)² */
    const int32_t *slots;   /* where each column is stored; those of all zeros share a slot. NULL: in order */
    const double *values;   /* target j's value in a slot is at j·target_step + slot·slot_step */
    ptrdiff_t target_step, slot_step;

    Accumulator *totals; /* each target's Σ term(c), */
    double *high, *low;  /* and the same as a sum of two doubles. */

    double scale, unit; /* a power of two that brings every value within ±1, and 1 / scale² */
    float *codes;       /* the scaled values, [slot][code_step]; NULL if there is no screen */
    ptrdiff_t code_step;
    float *scaled_totals; /* the padding is huge, so it does not matter which codes the spare lanes read */
} Targets;

/* A row's cells, and those that it shares with a target. Callers give room for the longest row. */
typedef struct {
    ptrdiff_t count, shared;
    double *values, *shared_values;
    int32_t *slots; /* of the shared cells */
} Cells;

typedef struct {
    /* Fill in target j's totals from its values, which may leave out its zeros. */
    void (*add_up)(const Targets *, ptrdiff_t j, const double *values, ptrdiff_t count);

    /* Fill in the codes of some slots. */
    void (*encode)(const Targets *, ptrdiff_t start, ptrdiff_t stop);

    double (*to_one)(const SparseRows *, ptrdiff_t row, const Targets *, ptrdiff_t j);

    /* To every target. Their values must be stored [slot][width]. */
    void (*to_all)(const SparseRows *, ptrdiff_t row, const Targets *, Cells room, double *out);

    /* A lower and an upper bound on the squared distance to each target, in `unit`s; `width` of each. */
    void (*bounds)(const SparseRows *, ptrdiff_t row, const Targets *, Cells room, float *lower,
                   float *upper);

    /* Label some rows with their nearest targets; the lowest, if several tie. Return how many distances were
     * measured exactly. The scratch holds 4 × width floats. */
    ptrdiff_t (*nearest)(const SparseRows *, ptrdiff_t start, ptrdiff_t stop, const Targets *, Cells room,
                         float *scratch, int32_t *labels);
} sparse_kernels;

DECLARE_KERNELS(sparse)
