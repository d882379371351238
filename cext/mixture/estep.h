/* The E-step of a Gaussian mixture, and the sums that the M-step needs, over one block of rows. */
#pragma once
#include "data/rows.h"

#define EM_BLOCK 256 /* BLOCK in contract/mixture.py */
/* A component's values for a block lie this far apart: off a power of two, which would crowd the cache. */
#define EM_STRIDE (EM_BLOCK + 8)

typedef struct {
    ptrdiff_t count, columns;
    int has_matrices; /* factors are columns × columns, and only their lower triangles are read */
    const double *log_normalisers, *means, *factors;
    const double *origin; /* unless NULL, one matrix serves all, and `means` are whitened from here */
    double farthest;
} Gaussians;

/* Doubles of scratch that any kernel here needs. */
static inline ptrdiff_t gaussians_scratch(ptrdiff_t columns, int has_matrices) {
    return (round_up(columns, 8) + 8) * (has_matrices ? 2 * EM_BLOCK + 2 : 32);
}

/* `table` has a row of EM_STRIDE doubles for each component, and a place in it for each row of the block.
 * The places past the block's last row, like those of `densities`, hold anything. */
typedef struct {
    /* Fill the table with log(weight × density). */
    void (*log_joints)(const Gaussians *, const Rows *, ptrdiff_t start, ptrdiff_t count, double *table,
                       double *scratch);

    /* Turn the table's logs into responsibilities, and give each row's log density: −∞ if all of its logs are. */
    void (*posteriors)(double *table, ptrdiff_t k, ptrdiff_t count, double negligible, double *densities);

    /* Each row's highest log and the lowest component that has it. */
    void (*likeliest)(const double *table, ptrdiff_t k, ptrdiff_t count, double *tops, int32_t *labels);

    /* One component's weight, mean and scatter, end to end in `out`, from its row of the table. */
    void (*moments)(const Rows *, ptrdiff_t start, ptrdiff_t count, const double *r, int has_matrices,
                    double *out, double *scratch);
} estep_kernels;

DECLARE_KERNELS(estep)
