/* A lane holds one row while distances are added over columns. So every sum runs in the reference's order,
 * with a separate multiply and add. */
#include "mixture/estep.h"

#include "mixture/moments.h"
#include "mixture/tiling.h"

/* ---- Distances. tile[column][row] holds TILE_ROWS rows side by side. ---- */

INLINE void fill_tile(Rows rows, const int32_t *list, ptrdiff_t columns, double *tile) {
    for (int v = 0; v < WIDE; v++)
        FOR_EACH_CHUNK(columns, {
            vd values[DLANES];
            EACH(i, DLANES) values[i] = load_chunk(rows, list[v * DLANES + i], column, width);
            vd_transpose(values);
            EACH(i, DLANES) vd_store(tile + (column + i) * TILE_ROWS + v * DLANES, values[i]);
        })
}

/* The first `columns` of the next rows in a list of which `count` remain. Returns the rows taken. */
static const int32_t *load_tile(Rows rows, const int32_t *list, ptrdiff_t count, ptrdiff_t columns,
                                int32_t *spare, double *tile) {
    list = next_rows(list, count, TILE_ROWS, spare);
    FOR_EITHER_TYPE(rows, fill_tile(rows, list, columns, tile))
    return list;
}

INLINE vd log_joint(const Gaussians *model, ptrdiff_t component, vd distance) {
    distance = vd_if_less(distance, vd_set(model->farthest), distance, vd_set(INFINITY));
    return model->peaks[component] - distance / 2;
}

INLINE void store_logs(const Gaussians *model, ptrdiff_t component, const vd *distances, double *table) {
    EACH(v, WIDE)
        vd_store(table + component * EM_STRIDE + v * DLANES, log_joint(model, component, distances[v]));
}

INLINE void diagonal_logs(const Gaussians *model, int is_white, ptrdiff_t first, int count,
                          const double *tile, double *table) {
    ptrdiff_t d = model->columns;
    const double *means = model->means + first * d, *whiteners = model->whiteners + first * d;
    vd totals[DEEP][WIDE] = {0};
    for (ptrdiff_t j = 0; j < d; j++)
        EACH(c, count) EACH(v, WIDE) {
            vd step = vd_load(tile + j * TILE_ROWS + v * DLANES) - means[c * d + j];
            if (!is_white) step *= whiteners[c * d + j];
            totals[c][v] += step * step;
        }
    EACH(c, count) store_logs(model, first + c, totals[c], table);
}

INLINE void all_diagonal_logs(const Gaussians *model, int is_white, const double *tile, double *table) {
    ptrdiff_t c = 0;
    for (; c + 2 <= model->count; c += 2) diagonal_logs(model, is_white, c, 2, tile, table);
    if (c < model->count) diagonal_logs(model, is_white, c, 1, tile, table);
}

/* Take `count` steps, from the whitener's line `first` on. Add their squares to `totals` or, if that is NULL,
 * put them in the tile in place of the values. */
INLINE void take_steps(const double *whitener, ptrdiff_t d, ptrdiff_t first, int count, const double *mean,
                       double *tile, double *deviations, vd *totals) {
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
        if (totals) totals[v] += steps[j][v] * steps[j][v];
        else vd_store(tile + place, steps[j][v]);
    }
}

/* The steps from `first` to `stop`; those before have been taken. */
INLINE void whiten(const Gaussians *model, ptrdiff_t component, ptrdiff_t first, ptrdiff_t stop, double *tile,
                   vd *totals) {
    ptrdiff_t d = model->columns;
    const double *whitener = model->whiteners + component * d * d;
    const double *mean = totals ? model->means + component * d : model->origin;
    double *deviations = tile + round_up(d, DLANES) * TILE_ROWS;
    for (; first + DEEP <= stop; first += DEEP)
        take_steps(whitener, d, first, DEEP, mean, tile, deviations, totals);
    EACH(rest, DEEP) if (rest && stop - first == rest)
        take_steps(whitener, d, first, rest, mean, tile, deviations, totals);
}

