/* Each lane carries one row's sum. docs/internals/compensated-sums.md bounds the error. */
#include "silhouette/pair_sums.h"

#include "exact/two_sum.h"

enum { VECTORS = 4 }; /* enough independent sums to hide the latency of an addition */
#define FOR_VECTORS(v) UNROLLED for (int v = 0; v < VECTORS; v++)

/* Add up the run that starts at `row`, and return its last row. */
INLINE ptrdiff_t sum_run(const Runs *runs, ptrdiff_t row, const double *distances, vd *high, vd *low) {
    FOR_VECTORS(v) high[v] = vd_load(distances + v * DLANES), low[v] = vd_set(0);
    if (runs->copies[row] != 1) FOR_VECTORS(v) {
        vd copies = vd_set(runs->copies[row]), product = high[v] * copies;
        low[v] = vd_fma(high[v], copies, -product), high[v] = product;
    }
    while (!runs->ends_run[row]) {
        row++, distances += BLOCK_STRIDE;
        vd copies = vd_set(runs->copies[row]);
        if (runs->copies[row] == 1)
            FOR_VECTORS(v) low[v] += add_positive_exactly(high + v, vd_load(distances + v * DLANES));
        else FOR_VECTORS(v) {
            vd distance = vd_load(distances + v * DLANES), product = distance * copies;
            low[v] += vd_fma(distance, copies, -product);
            low[v] += add_positive_exactly(high + v, product);
        }
    }
    return row;
}

static void add(const Runs *given, ptrdiff_t start, ptrdiff_t stop, const double *block, BlockSums *sums) {
    const Runs runs = *given;
    for (int lane = 0; lane < SIDE; lane += VECTORS * DLANES)
        for (ptrdiff_t row = start; row < stop; row++) {
            vd run_high[VECTORS], run_low[VECTORS];
            row = sum_run(&runs, row, block + (row - start) * BLOCK_STRIDE + lane, run_high, run_low);
            for (ptrdiff_t labelling = 0; labelling < runs.labellings; labelling++) {
                BlockSums *to = sums + runs.slots[row * runs.labellings + labelling];
                FOR_VECTORS(v) {
                    int place = lane + v * DLANES;
                    vd high = vd_load(to->high + place), low = vd_load(to->low + place) + run_low[v];
                    low += add_positive_exactly(&high, run_high[v]);
                    vd_store(to->high + place, high), vd_store(to->low + place, low);
                }
            }
        }
}

static void transpose(const double *block, double *mirrored) {
    for (int i = 0; i < SIDE; i += DLANES)
        for (int j = 0; j < SIDE; j += DLANES) {
            vd part[DLANES];
            UNROLLED for (int v = 0; v < DLANES; v++) part[v] = vd_load(block + (i + v) * BLOCK_STRIDE + j);
            vd_transpose(part);
            UNROLLED for (int v = 0; v < DLANES; v++) vd_store(mirrored + (j + v) * BLOCK_STRIDE + i, part[v]);
        }
}

DEFINE_KERNELS(pair_sums) = {add, transpose};
