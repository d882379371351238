/* Exact sums of the rows in each cluster, and their correctly rounded means.
 *
 * Every value is cut into limbs at fixed bits. A limb holds so few bits that adding up all the rows
 * cannot round, so sums can be added to, subtracted from and merged in any order. */
#pragma once
#include "data/sparse_rows.h"

typedef struct {
    ptrdiff_t columns, limbs;
    const double *rounders; /* adding and subtracting rounders[l] rounds a value to limb l's last place */
    const double *weights;  /* or NULL */
} LimbLayout;

/* Weights are scaled by this, so that no bit of weight × value underflows. It cancels in the mean. */
#define WEIGHT_SCALE 0x1p400

/* A cluster's sums hold, for each limb: one number per column, padding, the total weight, padding. */
static inline ptrdiff_t weight_column(const LimbLayout *of) { return round_up(of->columns, MOST_LANES / 2); }
static inline ptrdiff_t limb_size(const LimbLayout *layout) { return weight_column(layout) + MOST_LANES / 2; }
static inline ptrdiff_t cluster_size(const LimbLayout *layout) { return layout->limbs * limb_size(layout); }

typedef struct {
    /* Each listed row has gone from cluster old[i] (−1 for none) to labels[row]. Move those that differ,
     * mark their clusters as touched, and return their number. The two lists are overwritten. */
    ptrdiff_t (*move)(const LimbLayout *layout, const Rows *rows, int32_t *list, int32_t *old,
                      ptrdiff_t count, const int32_t *labels, double *sums, char *touched);

    /* Add a sparse row to one cluster's sums or, with a sign of −1, take it out. */
    void (*add_sparse)(const LimbLayout *layout, const SparseRows *rows, ptrdiff_t row, int sign,
                       double *sums);

    /* Add one cluster's sums to another's, and clear them. */
    void (*merge)(const LimbLayout *layout, double *into, double *from);

    /* The mean of a cluster that has weight. A column too close to a rounding boundary to call is NaN;
     * return whether there is any. */
    int (*mean)(const LimbLayout *layout, const double *sums, double *out);
} cluster_sums_kernels;

DECLARE_KERNELS(cluster_sums)