/* Every log of every row; `list` counts from 0. With matrices, `columns` may be just the first few. */
static void all_logs(const Gaussians *model, Rows rows, const int32_t *list, ptrdiff_t columns, double *table,
                     double *tile) {
    int32_t spare[TILE_ROWS];
    for (ptrdiff_t done = 0; done < rows.count; done += TILE_ROWS) {
        load_tile(rows, list + done, rows.count - done, columns, spare, tile);
        if (model->origin) {
            whiten(model, 0, 0, columns, tile, NULL);
            all_diagonal_logs(model, 1, tile, table + done);
        } else if (model->has_matrices) {
            for (ptrdiff_t c = 0; c < model->count; c++) {
                vd totals[WIDE] = {0};
                whiten(model, c, 0, columns, tile, totals);
                store_logs(model, c, totals, table + done);
            }
        } else {
            all_diagonal_logs(model, 0, tile, table + done);
        }
    }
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

/* ---- Giving up early. A sum of squares only grows, so a log that is already negligible stays so. ---- */

enum { STAGE = 2 * DEEP }; /* steps between two looks at the sums */

/* One component's logs for the tile's rows, which are `list`. `tops` are their highest logs so far. */
static void logs_until_negligible(const Gaussians *model, ptrdiff_t component, const int32_t *list,
                                  double *tile, vd *tops, double *table) {
    vd totals[WIDE] = {0}, logs[WIDE] = {0};
    unsigned out = 0;
    for (ptrdiff_t first = 0; first < model->columns && out != first_lanes(DLANES); first += STAGE) {
        whiten(model, component, first, MIN(first + STAGE, model->columns), tile, totals);
        out = first_lanes(DLANES);
        EACH(v, WIDE) {
            logs[v] = log_joint(model, component, totals[v]);
            out &= vd_less(logs[v] - tops[v], vd_set(-model->negligible));
        }
    }
    EACH(v, WIDE) {
        tops[v] = vd_max(tops[v], logs[v]);
        EACH(i, DLANES) table[component * EM_STRIDE + list[v * DLANES + i]] = LANE(logs[v], i);
    }
}

/* Guess each row's likeliest component from the first columns, and sort `list` by the guesses. */
static void guess(const Gaussians *model, Rows rows, int32_t *list, int32_t *guesses, double *table,
                  double *tile) {
    Gaussians marginal = *model;
    double tops[EM_BLOCK];
    marginal.peaks = model->glance_peaks;
    all_logs(&marginal, rows, list, model->glance, table, tile);
    likeliest(table, model->count, rows.count, tops, guesses);
    for (int c = 0, listed = 0; listed < rows.count; c++)
        for (int row = 0; row < rows.count; row += LANES) {
            vf gap = vf_abs(CONVERT(vi_load(guesses + row) - c, vf));
            unsigned bits = vf_less(gap, vf_set(1)) & first_lanes(rows.count - row);
            listed += vi_append(list + listed, vi_count_from(row), bits);
        }
}

/* Rows of one guess share a tile and try it first, so that the rest soon fall behind in every lane. */
static void logs_that_matter(const Gaussians *model, Rows rows, int32_t *list, double *table, double *tile) {
    int32_t guesses[EM_BLOCK] = {0}, spare[TILE_ROWS];
    guess(model, rows, list, guesses, table, tile);
    for (ptrdiff_t done = 0; done < rows.count; done += TILE_ROWS) {
        const int32_t *taken = load_tile(rows, list + done, rows.count - done, model->columns, spare, tile);
        vd tops[WIDE];
        EACH(v, WIDE) tops[v] = vd_set(-INFINITY);
        for (ptrdiff_t c = 0; c < model->count; c++)
            logs_until_negligible(model, (guesses[taken[0]] + c) % model->count, taken, tile, tops, table);
    }
}

static void log_joints(const Gaussians *model, const Rows *all, ptrdiff_t start, ptrdiff_t count,
                       double *table, double *tile) {
    Rows rows = {row_start(*all, start), count, all->columns, all->is_float32};
    int32_t list[EM_BLOCK + MOST_LANES];
    for (int row = 0; row < EM_BLOCK; row += LANES) vi_store(list + row, vi_count_from(row));
    if (model->glance) logs_that_matter(model, rows, list, table, tile);
    else all_logs(model, rows, list, rows.columns, table, tile);
}

/* ---- Shares. ---- */

/* exp and log are the C library's, as Python's are. They are not called for exp(0) = 1 or log(1) = 0. */
static void posteriors(double *table, ptrdiff_t k, ptrdiff_t count, double negligible, double *densities) {
    double totals[EM_BLOCK] = {0}, gaps[EM_BLOCK] = {0};
    int32_t list[EM_BLOCK + MOST_LANES];
    const vd zero = vd_set(0), one = vd_set(1);
    likeliest(table, k, count, densities, NULL);
    for (double *line = table; line < table + k * EM_STRIDE; line += EM_STRIDE) {
        for (ptrdiff_t row = 0; row < count; row += DLANES) {
            vd gap = vd_load(line + row) - vd_load(densities + row);
            vd_store(gaps + row, gap);
            vd_store(line + row, vd_if_less(gap, zero, zero, one));
        }
        int listed = list_between(gaps, count, -negligible, 0, list);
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

/* ---- Cholesky's method. ---- */

INLINE void combine_chunks(Combination job, int lines, ptrdiff_t column, int chunks, int width) {
    Rows values = {job.values, job.stop, job.stride, 0}, out = {job.out, lines, job.stride, 0};
    vd sums[EM_PANEL][WIDE] = {0};
    if (job.first)
        EACH(i, lines) EACH(v, chunks) sums[i][v] = load_chunk(out, i, column + v * DLANES, width);
    for (ptrdiff_t j = MAX(job.first, job.is_lower ? column : 0); j < job.stop; j++)
        EACH(i, lines) EACH(v, chunks)
            sums[i][v] += load_chunk(values, j, column + v * DLANES, width) * job.factors[j * job.stride + i];
    EACH(i, lines) EACH(v, chunks)
        vd_store_first(job.out + i * job.stride + column + v * DLANES, width, sums[i][v]);
}

INLINE void combine_lines(Combination job, int lines) {
    for (ptrdiff_t column = 0; column < job.width;) {
        ptrdiff_t left = job.width - column;
        if (left >= TILE_ROWS) combine_chunks(job, lines, column, WIDE, DLANES);
        else if (left >= DLANES) combine_chunks(job, lines, column, 1, DLANES);
        else combine_chunks(job, lines, column, 1, (int)left & (DLANES - 1));
        column += left >= TILE_ROWS ? TILE_ROWS : DLANES;
    }
}

static void combine(Combination job, int is_panel) {
    if (is_panel) combine_lines(job, EM_PANEL);
    else combine_lines(job, 1);
}

DEFINE_KERNELS(estep) = {log_joints, posteriors, likeliest, moments, combine};
