/* Each row's total distance to each cluster, added up a square block of distances at a time. */
#pragma once
#include "simd/dispatch.h"

/* A block has this many rows a side. Its rows are further apart, or they would share a few cache sets. */
#define SIDE 64
#define BLOCK_STRIDE (SIDE + 8)

/* Compensated sums of SIDE rows to one cluster: the ordinary running sum, and what its additions lost. */
typedef struct {
    double high[SIDE], low[SIDE];
} BlockSums;

/* Rows, sorted by their labels. A run is a stretch of one block on which every labelling is constant. */
typedef struct {
    ptrdiff_t labellings;
    const int32_t *slots; /* per row and labelling: its cluster, numbered through all the labellings */
    const char *ends_run;
    const double *copies; /* how many identical rows each one stands for */
} Runs;

typedef struct {
    /* Row i of the block holds the distances from row start + i to SIDE rows: add it to the sums of its slots. */
    void (*add)(const Runs *runs, ptrdiff_t start, ptrdiff_t stop, const double *block, BlockSums *sums);

    void (*transpose)(const double *block, double *mirrored);
} pair_sums_kernels;

DECLARE_KERNELS(pair_sums)
