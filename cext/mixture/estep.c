/* A lane holds one row while distances are added over columns. So every sum runs in the reference's order,
 * with a separate multiply and add. */
#include "mixture/estep.h"

#include "mixture/moments.h"
#include "mixture/tiling.h"

/* ---- Distances. tile[column][row] holds TILE_ROWS rows side by side. ---- */

/* Rows `first` onwards. Past the last row, the lanes repeat it. */
INLINE void fill_tile(Rows rows, ptrdiff_t first, double *tile) {
    for (int v = 0; v < WIDE; v++)
        FOR_EACH_CHUNK(rows.columns, {
            vd values[DLANES];
            EACH(i, DLANES)
                values[i] = load_chunk(rows, MIN(first + v * DLANES + i, rows.count - 1), column, width);
            vd_transpose(values);
            EACH(i, DLANES) vd_store(tile + (column + i) * TILE_ROWS + v * DLANES, values[i]);
        })
}

INLINE vd log_joint(const Gaussians *model, ptrdiff_t component, vd distance) {
    distance = vd_if_less(distance, vd_set(model->farthest), distance, vd_set(INFINITY));
    return model->log_normalisers[component] - distance / 2;
}

INLINE void store_logs(const Gaussians *model, ptrdiff_t component, const vd *distances, double *table) {
    EACH(v, WIDE)
        vd_store(table + component * EM_STRIDE + v * DLANES, log_joint(model, component, distances[v]));
}

/* `count` components from `first`, whose P is a diagonal. For a tile that is whitened already, P is 1. */
INLINE void diagonal_logs(const Gaussians *model, int is_whitened, ptrdiff_t first, int count,
                          const double *tile, double *table) {
    ptrdiff_t d = model->columns;
    const double *means = model->means + first * d, *factors = model->factors + first * d;
    vd totals[DEEP][WIDE] = {0};
    for (ptrdiff_t j = 0; j < d; j++)
        EACH(c, count) EACH(v, WIDE) {
            vd z = vd_load(tile + j * TILE_ROWS + v * DLANES) - means[c * d + j];
            if (!is_whitened) z *= factors[c * d + j];
            totals[c][v] += z * z;
        }
    EACH(c, count) store_logs(model, first + c, totals[c], table);
}

INLINE void all_diagonal_logs(const Gaussians *model, int is_whitened, const double *tile, double *table) {
    ptrdiff_t c = 0;
    for (; c + 2 <= model->count; c += 2) diagonal_logs(model, is_whitened, c, 2, tile, table);
    if (c < model->count) diagonal_logs(model, is_whitened, c, 1, tile, table);
}

/* `count` entries of z = P·(x − mean), from entry `first` on. Add their squares to `totals` or, if that is
 * NULL, put them in the tile in place of x. */
INLINE void whiten_entries(const double *factor, ptrdiff_t d, ptrdiff_t first, int count, const double *mean,
                           double *tile, double *deviations, vd *totals) {
    const double *factor_rows = factor + first * d;
    vd z[DEEP][WIDE] = {0};
    for (ptrdiff_t j = 0; j < first; j++)
        EACH(i, count) EACH(v, WIDE)
            z[i][v] += vd_load(deviations + j * TILE_ROWS + v * DLANES) * factor_rows[i * d + j];
    EACH(j, count) EACH(v, WIDE) {
        ptrdiff_t place = (first + j) * TILE_ROWS + v * DLANES;
        vd deviation = vd_load(tile + place) - mean[first + j];
        vd_store(deviations + place, deviation);
        EACH(i, count) if (i >= j) z[i][v] += deviation * factor_rows[i * d + first + j];
        if (totals) totals[v] += z[j][v] * z[j][v];
        else vd_store(tile + place, z[j][v]);
    }
}

/* All of z, DEEP entries at a time. With no `totals` the matrix is tied, and z starts from the origin. */
INLINE void whiten(const Gaussians *model, ptrdiff_t component, double *tile, vd *totals) {
    ptrdiff_t d = model->columns, first = 0;
    const double *factor = model->factors + component * d * d;
    const double *mean = totals ? model->means + component * d : model->origin;
    double *deviations = tile + round_up(d, DLANES) * TILE_ROWS;
    for (; first + DEEP <= d; first += DEEP)
        whiten_entries(factor, d, first, DEEP, mean, tile, deviations, totals);
    EACH(rest, DEEP) if (rest && d - first == rest) /* a copy for each count, so that its loops unroll */
        whiten_entries(factor, d, first, rest, mean, tile, deviations, totals);
}

static void log_joints(const Gaussians *model, const Rows *all, ptrdiff_t start, ptrdiff_t count,
                       double *table, double *tile) {
    Rows rows = {row_start(*all, start), count, all->columns, all->is_float32};
    for (ptrdiff_t done = 0; done < count; done += TILE_ROWS) {
        FOR_EITHER_TYPE(rows, fill_tile(rows, done, tile))
        if (model->origin) { /* "tied" */
            whiten(model, 0, tile, NULL);
            all_diagonal_logs(model, 1, tile, table + done);
        } else if (model->has_matrices) { /* "full" */
            for (ptrdiff_t c = 0; c < model->count; c++) {
                vd totals[WIDE] = {0};
                whiten(model, c, tile, totals);
                store_logs(model, c, totals, table + done);
            }
        } else { /* "diag" or "spherical" */
            all_diagonal_logs(model, 0, tile, table + done);
        }
    }
}

/* ---- Responsibilities. ---- */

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

/* `posterior` of the reference, a component at a time. exp and log are the C library's, as Python's are. They
 * are slow, so only the rows that need them are listed: not those of exp(0) = 1, log(1) = 0 or a negligible r. */
static void posteriors(double *table, ptrdiff_t k, ptrdiff_t count, double negligible, double *densities) {
    double totals[EM_BLOCK] = {0}, below_top[EM_BLOCK] = {0};
    int32_t list[EM_BLOCK + MOST_LANES];
    const vd zero = vd_set(0), one = vd_set(1);
    likeliest(table, k, count, densities, NULL);
    for (double *logs = table; logs < table + k * EM_STRIDE; logs += EM_STRIDE) {
        for (ptrdiff_t row = 0; row < count; row += DLANES) {
            vd below = vd_load(logs + row) - vd_load(densities + row);
            vd_store(below_top + row, below);
            vd_store(logs + row, vd_if_less(below, zero, zero, one));
        }
        int listed = list_between(below_top, count, -negligible, 0, list);
        for (int i = 0; i < listed; i++) logs[list[i]] = exp(below_top[list[i]]);
        for (ptrdiff_t row = 0; row < count; row += DLANES)
            vd_store(totals + row, vd_load(totals + row) + vd_load(logs + row));
    }
    for (double *logs = table; logs < table + k * EM_STRIDE; logs += EM_STRIDE)
        for (ptrdiff_t row = 0; row < count; row += DLANES)
            vd_store(logs + row, vd_load(logs + row) / vd_load(totals + row));
    int listed = list_between(totals, count, 1, INFINITY, list);
    for (int i = 0; i < listed; i++) densities[list[i]] += log(totals[list[i]]);
}

DEFINE_KERNELS(estep) = {log_joints, posteriors, likeliest, moments};
