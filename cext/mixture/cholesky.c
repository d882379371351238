/* The reference works out one dot product after another. Here each lane adds up one of a row of them, in
 * the same order, and a panel of rows takes together the terms that are known when it begins. */
#include "mixture/cholesky.h"

#include "mixture/tiling.h"

enum { PANEL = 4 }; /* rows of the factor that share one pass over the earlier rows */

/* out[i] = Σ factors[j][i] × values[j], in order for j below `stop`; `out` holds the terms before `first`.
 * Rows have `width` values and lie `stride` apart. With `is_lower`, values[j] is zero past its place j. */
typedef struct {
    const double *values, *factors;
    double *out;
    ptrdiff_t stride, first, stop, width;
    int is_lower;
} Combination;

INLINE void combine_chunks(Combination job, int rows, ptrdiff_t column, int chunks, int width) {
    Rows values = {job.values, job.stop, job.stride, 0}, out = {job.out, rows, job.stride, 0};
    vd sums[PANEL][WIDE] = {0};
    if (job.first)
        EACH(i, rows) EACH(v, chunks) sums[i][v] = load_chunk(out, i, column + v * DLANES, width);
    for (ptrdiff_t j = MAX(job.first, job.is_lower ? column : 0); j < job.stop; j++)
        EACH(i, rows) EACH(v, chunks)
            sums[i][v] += load_chunk(values, j, column + v * DLANES, width) * job.factors[j * job.stride + i];
    EACH(i, rows) EACH(v, chunks)
        vd_store_first(job.out + i * job.stride + column + v * DLANES, width, sums[i][v]);
}

INLINE void combine_rows(Combination job, int rows) {
    for (ptrdiff_t column = 0; column < job.width;) {
        ptrdiff_t left = job.width - column;
        if (left >= TILE_ROWS) combine_chunks(job, rows, column, WIDE, DLANES);
        else if (left >= DLANES) combine_chunks(job, rows, column, 1, DLANES);
        else combine_chunks(job, rows, column, 1, (int)left & (DLANES - 1));
        column += left >= TILE_ROWS ? TILE_ROWS : DLANES;
    }
}

static void combine_panel(Combination job) { combine_rows(job, PANEL); }
static void combine_row(Combination job) { combine_rows(job, 1); }

/* Step i finds column i of L, which is row i of `upper`, and then row i of L⁻¹. */
static int invert(const double *covariance, ptrdiff_t d, double *inverse, double *upper) {
    ptrdiff_t done = 0; /* the terms that the panel has added already */
    for (ptrdiff_t i = 0; i < d; i++) {
        double *sums = upper + i * d, *row = inverse + i * d;
        if (i % PANEL == 0) done = i + PANEL <= d ? i : 0; /* a short last panel goes a row at a time */
        if (i % PANEL == 0 && done) {
            combine_panel((Combination){upper + i, upper + i, sums + i, d, 0, i, d - i, 0});
            combine_panel((Combination){inverse, upper + i, row, d, 0, i, i, 1});
        }
        combine_row((Combination){upper + i, upper + i, sums + i, d, done, i, d - i, 0});
        combine_row((Combination){inverse, upper + i, row, d, done, i, i, 1});
        if (!(covariance[i * d + i] - sums[i] > 0)) return 0;
        double root = sums[i] = sqrt(covariance[i * d + i] - sums[i]);
        for (ptrdiff_t j = i + 1; j < d; j++) sums[j] = (covariance[j * d + i] - sums[j]) / root;
        for (ptrdiff_t j = 0; j <= i; j++)
            if (!isfinite(row[j] = ((i == j) - row[j]) / root)) return 0;
    }
    return 1;
}

DEFINE_KERNELS(cholesky) = {invert};
