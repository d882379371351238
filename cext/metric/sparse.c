#include "metric/sparse.h"

#include "exact/two_sum.h"
#include "simd/load_rows.h"

INLINE double term(const Targets *to, double difference) {
    return to->is_absolute ? fabs(difference) : difference * difference;
}

INLINE ptrdiff_t slot(const Targets *to, ptrdiff_t column) { return to->slots ? to->slots[column] : column; }

INLINE double target_value(const Targets *to, ptrdiff_t j, ptrdiff_t column) {
    return to->values[j * to->target_step + slot(to, column) * to->slot_step];
}

INLINE vd terms(const Targets *to, vd differences) {
    return to->is_absolute ? vd_abs(differences) : differences * differences;
}

INLINE vd load_some(const double *values, ptrdiff_t i, ptrdiff_t count) {
    return i + DLANES <= count ? vd_load(values + i) : vd_load_first(values + i, (int)(count - i));
}

INLINE void add_lanes(Accumulator *total, vd v) {
    for (int lane = 0; lane < DLANES; lane++) accumulator_add(total, LANE(v, lane));
}

/* Each of three sums keeps what the one before it lost. They seldom lose anything in the end. */
static void add_up(const Targets *to, ptrdiff_t j, const double *values, ptrdiff_t count) {
    Accumulator total = empty_accumulator();
    vd first = {0}, second = {0}, third = {0};
    for (ptrdiff_t i = 0; i < count; i += DLANES) {
        vd lost = add_exactly(&first, terms(to, load_some(values, i, count)));
        lost = add_exactly(&third, add_exactly(&second, lost));
        if (vd_less(vd_set(0), vd_abs(lost))) add_lanes(&total, lost);
    }
    add_lanes(&total, first), add_lanes(&total, second), add_lanes(&total, third);
    to->totals[j] = total;
    to->high[j] = accumulator_round(total);
    to->scaled_totals[j] = (float)(to->high[j] / to->unit);
    accumulator_add(&total, -to->high[j]);
    to->low[j] = accumulator_round(total);
}

/* DLANES targets' values in as many slots, which are stored target by target, are turned around. */
INLINE void encode_square(const Targets *to, ptrdiff_t j, ptrdiff_t i) {
    vd square[DLANES];
    UNROLLED for (int lane = 0; lane < DLANES; lane++)
        square[lane] = vd_load(to->values + MIN(j + lane, to->count - 1) * to->target_step + i) * to->scale;
    vd_transpose(square);
    UNROLLED for (int lane = 0; lane < DLANES; lane++)
        vhalf_store(to->codes + (i + lane) * to->code_step + j, CONVERT(square[lane], vhalf));
}

static void encode(const Targets *shared, ptrdiff_t start, ptrdiff_t stop) {
    Targets to = *shared;
    if (to.slot_step == 1 && to.code_step % DLANES == 0)
        for (; start + DLANES <= stop; start += DLANES)
            for (ptrdiff_t j = 0; j < to.count; j += DLANES) encode_square(&to, j, start);
    for (ptrdiff_t i = start; i < stop; i++)
        for (ptrdiff_t j = 0; j < to.count; j++)
            to.codes[i * to.code_step + j] = to.values[j * to.target_step + i * to.slot_step] * to.scale;
}

enum { AHEAD = 256 }; /* cells; the processor does not foresee a stream that is read in bursts */

INLINE void prefetch_cell(const SparseRows *rows, ptrdiff_t cell) {
    cell = MIN(cell, rows->values.count);
    prefetch(rows->columns + cell);
    prefetch((const char *)rows->values.data + cell * (rows->values.is_float32 ? 4 : 8));
}

/* A row's values as doubles, with a list of those in a column that some target uses. */
INLINE Cells read_row(const SparseRows *rows, ptrdiff_t row, const Targets *to, Cells cells) {
    ptrdiff_t start = rows->starts[row], count = rows->starts[row + 1] - start;
    const int32_t *columns = rows->columns + start, *slots = to->slots;
    for (ptrdiff_t i = 0; i < count; i += 8) prefetch_cell(rows, start + i + AHEAD);
    if (rows->values.is_float32)
        for (ptrdiff_t i = 0; i < count; i++) cells.values[i] = cell_value(rows, start + i);
    else cells.values = (double *)rows->values.data + start;
    cells.count = count, cells.shared = 0;
    if (!slots) return (Cells){count, count, cells.values, cells.values, (int32_t *)columns};
    for (ptrdiff_t i = 0; i < count; i++) {
        int32_t found = slots[columns[i]];
        cells.shared_values[cells.shared] = cells.values[i], cells.slots[cells.shared] = found;
        cells.shared += found != 0;
    }
    return cells;
}

