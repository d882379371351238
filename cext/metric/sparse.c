#include "metric/sparse.h"

#include "exact/two_sum.h"

INLINE double term(const Targets *to, double difference) {
    return to->is_absolute ? fabs(difference) : difference * difference;
}

INLINE ptrdiff_t slot(const Targets *to, ptrdiff_t column) { return to->slots ? to->slots[column] : column; }

INLINE double target_value(const Targets *to, ptrdiff_t j, ptrdiff_t column) {
    return to->values[j * to->target_step + slot(to, column) * to->slot_step];
}

static void add_up(const Targets *to, ptrdiff_t j, const int32_t *columns, ptrdiff_t count) {
    Accumulator total = empty_accumulator();
    for (ptrdiff_t i = 0; i < count; i++)
        accumulator_add(&total, term(to, target_value(to, j, columns ? columns[i] : i)));
    to->totals[j] = total;
    to->high[j] = accumulator_round(total);
    accumulator_add(&total, -to->high[j]);
    to->low[j] = accumulator_round(total);
}

static void encode(const Targets *shared, ptrdiff_t start, ptrdiff_t stop) {
    enum { TILE = 64 }; /* slots, whose codes stay in the cache while each target writes its own */
    Targets to = *shared;
    for (; start < stop; start += TILE)
        for (ptrdiff_t j = 0; j < to.count; j++)
            for (ptrdiff_t i = start; i < MIN(start + TILE, stop); i++)
                to.codes[i * to.width + j] = (float)(to.values[j * to.target_step + i * to.slot_step] * to.scale);
}

/* ---- Exact distances: in two doubles, and again in an Accumulator if those leave the last bit in doubt. ---- */

static double exactly(const SparseRows *rows, ptrdiff_t row, const Targets *to, ptrdiff_t j) {
    Accumulator total = to->totals[j];
    for (ptrdiff_t cell = rows->starts[row]; cell < rows->starts[row + 1]; cell++) {
        double c = target_value(to, j, rows->columns[cell]);
        accumulator_add(&total, term(to, cell_value(rows, cell) - c));
        accumulator_add(&total, -term(to, c));
    }
    return accumulator_round(total);
}

INLINE void swap_term(const Targets *to, vd x, vd c, vd *high, vd *low) {
    vd change = to->is_absolute ? vd_abs(x - c) : (x - c) * (x - c);
    vd lost = add_exactly(&change, to->is_absolute ? -vd_abs(c) : -(c * c));
    *low += lost + add_exactly(high, change);
}

/* high + low, if all within the error of a sum over so many cells rounds alike; otherwise NaN. */
INLINE vd if_certain(vd high, vd low, vd total, ptrdiff_t cells) {
    double terms = 2.0 * cells + 2 * MOST_LANES;
    vd error = (terms * terms * 0x1p-102) * (total + vd_abs(high));
    vd lowest = high + (low - error), highest = high + (low + error);
    return vd_if_less(lowest, highest, vd_set(NAN), lowest);
}

/* Each lane takes every DLANES-th cell of the row. */
static double to_one(const SparseRows *rows, ptrdiff_t row, const Targets *to, ptrdiff_t j) {
    ptrdiff_t start = rows->starts[row], stop = rows->starts[row + 1];
    vd highs = {0}, lows = {0};
    for (ptrdiff_t cell = start; cell < stop; cell += DLANES) {
        vd x = {0}, c = {0};
        UNROLLED for (int lane = 0; lane < DLANES; lane++)
            if (cell + lane < stop) {
                LANE(x, lane) = cell_value(rows, cell + lane);
                LANE(c, lane) = target_value(to, j, rows->columns[cell + lane]);
            }
        swap_term(to, x, c, &highs, &lows);
    }
    vd total = vd_set(to->high[j]), high = total, low = vd_set(to->low[j] + vd_sum(lows));
    for (int lane = 0; lane < DLANES; lane++) low += add_exactly(&high, vd_set(LANE(highs, lane)));
    vd sum = if_certain(high, low, total, stop - start);
    return isnan(LANE(sum, 0)) ? exactly(rows, row, to, j) : LANE(sum, 0);
}

/* Each lane takes one target. */
static void to_all(const SparseRows *rows, ptrdiff_t row, const Targets *to, double *out) {
    ptrdiff_t start = rows->starts[row], stop = rows->starts[row + 1];
    for (ptrdiff_t j = 0; j < to->count; j += DLANES) {
        vd total = vd_load(to->high + j), high = total, low = vd_load(to->low + j);
        for (ptrdiff_t cell = start; cell < stop; cell++) {
            vd c = vd_load(to->values + slot(to, rows->columns[cell]) * to->width + j);
            swap_term(to, vd_set(cell_value(rows, cell)), c, &high, &low);
        }
        vd_store_first(out + j, to->count - j, if_certain(high, low, total, stop - start));
    }
    for (ptrdiff_t j = 0; j < to->count; j++)
        if (isnan(out[j])) out[j] = exactly(rows, row, to, j);
}

/* ---- The screen: |x|² + |c|² − 2 x·c, with the products in float32. ---- */

INLINE void bound_some(const SparseRows *rows, ptrdiff_t row, const Targets *to, ptrdiff_t first, int vectors,
                       double *lower, double *upper) {
    enum { MOST_VECTORS = 4 };
    ptrdiff_t start = rows->starts[row], stop = rows->starts[row + 1];
    vf dots[MOST_VECTORS] = {0};
    double length = 0, scale = to->scale;
    for (ptrdiff_t cell = start; cell < stop; cell++) {
        double x = cell_value(rows, cell);
        const float *codes = to->codes + slot(to, rows->columns[cell]) * to->width + first;
        length += x * x;
        UNROLLED for (int v = 0; v < vectors; v++)
            dots[v] = vf_madd(vf_set((float)(x * scale)), vf_load(codes + v * LANES), dots[v]);
    }
    float products[MOST_VECTORS * LANES];
    UNROLLED for (int v = 0; v < vectors; v++) vf_store(products + v * LANES, dots[v]);
    double unit = 1 / (scale * scale), relative = (stop - start + 8) * 0x1p-23;
    for (ptrdiff_t j = 0; j < vectors * LANES; j += DLANES) {
        vd lengths = length + vd_load(to->high + first + j), error = relative * lengths + 0x1p-100 * unit;
        vd estimate = lengths - 2 * unit * vd_widen(products + j);
        vd_store(lower + first + j, estimate - error);
        vd_store(upper + first + j, estimate + error);
    }
}

static void bounds(const SparseRows *rows, ptrdiff_t row, const Targets *to, double *lower, double *upper) {
    for (ptrdiff_t first = 0; first < to->count; first += 4 * LANES) {
        ptrdiff_t vectors = (to->count - first + LANES - 1) / LANES;
        /* With a constant number of vectors, the compiler keeps the sums in registers. */
        if (vectors == 1) bound_some(rows, row, to, first, 1, lower, upper);
        else if (vectors == 2) bound_some(rows, row, to, first, 2, lower, upper);
        else if (vectors == 3) bound_some(rows, row, to, first, 3, lower, upper);
        else bound_some(rows, row, to, first, 4, lower, upper);
    }
}

DEFINE_KERNELS(sparse) = {add_up, encode, to_one, to_all, bounds};
