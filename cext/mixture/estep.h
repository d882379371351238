/* The E-step of a Gaussian mixture over one block of rows, with the reference's very bits. */
#pragma once
#include "data/rows.h"

#define EM_BLOCK 256 /* BLOCK in contract/mixture.py */
/* A component's values for a block lie this far apart: off a power of two, which would crowd the cache. */
#define EM_STRIDE (EM_BLOCK + 8)
#define EM_PANEL 4 /* lines of a Cholesky factor that share one pass over the earlier lines */

typedef struct {
    ptrdiff_t count, columns;
    int has_matrices; /* whiteners are columns × columns, and only their lower triangles are read */
    const double *peaks, *means, *whiteners;
    const double *origin; /* unless NULL, one matrix serves all, and `means` are whitened from here */
    double farthest;
    double negligible; /* a log more than this below its row's highest may stand as any other that is */
    ptrdiff_t glance;  /* unless 0, this many columns make a guess at each row's likeliest component */
    const double *glance_peaks;
} Gaussians;

/* out[i] = Σ factors[j][i] × values[j], in order for j below `stop`; `out` holds the terms before `first`.
 * Lines have `width` values and lie `stride` apart. With `is_lower`, values[j] is zero past its place j. */
typedef struct {
    const double *values, *factors;
    double *out;
    ptrdiff_t stride, first, stop, width;
    int is_lower;
} Combination;

/* Doubles of scratch that any kernel here needs. */
static inline ptrdiff_t gaussians_scratch(ptrdiff_t columns, int has_matrices) {
    return (round_up(columns, 8) + 8) * (has_matrices ? 2 * EM_BLOCK + 2 : 32);
}

/* `table` has a line of EM_STRIDE doubles for each component, and a place in it for each row of the block.
 * The places past the block's last row, like those of `densities`, hold anything. */
typedef struct {
    /* Fill the table with log(weight × density). */
    void (*log_joints)(const Gaussians *, const Rows *, ptrdiff_t start, ptrdiff_t count, double *table,
                       double *scratch);

    /* Turn the table's logs into shares, and give each row's log density: −∞ if all of its logs are. */
    void (*posteriors)(double *table, ptrdiff_t k, ptrdiff_t count, double negligible, double *densities);

    /* Each row's highest log and the lowest component that has it. */
    void (*likeliest)(const double *table, ptrdiff_t k, ptrdiff_t count, double *tops, int32_t *labels);

    /* One component's weight, mean and scatter, end to end in `out`, from its line of the table. */
    void (*moments)(const Rows *, ptrdiff_t start, ptrdiff_t count, const double *shares, int has_matrices,
                    double *out, double *scratch);

    /* Work out one line of `out`, or a panel of them. */
    void (*combine)(Combination, int is_panel);
} estep_kernels;

DECLARE_KERNELS(estep)