/* ---- Exact distances: in two doubles, and in an Accumulator if the last bit is in doubt. ---- */

static double exactly(const SparseRows *rows, ptrdiff_t row, const Targets *to, ptrdiff_t j) {
    Accumulator total = to->totals[j];
    for (ptrdiff_t cell = rows->starts[row]; cell < rows->starts[row + 1]; cell++) {
        double c = target_value(to, j, rows->columns[cell]);
        accumulator_add(&total, term(to, cell_value(rows, cell) - c));
        accumulator_add(&total, -term(to, c));
    }
    return accumulator_round(total);
}

/* Two compensated sums, of the terms that come in and of those that go out. */
typedef struct {
    vd in, out, low;
} Swaps;

/* Both sums start at a value above every term, so Dekker's short two-sum holds. They end within a factor of
 * two of each other, so their difference is exact. `totals` is the row's total plus the target's. */
INLINE Swaps no_swaps(vd totals) { return (Swaps){3 * totals, 3 * totals, vd_set(0)}; }

INLINE void swap_term(const Targets *to, vd x, vd c, Swaps *swaps) {
    swaps->low += add_smaller_exactly(&swaps->in, terms(to, x - c)) -
                  add_smaller_exactly(&swaps->out, terms(to, c));
}

/* About Σ term(x), over a row's cells. */
INLINE double row_total(const Targets *to, Rows cells) {
    vd total = {0};
    FOR_EACH_CHUNK(cells.columns, total += terms(to, load_chunk(cells, 0, column, width)))
    return vd_sum(total);
}

/* high + low, if all within the error of a sum over so many cells rounds alike; otherwise NaN. */
INLINE vd if_certain(vd high, vd low, vd total, ptrdiff_t cells) {
    double count = 4.0 * cells + 2 * MOST_LANES;
    vd error = (count * count * 0x1p-101) * (total + vd_abs(high));
    vd lowest = high + (low - error), highest = high + (low + error);
    return vd_if_less(lowest, highest, vd_set(NAN), lowest);
}

/* Make every lane of high + low the sum of all the lanes. */
INLINE void join_lanes(vd *high, vd *low) {
    vd highs = *high;
    *high = vd_set(0), *low = vd_set(vd_sum(*low));
    for (int lane = 0; lane < DLANES; lane++) *low += add_exactly(high, vd_set(LANE(highs, lane)));
}

/* Each lane takes every DLANES-th cell of the row. */
static double to_one(const SparseRows *rows, ptrdiff_t row, const Targets *to, ptrdiff_t j) {
    Rows cells = row_values(rows, row);
    const int32_t *columns = rows->columns + rows->starts[row];
    const double *target = to->values + j * to->target_step;
    vd total = vd_set(to->high[j]);
    Swaps swaps = no_swaps(total + row_total(to, cells));
    FOR_EACH_CHUNK(cells.columns, {
        vd c = {0};
        UNROLLED for (int lane = 0; lane < DLANES; lane++)
            if (lane < width) LANE(c, lane) = target[slot(to, columns[column + lane]) * to->slot_step];
        swap_term(to, load_chunk(cells, 0, column, width), c, &swaps);
    })
    vd high = swaps.in - swaps.out, low = swaps.low;
    join_lanes(&high, &low);
    low += add_exactly(&high, total) + to->low[j];
    vd sum = if_certain(high, low, total, cells.columns);
    return isnan(LANE(sum, 0)) ? exactly(rows, row, to, j) : LANE(sum, 0);
}

/* Each lane takes one target. The cells that no target shares count alike for all, and are added once. */
static void to_all(const SparseRows *rows, ptrdiff_t row, const Targets *to, Cells room, double *out) {
    Cells cells = read_row(rows, row, to, room);
    vd rest_high = {0}, rest_low = {0};
    for (ptrdiff_t i = 0; i < cells.count; i += DLANES)
        rest_low += add_exactly(&rest_high, terms(to, load_some(cells.values, i, cells.count)));
    double own_total = vd_sum(rest_high);
    for (ptrdiff_t i = 0; i < cells.shared; i += DLANES)
        rest_low += add_exactly(&rest_high, -terms(to, load_some(cells.shared_values, i, cells.shared)));
    join_lanes(&rest_high, &rest_low);
    for (ptrdiff_t j = 0; j < to->count; j += DLANES) {
        vd total = vd_load(to->high + j), high = rest_high;
        vd low = add_exactly(&high, total) + rest_low + vd_load(to->low + j);
        Swaps swaps = no_swaps(total + own_total);
        for (ptrdiff_t i = 0; i < cells.shared; i++) {
            vd c = vd_load(to->values + cells.slots[i] * to->width + j);
            swap_term(to, vd_set(cells.shared_values[i]), c, &swaps);
        }
        low += add_exactly(&high, swaps.in - swaps.out) + swaps.low;
        vd_store_first(out + j, to->count - j, if_certain(high, low, total, cells.count));
    }
    for (ptrdiff_t j = 0; j < to->count; j++)
        if (isnan(out[j])) out[j] = exactly(rows, row, to, j);
}

