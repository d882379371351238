#include "metric/sparse.h"

#include "exact/two_sum.h"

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
    accumulator_add(&total, -to->high[j]);
    to->low[j] = accumulator_round(total);
}

static void encode(const Targets *shared, ptrdiff_t start, ptrdiff_t stop) {
    enum { TILE = 64 }; /* slots, whose codes stay in the cache while each target writes its own */
    Targets to = *shared;
    for (; start < stop; start += TILE)
        for (ptrdiff_t j = 0; j < to.count; j++)
            for (ptrdiff_t i = start; i < MIN(start + TILE, stop); i++)
                to.codes[i * to.width + j] = to.values[j * to.target_step + i * to.slot_step] * to.scale;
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

INLINE void swap_term(const Targets *to, vd x, vd c, vd *high, vd *low) {
    vd change = terms(to, x - c), lost = add_exactly(&change, -terms(to, c));
    *low += lost + add_exactly(high, change);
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
    ptrdiff_t start = rows->starts[row], stop = rows->starts[row + 1];
    vd high = {0}, low = {0}, total = vd_set(to->high[j]);
    for (ptrdiff_t cell = start; cell < stop; cell += DLANES) {
        vd x = {0}, c = {0};
        UNROLLED for (int lane = 0; lane < DLANES; lane++)
            if (cell + lane < stop) {
                LANE(x, lane) = cell_value(rows, cell + lane);
                LANE(c, lane) = target_value(to, j, rows->columns[cell + lane]);
            }
        swap_term(to, x, c, &high, &low);
    }
    join_lanes(&high, &low);
    low += add_exactly(&high, total) + to->low[j];
    vd sum = if_certain(high, low, total, stop - start);
    return isnan(LANE(sum, 0)) ? exactly(rows, row, to, j) : LANE(sum, 0);
}

/* Each lane takes one target. The cells that no target shares count alike for all, and are added once. */
static void to_all(const SparseRows *rows, ptrdiff_t row, const Targets *to, Cells room, double *out) {
    Cells cells = read_row(rows, row, to, room);
    vd rest_high = {0}, rest_low = {0};
    for (ptrdiff_t i = 0; i < cells.count; i += DLANES)
        rest_low += add_exactly(&rest_high, terms(to, load_some(cells.values, i, cells.count)));
    for (ptrdiff_t i = 0; i < cells.shared; i += DLANES)
        rest_low += add_exactly(&rest_high, -terms(to, load_some(cells.shared_values, i, cells.shared)));
    join_lanes(&rest_high, &rest_low);
    for (ptrdiff_t j = 0; j < to->count; j += DLANES) {
        vd total = vd_load(to->high + j), high = rest_high;
        vd low = add_exactly(&high, total) + rest_low + vd_load(to->low + j);
        for (ptrdiff_t i = 0; i < cells.shared; i++) {
            vd c = vd_load(to->values + cells.slots[i] * to->width + j);
            swap_term(to, vd_set(cells.shared_values[i]), c, &high, &low);
        }
        vd_store_first(out + j, to->count - j, if_certain(high, low, total, cells.count));
    }
    for (ptrdiff_t j = 0; j < to->count; j++)
        if (isnan(out[j])) out[j] = exactly(rows, row, to, j);
}

/* ---- The screen: |x|² + |c|² − 2 x·c, with the products in float32. ---- */

/* The row's products with the targets in two vectors of lanes, `apart` from each other. */
INLINE void dot_products(Cells cells, const Targets *to, const float *codes, ptrdiff_t apart, float *out) {
    vf first = {0}, second = {0};
    ptrdiff_t width = to->width;
    double scale = to->scale;
    for (ptrdiff_t i = 0; i < cells.shared; i++) {
        vf x = vf_set((float)(cells.shared_values[i] * scale));
        first = vf_madd(x, vf_load(codes + cells.slots[i] * width), first);
        second = vf_madd(x, vf_load(codes + cells.slots[i] * width + apart), second);
    }
    vf_store(out, first), vf_store(out + LANES, second);
}

INLINE void bounds(const SparseRows *rows, ptrdiff_t row, const Targets *to, Cells room, double *lower,
                   double *upper) {
    Cells cells = read_row(rows, row, to, room);
    vd squares = {0};
    for (ptrdiff_t i = 0; i < cells.count; i += DLANES)
        squares += terms(to, load_some(cells.values, i, cells.count));
    double length = vd_sum(squares), relative = (cells.count + 8) * 0x1p-23;
    for (ptrdiff_t first = 0; first < to->count; first += 2 * LANES) {
        float products[2 * LANES];
        dot_products(cells, to, to->codes + first, first + LANES < to->count ? LANES : 0, products);
        for (ptrdiff_t j = first; j < MIN(first + 2 * LANES, to->count); j += DLANES) {
            vd lengths = length + vd_load(to->high + j), error = relative * lengths + 0x1p-100 * to->unit;
            vd estimate = lengths - 2 * to->unit * vd_widen(products + j - first);
            vd_store(lower + j, estimate - error), vd_store(upper + j, estimate + error);
        }
    }
}

/* A target whose lower bound is above another's upper bound cannot win. List the others. */
INLINE int contenders(const Targets *to, const double *lower, const double *upper, int32_t *list) {
    vd least = vd_set(INFINITY);
    for (ptrdiff_t j = 0; j < to->count; j += DLANES) least = vd_min(least, vd_load(upper + j));
    vd limit = vd_set(vd_least(least));
    int count = 0;
    for (int32_t j = 0; j < to->count; j += DLANES) {
        unsigned within = ~vd_less(limit, vd_load(lower + j)) & first_lanes(MIN(DLANES, to->count - j));
        count += vi_append(list + count, vi_count_from(j), within);
    }
    return count;
}

static ptrdiff_t nearest(const SparseRows *rows, ptrdiff_t start, ptrdiff_t stop, const Targets *shared,
                         Cells room, double *scratch, int32_t *labels) {
    Targets to = *shared;
    double *lower = scratch, *upper = lower + to.width; /* zeros, if there is no screen */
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
