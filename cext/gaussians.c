/* A lane holds one row while distances are added over columns, and one column while moments are added over
 * rows. So every sum runs in the reference's order, with a separate multiply and add. */
#include "gaussians.h"

#include "loading.h"

/* Loops keep WIDE × DEEP vectors of sums in registers. AVX-512 has twice the registers of the rest. */
enum { WIDE = DLANES == 8 ? 4 : 2, DEEP = 4, TILE_ROWS = WIDE * DLANES, BAND = 2 * WIDE };

#define EACH(i, count) UNROLLED for (int i = 0; i < (count); i++)

/* ---- Distances. tile[column][row] holds TILE_ROWS rows side by side. ---- */

INLINE void fill_tile(Rows rows, ptrdiff_t first, ptrdiff_t last, double *tile) {
    for (int v = 0; v < WIDE; v++)
        FOR_EACH_CHUNK(rows.columns, {
            vd values[DLANES];
            EACH(i, DLANES) values[i] = load_chunk(rows, MIN(first + v * DLANES + i, last), column, width);
            vd_transpose(values);
            EACH(i, DLANES) vd_store(tile + (column + i) * TILE_ROWS + v * DLANES, values[i]);
        })
}

INLINE void store_logs(const Gaussians *model, ptrdiff_t component, const vd *distances, double *table) {
    EACH(v, WIDE) {
        vd distance = vd_if_less(distances[v], vd_set(model->farthest), distances[v], vd_set(INFINITY));
        vd_store(table + component * EM_STRIDE + v * DLANES, model->peaks[component] - distance / 2);
    }
}

INLINE void diagonal_logs(const Gaussians *model, ptrdiff_t first, int count, const double *tile,
                          double *table) {
    ptrdiff_t d = model->columns;
    const double *means = model->means + first * d, *whiteners = model->whiteners + first * d;
    vd totals[DEEP][WIDE] = {0};
    for (ptrdiff_t j = 0; j < d; j++)
        EACH(c, count) EACH(v, WIDE) {
            vd step = (vd_load(tile + j * TILE_ROWS + v * DLANES) - means[c * d + j]) * whiteners[c * d + j];
            totals[c][v] += step * step;
        }
    EACH(c, count) store_logs(model, first + c, totals[c], table);
}

/* Add the squares of `count` steps, from the whitener's line `first` on. */
INLINE void add_steps(const double *whitener, ptrdiff_t d, ptrdiff_t first, int count, const double *mean,
                      const double *tile, double *deviations, vd *totals) {
    const double *lines = whitener + first * d;
    vd steps[DEEP][WIDE] = {0};
    for (ptrdiff_t j = 0; j < first; j++)
        EACH(i, count) EACH(v, WIDE)
            steps[i][v] += vd_load(deviations + j * TILE_ROWS + v * DLANES) * lines[i * d + j];
    EACH(j, count) EACH(v, WIDE) {
        ptrdiff_t place = (first + j) * TILE_ROWS + v * DLANES;
        vd deviation = vd_load(tile + place) - mean[first + j];
        vd_store(deviations + place, deviation);
        EACH(i, count) if (i >= j) steps[i][v] += deviation * lines[i * d + first + j];
        totals[v] += steps[j][v] * steps[j][v];
    }
}

INLINE void matrix_logs(const Gaussians *model, ptrdiff_t component, const double *tile, double *deviations,
                        double *table) {
    ptrdiff_t d = model->columns, first = 0;
    const double *whitener = model->whiteners + component * d * d, *mean = model->means + component * d;
    vd totals[WIDE] = {0};
    for (; first + DEEP <= d; first += DEEP) add_steps(whitener, d, first, DEEP, mean, tile, deviations, totals);
    EACH(rest, DEEP) if (rest && d - first == rest)
        add_steps(whitener, d, first, rest, mean, tile, deviations, totals);
    store_logs(model, component, totals, table);
}

static void log_joints(const Gaussians *model, const Rows *all, ptrdiff_t start, ptrdiff_t count,
                       double *table, double *tile) {
    Rows rows = *all;
    double *deviations = tile + round_up(rows.columns, DLANES) * TILE_ROWS;
    for (ptrdiff_t done = 0; done < count; done += TILE_ROWS) {
        FOR_EITHER_TYPE(rows, fill_tile(rows, start + done, start + count - 1, tile))
        ptrdiff_t c = 0;
        if (model->has_matrices)
            for (; c < model->count; c++) matrix_logs(model, c, tile, deviations, table + done);
        for (; c + 2 <= model->count; c += 2) diagonal_logs(model, c, 2, tile, table + done);
        if (c < model->count) diagonal_logs(model, c, 1, tile, table + done);
    }
}