/* ---- The screen: |x|² + |c|² − 2 x·c, scaled, in float32. ---- */

INLINE void add_products(Cells cells, ptrdiff_t i, const Targets *to, ptrdiff_t j, int vectors, vf *sums) {
    vf x = vf_set((float)(cells.shared_values[i] * to->scale));
    const float *codes = to->codes + cells.slots[i] * to->code_step + j;
    UNROLLED for (int v = 0; v < vectors; v++) sums[v] = vf_madd(x, vf_load(codes + v * LANES), sums[v]);
}

enum { MOST_VECTORS = 4 };

/* Bounds for some vectors of targets, from j on. Two sums take turns, so neither waits for its last term. */
INLINE void bound_vectors(Cells cells, float square, const Targets *to, ptrdiff_t j, int vectors,
                          float *lower, float *upper) {
    vf even[MOST_VECTORS] = {0}, odd[MOST_VECTORS] = {0};
    for (ptrdiff_t i = 0; i + 1 < cells.shared; i += 2) {
        add_products(cells, i, to, j, vectors, even);
        add_products(cells, i + 1, to, j, vectors, odd);
    }
    if (cells.shared % 2) add_products(cells, cells.shared - 1, to, j, vectors, even);
    float relative = (cells.count + 8) * 0x1p-23f;
    UNROLLED for (int v = 0; v < vectors; v++, j += LANES) {
        vf squares = square + vf_load(to->scaled_totals + j), error = relative * squares + 0x1p-100f;
        vf estimate = squares - 2 * (even[v] + odd[v]);
        vf_store(lower + j, estimate - error), vf_store(upper + j, estimate + error);
    }
}

INLINE void bounds(const SparseRows *rows, ptrdiff_t row, const Targets *to, Cells room, float *lower,
                   float *upper) {
    Cells cells = read_row(rows, row, to, room);
    float square = (float)(row_total(to, (Rows){cells.values, 1, cells.count, 0}) * (to->scale * to->scale));
    for (ptrdiff_t j = 0; j < to->count; j += MOST_VECTORS * LANES) {
        ptrdiff_t left = to->count - j; /* with a constant number of vectors, the sums stay in registers */
        if (left <= LANES) bound_vectors(cells, square, to, j, 1, lower, upper);
        else if (left <= 2 * LANES) bound_vectors(cells, square, to, j, 2, lower, upper);
        else if (left <= 3 * LANES) bound_vectors(cells, square, to, j, 3, lower, upper);
        else bound_vectors(cells, square, to, j, MOST_VECTORS, lower, upper);
    }
}

/* A target whose lower bound is above another's upper bound cannot win. List the others. */
INLINE int contenders(const Targets *to, const float *lower, const float *upper, int32_t *list) {
    vf least = vf_load(upper);
    for (ptrdiff_t j = LANES; j < to->count; j += LANES) least = vf_min(least, vf_load(upper + j));
    vf limit = vf_set(vf_least(least));
    int count = 0;
    for (int32_t j = 0; j < to->count; j += LANES) {
        unsigned within = ~vf_less(limit, vf_load(lower + j)) & first_lanes(to->count - j);
        count += vi_append(list + count, vi_count_from(j), within);
    }
    return count;
}

static ptrdiff_t nearest(const SparseRows *rows, ptrdiff_t start, ptrdiff_t stop, const Targets *shared,
                         Cells room, float *scratch, int32_t *labels) {
    Targets to = *shared;
    float *lower = scratch, *upper = lower + to.width; /* zeros, if there is no screen */
    int32_t *list = (int32_t *)(upper + to.width);
    ptrdiff_t measured = 0;
    for (ptrdiff_t row = start; row < stop; row++) {
        if (to.codes) bounds(rows, row, &to, room, lower, upper);
        int count = contenders(&to, lower, upper, list);
        double least = INFINITY;
        labels[row] = list[0];
        for (int i = 0; count > 1 && i < count; i++, measured++) {
            double distance = to_one(rows, row, &to, list[i]);
            if (distance < least) least = distance, labels[row] = list[i];
        }
    }
    return measured;
}

DEFINE_KERNELS(sparse) = {add_up, encode, to_one, to_all, bounds, nearest};
