/* Each lane works out one whole distance, column after column, with a separate multiply and add.
 * That is the reference's arithmetic; the lanes only do several distances at once. */
#include "metric/to_centres.h"

#include "metric/listed_pairs.h"

enum { AHEAD = 16 }; /* listed rows are fetched this early, to hide the trip to memory */

/* In four columns or fewer, transposing costs more than the plain loop. */
INLINE void narrow_to_own(Rows rows, const int32_t *list, ptrdiff_t start, ptrdiff_t count,
                          const double *centres, const int32_t *labels, double *out) {
    for (ptrdiff_t i = 0; i < count; i++) {
        ptrdiff_t row = list ? list[i] : start + i;
        if (list && i + 2 * AHEAD < count) prefetch(row_start(rows, list[i + 2 * AHEAD]));
        const double *centre = labels ? centres + labels[row] * rows.columns : centres;
        double total = 0;
        for (ptrdiff_t column = 0; column < rows.columns; column++) {
            double difference = value_at(&rows, row, column) - centre[column];
            total += difference * difference;
        }
        out[i] = total;
    }
}

static void to_own(const Rows *table, const int32_t *list, ptrdiff_t start, ptrdiff_t count,
                   const double *centre_values, const int32_t *labels, double *out) {
    Rows rows = *table, centres = {centre_values, 0, rows.columns, 0};
    switch (rows.columns) {
#define NARROW(d)                                                                                  \
    case d:                                                                                        \
        rows.columns = d;                                                                          \
        FOR_EITHER_TYPE(rows, narrow_to_own(rows, list, start, count, centre_values, labels, out)) \
        return;
        NARROW(1) NARROW(2) NARROW(3) NARROW(4)
    }
    for (ptrdiff_t done = 0; done < count; done += DLANES) {
        int32_t members[DLANES], partners[DLANES];
        for (int i = 0; i < DLANES; i++) {
            ptrdiff_t place = MIN(done + i, count - 1);
            members[i] = list ? list[place] : (int32_t)(start + place);
            partners[i] = labels ? labels[members[i]] : 0;
            if (list && place + AHEAD < count) prefetch_row(rows, list[place + AHEAD]);
        }
        vd total;
        FOR_EITHER_TYPE(rows, total = paired_squares(rows, members, centres, partners))
        vd_store_first(out + done, count - done, total);
    }
}

/* Both loops below keep this many distances by two vectors in registers. */
enum { BLOCK = 4 };

INLINE void add_squares(vd totals[2], const vd values[2], double other) {
    UNROLLED for (int half = 0; half < 2; half++) {
        vd difference = values[half] - vd_set(other);
        totals[half] += difference * difference;
    }
}

INLINE void block_to_all(Rows rows, ptrdiff_t row, ptrdiff_t stop, const double *columns, ptrdiff_t stride,
                         ptrdiff_t others, double *out) {
    for (ptrdiff_t first = 0; first < others; first += 2 * DLANES) {
        vd totals[BLOCK][2] = {0};
        for (ptrdiff_t column = 0; column < rows.columns; column++) {
            const double *from = columns + column * stride + first;
            vd values[2] = {vd_load(from), vd_load(from + DLANES)};
            UNROLLED for (int i = 0; i < BLOCK; i++)
                add_squares(totals[i], values, value_at(&rows, MIN(row + i, stop - 1), column));
        }
        UNROLLED for (int i = 0; i < BLOCK; i++) {
            if (row + i >= stop) break;
            double *to = out + i * others + first;
            vd_store_first(to, others - first, totals[i][0]);
            if (first + DLANES < others) vd_store_first(to + DLANES, others - first - DLANES, totals[i][1]);
        }
    }
}

static void to_all(const Rows *table, ptrdiff_t start, ptrdiff_t stop, const double *columns,
                   ptrdiff_t stride, ptrdiff_t others, double *out) {
    Rows rows = *table;
    for (ptrdiff_t row = start; row < stop; row += BLOCK, out += BLOCK * others) {
        FOR_EITHER_TYPE(rows, block_to_all(rows, row, stop, columns, stride, others, out))
    }
}

/* Lay 2·DLANES rows side by side: tile[column][i] is a value of row members[i]. */
INLINE void transpose_rows(Rows rows, const int32_t *members, double *tile) {
    for (int half = 0; half < 2; half++)
        FOR_EACH_CHUNK(rows.columns, {
            vd values[DLANES];
            UNROLLED for (int i = 0; i < DLANES; i++)
                values[i] = load_chunk(rows, members[half * DLANES + i], column, width);
            vd_transpose(values);
            UNROLLED for (int i = 0; i < DLANES; i++)
                vd_store(tile + (2 * (column + i) + half) * DLANES, values[i]);
        })
}

typedef struct {
    vd best, second, label;
} TwoNearest;

INLINE void two_nearest(const double *tile, ptrdiff_t d, const double *centres, ptrdiff_t k, int block,
                         TwoNearest halves[2]) {
    halves[0] = halves[1] = (TwoNearest){vd_set(INFINITY), vd_set(INFINITY), vd_set(0)};
    for (ptrdiff_t first = 0; first < k; first += block) {
        vd totals[BLOCK][2] = {0};
        for (ptrdiff_t column = 0; column < d; column++) {
            vd values[2] = {vd_load(tile + 2 * column * DLANES), vd_load(tile + (2 * column + 1) * DLANES)};
            UNROLLED for (int j = 0; j < block; j++)
                add_squares(totals[j], values, centres[MIN(first + j, k - 1) * d + column]);
        }
        UNROLLED for (int j = 0; j < block; j++) {
            if (first + j >= k) break;
            UNROLLED for (int half = 0; half < 2; half++) {
                TwoNearest *so_far = halves + half;
                vd distance = totals[j][half], number = vd_set((double)(first + j));
                /* Strictly less, so a tie stays with the lower centre. */
                so_far->label = vd_if_less(distance, so_far->best, number, so_far->label);
                so_far->second = vd_min(so_far->second, vd_max(so_far->best, distance));
                so_far->best = vd_min(so_far->best, distance);
            }
        }
    }
}

static void nearest(const Rows *table, const int32_t *list, ptrdiff_t count, const double *centres,
                    ptrdiff_t k, double scale, Nearest out, double *tile) {
    Rows rows = *table;
    for (ptrdiff_t done = 0; done < count; done += 2 * DLANES) {
        int32_t spare[2 * DLANES];
        const int32_t *members = next_rows(list + done, count - done, 2 * DLANES, spare);
        FOR_EITHER_TYPE(rows, transpose_rows(rows, members, tile))
        TwoNearest halves[2];
        if (k <= 2) two_nearest(tile, rows.columns, centres, k, 2, halves);
        else two_nearest(tile, rows.columns, centres, k, BLOCK, halves);
        for (int half = 0; half < 2; half++) {
            TwoNearest found = halves[half];
            for (int i = 0; i < DLANES; i++)
                record(out, members[half * DLANES + i], (int32_t)LANE(found.label, i), LANE(found.best, i),
                       LANE(found.second, i), scale);
        }
    }
}

static void divide(const Rows *table, ptrdiff_t start, ptrdiff_t stop, const double *divisors, double *out) {
    Rows rows = *table;
    for (ptrdiff_t row = start; row < stop; row++)
        FOR_EACH_CHUNK(rows.columns, vd_store_first(out + row * rows.columns + column, width,
                                                    load_chunk(rows, row, column, width) / divisors[row]))
}

DEFINE_KERNELS(to_centres) = {to_own, to_all, nearest, divide};