/* ---- Shares. ---- */

/* List the places in a line whose values lie strictly between two limits. */
INLINE int list_between(const double *line, ptrdiff_t count, double low, double high, int32_t *list) {
    int listed = 0;
    for (int row = 0; row < count; row += LANES) {
        unsigned bits = 0;
        EACH(half, LANES / DLANES) {
            vd values = vd_load(line + row + half * DLANES);
            bits |= (vd_less(vd_set(low), values) & vd_less(values, vd_set(high))) << half * DLANES;
        }
        listed += vi_append(list + listed, vi_count_from(row), bits & first_lanes(count - row));
    }
    return listed;
}

static void likeliest(const double *table, ptrdiff_t k, ptrdiff_t count, double *tops, int32_t *labels) {
    for (ptrdiff_t row = 0; row < count; row += DLANES) {
        vd top = vd_load(table + row), label = vd_set(0);
        for (ptrdiff_t c = 1; c < k; c++) {
            vd value = vd_load(table + c * EM_STRIDE + row);
            if (labels) label = vd_if_less(top, value, vd_set((double)c), label);
            top = vd_max(top, value);
        }
        vd_store(tops + row, top);
        if (labels) EACH(i, DLANES) labels[row + i] = (int32_t)LANE(label, i);
    }
}

/* exp and log are the C library's, as Python's are. They are not called for exp(0) = 1 or log(1) = 0. */
static void posteriors(double *table, ptrdiff_t k, ptrdiff_t count, double negligible, double *densities) {
    double totals[EM_BLOCK] = {0}, gaps[EM_BLOCK] = {0};
    int32_t list[EM_BLOCK + MOST_LANES];
    const vd zero = vd_set(0), one = vd_set(1);
    double lowest = -MIN(negligible, 746); /* exp is exactly 0 from here down */
    likeliest(table, k, count, densities, NULL);
    for (double *line = table; line < table + k * EM_STRIDE; line += EM_STRIDE) {
        for (ptrdiff_t row = 0; row < count; row += DLANES) {
            vd gap = vd_load(line + row) - vd_load(densities + row);
            vd_store(gaps + row, gap);
            vd_store(line + row, vd_if_less(gap, zero, zero, one));
        }
        int listed = list_between(gaps, count, lowest, 0, list);
        for (int i = 0; i < listed; i++) line[list[i]] = exp(gaps[list[i]]);
        for (ptrdiff_t row = 0; row < count; row += DLANES)
            vd_store(totals + row, vd_load(totals + row) + vd_load(line + row));
    }
    for (double *line = table; line < table + k * EM_STRIDE; line += EM_STRIDE)
        for (ptrdiff_t row = 0; row < count; row += DLANES)
            vd_store(line + row, vd_load(line + row) / vd_load(totals + row));
    int listed = list_between(totals, count, 1, INFINITY, list);
    for (int i = 0; i < listed; i++) densities[list[i]] += log(totals[list[i]]);
}

/* ---- Moments. A row with no share would add only zeros, so just the members are visited. ---- */

typedef struct {
    const int32_t *list;
    const double *shares;
    int count, pivot;
    double weight;
} Members;

INLINE void diagonal_chunks(Rows rows, Members members, ptrdiff_t column, int chunks, int width, double *out) {
    vd pivot[WIDE], sums[WIDE] = {0}, products[WIDE] = {0};
    EACH(v, chunks) pivot[v] = load_chunk(rows, members.pivot, column + v * DLANES, width);
    for (int m = 0; m < members.count; m++) {
        ptrdiff_t row = members.list[m];
        EACH(v, chunks) {
            vd deviation = load_chunk(rows, row, column + v * DLANES, width) - pivot[v];
            vd weighted = deviation * members.shares[row];
            sums[v] += weighted;
            products[v] += weighted * deviation;
        }
    }
    EACH(v, chunks) {
        vd shift = sums[v] / members.weight;
        vd_store_first(out + column + v * DLANES, width, pivot[v] + shift);
        vd_store_first(out + rows.columns + column + v * DLANES, width, products[v] - sums[v] * shift);
    }
}

