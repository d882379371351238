/* One component's weight, mean and scatter over a block of rows. A lane holds one column, so every sum runs
 * in the reference's order. A row with no responsibility would add only zeros, so just the members are visited. */
#pragma once
#include "mixture/tiling.h"

/* The rows of the block whose responsibility r is not 0. */
typedef struct {
    const int32_t *list;
    const double *r;
    int count;
    int origin;    /* the heaviest, from which deviations are measured */
    double weight; /* Σ r */
} Members;

/* Of `chunks` vectors of columns, only the last may be narrower: it is `width` wide. */
#define WIDTH(v) ((v) == chunks - 1 ? width : DLANES)

/* ---- Variances only. ---- */

INLINE void diagonal_chunks(Rows rows, Members members, ptrdiff_t column, int chunks, int width,
                            double *out) {
    vd origin[BAND], sums[BAND] = {0}, products[BAND] = {0};
    EACH(v, chunks) origin[v] = load_chunk(rows, members.origin, column + v * DLANES, WIDTH(v));
    for (int m = 0; m < members.count; m++) {
        ptrdiff_t row = members.list[m];
        Rows line = rows; /* one address for the row's chunks, or each would take a register */
        line.data = row_start(rows, row) + column * (rows.is_float32 ? 4 : 8);
        EACH(v, chunks) {
            vd deviation = load_chunk(line, 0, v * DLANES, WIDTH(v)) - origin[v];
            vd weighted = deviation * members.r[row];
            sums[v] += weighted;
            products[v] += weighted * deviation;
        }
    }
    EACH(v, chunks) {
        vd shift = sums[v] / members.weight;
        vd_store_first(out + column + v * DLANES, WIDTH(v), origin[v] + shift);
        vd_store_first(out + rows.columns + column + v * DLANES, WIDTH(v), products[v] - sums[v] * shift);
    }
}

INLINE void diagonal_moments(Rows rows, Members members, double *out) {
    ptrdiff_t d = rows.columns, column = 0;
    /* A last band of one or two vectors would wait on its own additions, so the one before leaves it more. */
    for (; column + (BAND + BAND / 2) * DLANES < d; column += BAND * DLANES)
        diagonal_chunks(rows, members, column, BAND, DLANES, out);
    if (column + BAND * DLANES < d) {
        diagonal_chunks(rows, members, column, BAND / 2, DLANES, out);
        column += BAND / 2 * DLANES;
    }
    int whole = (int)(d - column) / DLANES, width = (int)(d - column) & (DLANES - 1);
    EACH(chunks, BAND + 1) if (chunks == whole) {
        if (width && chunks < BAND) diagonal_chunks(rows, members, column, chunks + 1, width, out);
        else if (chunks) diagonal_chunks(rows, members, column, chunks, DLANES, out);
    }
}

/* ---- A whole scatter: first the deviations, then their products, as in a matrix multiplication. ---- */

typedef struct {
    double *sums, *shifts;         /* for each column: Σ r·x, and that ÷ Σ r, where x is a deviation */
    double *deviations, *weighted; /* x and r·x, with a line for each member */
    ptrdiff_t stride;
} Deviations;

/* The scatter's lines from `first`, `lines` of them, in `chunks` vectors of columns from `column`. */
INLINE void scatter_tile(Deviations work, int count, ptrdiff_t d, ptrdiff_t first, int lines, ptrdiff_t column,
                          int chunks, double *scatter) {
    vd products[BAND][2] = {0};
    for (ptrdiff_t at = 0; at < count * work.stride; at += work.stride)
        EACH(i, lines) EACH(v, chunks)
            products[i][v] +=
                vd_load(work.deviations + at + column + v * DLANES) * work.weighted[at + first + i];
    EACH(i, lines) EACH(v, chunks) {
        ptrdiff_t line = first + i, from = column + v * DLANES;
        if (line >= d || from > line) continue;
        vd value = products[i][v] - vd_load(work.shifts + from) * work.sums[line];
        vd_store_first(scatter + line * (line + 1) / 2 + from, line + 1 - from, value);
    }
}

INLINE void scatter_band(Deviations work, int count, ptrdiff_t d, ptrdiff_t first, int lines, double *scatter) {
    ptrdiff_t stop = MIN(first + lines, d), column = 0;
    for (; column + DLANES < stop; column += 2 * DLANES)
        scatter_tile(work, count, d, first, lines, column, 2, scatter);
    if (column < stop) scatter_tile(work, count, d, first, lines, column, 1, scatter);
}

INLINE void take_deviations(Rows rows, Members members, Deviations work, double *mean) {
    FOR_EACH_CHUNK(rows.columns, {
        vd origin = load_chunk(rows, members.origin, column, width), sum = vd_set(0);
        for (int m = 0; m < members.count; m++) {
            vd deviation = load_chunk(rows, members.list[m], column, width) - origin;
            vd weighted = deviation * members.r[members.list[m]];
            vd_store(work.deviations + m * work.stride + column, deviation);
            vd_store(work.weighted + m * work.stride + column, weighted);
            sum += weighted;
        }
        vd_store(work.sums + column, sum);
        vd_store(work.shifts + column, sum / members.weight);
        vd_store_first(mean + column, width, origin + sum / members.weight);
    })
}

/* A whole scatter that fits in the registers takes a single pass over the members. */
INLINE void narrow_moments(Rows rows, Members members, int d, double *out) {
    enum { BATCH = 32 }; /* rows whose deviations stay in the nearest cache */
    const int chunks = d > DLANES ? 2 : 1, width = d - (chunks - 1) * DLANES;
    vd origin[2], sums[2] = {0}, products[2 * DLANES][2] = {0};
    double weight = 0;
    rows.columns = d;
    EACH(v, chunks) origin[v] = load_chunk(rows, members.origin, v * DLANES, WIDTH(v));
    for (int first = 0; first < members.count; first += BATCH) {
        int count = MIN(BATCH, members.count - first);
        vd deviations[BATCH][2], weighted[BATCH][2];
        for (int m = 0; m < count; m++) {
            int row = members.list[first + m];
            weight += members.r[row];
            EACH(v, chunks) {
                deviations[m][v] = load_chunk(rows, row, v * DLANES, WIDTH(v)) - origin[v];
                sums[v] += weighted[m][v] = deviations[m][v] * members.r[row];
            }
        }
        for (int m = 0; m < count; m++)
            EACH(i, d) EACH(v, i / DLANES + 1)
                products[i][v] += deviations[m][v] * ((const double *)weighted[m])[i];
    }
    out[0] = weight;
    EACH(v, chunks) {
        vd shift = sums[v] / weight;
        vd_store_first(out + 1 + v * DLANES, WIDTH(v), origin[v] + shift);
        EACH(i, d) if (i >= v * DLANES)
            vd_store_first(out + 1 + d + i * (i + 1) / 2 + v * DLANES, i + 1 - v * DLANES,
                           products[i][v] - shift * LANE(sums[i / DLANES], i % DLANES));
    }
}

/* ---- The kernel, which picks one of the three. ---- */

/* The first row of the largest responsibility. */
INLINE int heaviest_row(const double *r, ptrdiff_t count) {
    vd most = vd_set(0);
    ptrdiff_t row = 0;
    for (; row + DLANES <= count; row += DLANES) most = vd_max(vd_load(r + row), most);
    double heaviest = -vd_least(-most);
    for (; row < count; row++) heaviest = MAX(r[row], heaviest);
    for (row = 0;; row += DLANES) {
        unsigned lighter = vd_less(vd_load(r + row), vd_set(heaviest));
        if (lighter != first_lanes(DLANES)) return (int)row + lowest_bit(~lighter);
    }
}

static void moments(const Rows *all, ptrdiff_t start, ptrdiff_t count, const double *r, int has_matrices,
                    double *out, double *scratch) {
    Rows rows = *all;
    rows.data = row_start(rows, start);
    ptrdiff_t d = rows.columns, stride = round_up(d, 8) | 8;
    int32_t list[EM_BLOCK + MOST_LANES];
    Members members = {list, r, list_between(r, count, 0, INFINITY, list), 0, 0};
    if (!members.count) {
        memset(out, 0, (1 + d + (has_matrices ? d * (d + 1) / 2 : d)) * sizeof(double));
        return;
    }
    members.origin = heaviest_row(r, count);
    if (has_matrices && d <= 2 * DLANES) {
        EACH(last, 2 * DLANES) if (d == last + 1) { /* a copy for each d, so that its loops unroll */
            FOR_EITHER_TYPE(rows, narrow_moments(rows, members, last + 1, out))
        }
        return;
    }
    for (int m = 0; m < members.count; m++) members.weight += r[list[m]];
    out[0] = members.weight;
    if (!has_matrices) {
        FOR_EITHER_TYPE(rows, diagonal_moments(rows, members, out + 1))
    } else {
        double *deviations = scratch + 2 * stride;
        Deviations work = {scratch, scratch + stride, deviations, deviations + EM_BLOCK * stride, stride};
        FOR_EITHER_TYPE(rows, take_deviations(rows, members, work, out + 1))
        for (ptrdiff_t first = 0; first < d; first += BAND)
            if (d - first > BAND / 2) scatter_band(work, members.count, d, first, BAND, out + 1 + d);
            else scatter_band(work, members.count, d, first, BAND / 2, out + 1 + d);
    }
}