INLINE void diagonal_moments(Rows rows, Members members, double *out) {
    ptrdiff_t d = rows.columns, column = 0;
    for (; column + TILE_ROWS <= d; column += TILE_ROWS) diagonal_chunks(rows, members, column, WIDE, DLANES, out);
    for (; column + DLANES <= d; column += DLANES) diagonal_chunks(rows, members, column, 1, DLANES, out);
    if (column < d) diagonal_chunks(rows, members, column, 1, (int)(d - column) & (DLANES - 1), out);
}

typedef struct {
    double *sums, *shifts, *deviations, *weighted; /* the last two have a line for each member */
    ptrdiff_t stride;
} Workings;

/* The scatter's lines from `first`, `lines` of them, in `chunks` vectors of columns from `column`. */
INLINE void scatter_patch(Workings work, int count, ptrdiff_t d, ptrdiff_t first, int lines, ptrdiff_t column,
                          int chunks, double *scatter) {
    vd products[BAND][2] = {0};
    for (ptrdiff_t at = 0; at < count * work.stride; at += work.stride)
        EACH(i, lines) EACH(v, chunks)
            products[i][v] += vd_load(work.deviations + at + column + v * DLANES) * work.weighted[at + first + i];
    EACH(i, lines) EACH(v, chunks) {
        ptrdiff_t line = first + i, from = column + v * DLANES;
        if (line >= d || from > line) continue;
        vd value = products[i][v] - vd_load(work.shifts + from) * work.sums[line];
        vd_store_first(scatter + line * (line + 1) / 2 + from, line + 1 - from, value);
    }
}

INLINE void scatter_band(Workings work, int count, ptrdiff_t d, ptrdiff_t first, int lines, double *scatter) {
    ptrdiff_t stop = MIN(first + lines, d), column = 0;
    for (; column + DLANES < stop; column += 2 * DLANES)
        scatter_patch(work, count, d, first, lines, column, 2, scatter);
    if (column < stop) scatter_patch(work, count, d, first, lines, column, 1, scatter);
}

INLINE void deviate(Rows rows, Members members, Workings work, double *mean) {
    FOR_EACH_CHUNK(rows.columns, {
        vd pivot = load_chunk(rows, members.pivot, column, width), sum = vd_set(0);
        for (int m = 0; m < members.count; m++) {
            vd deviation = load_chunk(rows, members.list[m], column, width) - pivot;
            vd weighted = deviation * members.shares[members.list[m]];
            vd_store(work.deviations + m * work.stride + column, deviation);
            vd_store(work.weighted + m * work.stride + column, weighted);
            sum += weighted;
        }
        vd_store(work.sums + column, sum);
        vd_store(work.shifts + column, sum / members.weight);
        vd_store_first(mean + column, width, pivot + sum / members.weight);
    })
}

static void moments(const Rows *all, ptrdiff_t start, ptrdiff_t count, const double *shares, int has_matrices,
                    double *out, double *scratch) {
    Rows rows = *all;
    rows.data = row_start(rows, start);
    ptrdiff_t d = rows.columns, stride = round_up(d, 8) | 8;
    int32_t list[EM_BLOCK + MOST_LANES];
    Members members = {list, shares, list_between(shares, count, 0, INFINITY, list), 0, 0};
    double heaviest = 0;
    for (int m = 0; m < members.count; m++) {
        members.weight += shares[list[m]];
        if (shares[list[m]] > heaviest) heaviest = shares[list[m]], members.pivot = list[m];
    }
    out[0] = members.weight;
    if (!members.count) {
        memset(out + 1, 0, (d + (has_matrices ? d * (d + 1) / 2 : d)) * sizeof(double));
    } else if (!has_matrices) {
        FOR_EITHER_TYPE(rows, diagonal_moments(rows, members, out + 1))
    } else {
        Workings work = {scratch, scratch + stride, scratch + 2 * stride, scratch + (2 + EM_BLOCK) * stride, stride};
        FOR_EITHER_TYPE(rows, deviate(rows, members, work, out + 1))
        for (ptrdiff_t first = 0; first < d; first += BAND)
            if (d - first > BAND / 2) scatter_band(work, members.count, d, first, BAND, out + 1 + d);
            else scatter_band(work, members.count, d, first, BAND / 2, out + 1 + d);
    }
}

static void add_multiple(double *restrict sums, const double *restrict values, double factor, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++) sums[i] += factor * values[i];
}

DEFINE_KERNELS(gaussians) = {log_joints, posteriors, likeliest, moments, add_multiple};
