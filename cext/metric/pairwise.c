/* Blocks of distances, cut into the tiles of microkernel.h. */
#include "metric/microkernel.h"

/* A cache line of a panel holds one column of eight rows, so those go together. */
static void pack(const Rows *given, const int32_t *order, ptrdiff_t start, ptrdiff_t stop, double *panels) {
    const Rows rows = *given;
    for (ptrdiff_t first = start, last; first < stop; first = last) {
        last = MIN(first / 8 * 8 + 8, stop);
        double *to = panels + panel_place(first, rows.columns);
        for (ptrdiff_t column = 0; column < rows.columns; column++, to += PANEL)
            for (ptrdiff_t i = first; i < last; i++)
                to[i - first] = value_at(&rows, order ? order[i] : i, column);
    }
}

/* Whole panels of wide rows overflow the cache, so a strip of rows takes their columns a run at a time. */
enum { STRIP = 64, RUN = 128 };

/* The totals of a strip's tiles over the first `head` columns. */
INLINE void begin_strip(Reduction reduction, ptrdiff_t columns, ptrdiff_t head, const double *from,
                        ptrdiff_t top, ptrdiff_t bottom, const double *others, Tile *begun) {
    for (ptrdiff_t done = 0; done < head; done += RUN)
        for (ptrdiff_t row = top, t = 0; row < bottom; row += TILE_ROWS, t++) {
            Tile tile;
            FOR_TILE(i, v) tile[i][v] = done ? begun[t][i][v] : vd_set(0);
            const double *rows = from + panel_place(row, columns) + done * PANEL;
            const double *run = others + done * PANEL;
            /* The tiles share out the fetching of the next run, a few lines between every few columns. */
            const double *next_rows = rows - row % PANEL + RUN * PANEL + row % PANEL * RUN;
            const double *next_others = run + RUN * PANEL + t % (PANEL / TILE_ROWS) * TILE_ROWS * RUN;
            for (ptrdiff_t column = 0; column < RUN; column += 4) {
                ptrdiff_t line = column * TILE_ROWS;
                prefetch(next_rows + line), prefetch(next_rows + line + 8);
                prefetch(next_others + line), prefetch(next_others + line + 8);
                tile_add(reduction, rows + column * PANEL, run + column * PANEL, 4, tile);
            }
            FOR_TILE(i, v) begun[t][i][v] = tile[i][v];
        }
}

/* Tiles lie on a fixed grid. Those on the block's edge are worked out whole and copied in part. */
INLINE void fill_block(Reduction reduction, Metric metric, ptrdiff_t columns, const double *from,
                       ptrdiff_t start, ptrdiff_t stop, const double *to, ptrdiff_t first, ptrdiff_t last,
                       double *out, ptrdiff_t stride) {
    ptrdiff_t head = is_common(reduction) ? MAX(columns / RUN - 1, 0) * RUN : 0;
    Tile begun[STRIP / TILE_ROWS];
    for (ptrdiff_t j = first - first % TILE_WIDTH; j < last; j += TILE_WIDTH)
        for (ptrdiff_t t = 0, row = start - start % TILE_ROWS; row < stop; row += TILE_ROWS, t++) {
            Tile tile;
            const double *rows = from + panel_place(row, columns), *others = to + panel_place(j, columns);
            t %= STRIP / TILE_ROWS;
            if (!t) begin_strip(reduction, columns, head, from, row, MIN(row + STRIP, stop), others, begun);
            FOR_TILE(i, v) tile[i][v] = head ? begun[t][i][v] : vd_set(0);
            if (!is_common(reduction)) tile_by_rows(metric, rows, others, columns, tile);
            else tile_add(reduction, rows + head * PANEL, others + head * PANEL, columns - head, tile);
            FOR_TILE(i, v) tile[i][v] = vd_distance_of(tile[i][v], metric);
            if (row >= start && row + TILE_ROWS <= stop && j >= first && j + TILE_WIDTH <= last) {
                double *corner = out + (row - start) * stride + (j - first);
                FOR_TILE(i, v) vd_store(corner + i * stride + v * DLANES, tile[i][v]);
                continue;
            }
            double edge[TILE_ROWS][TILE_WIDTH];
            FOR_TILE(i, v) vd_store(edge[i] + v * DLANES, tile[i][v]);
            ptrdiff_t left = MAX(j, first), bytes = (MIN(j + TILE_WIDTH, last) - left) * sizeof(double);
            for (ptrdiff_t i = MAX(row, start); i < MIN(row + TILE_ROWS, stop); i++)
                memcpy(out + (i - start) * stride + (left - first), edge[i - row] + (left - j), bytes);
        }
}

static void block(Metric metric, ptrdiff_t columns, const double *from, ptrdiff_t start, ptrdiff_t stop,
                  const double *to, ptrdiff_t first, ptrdiff_t last, double *out, ptrdiff_t stride) {
#define FILL_BLOCK(kind) fill_block(kind, metric, columns, from, start, stop, to, first, last, out, stride)
    if (metric.reduction == SUM_OF_SQUARES) FILL_BLOCK(SUM_OF_SQUARES);
    else if (metric.reduction == SUM_OF_ABSOLUTES) FILL_BLOCK(SUM_OF_ABSOLUTES);
    else if (metric.reduction == DOT_PRODUCT) FILL_BLOCK(DOT_PRODUCT);
    else FILL_BLOCK(MISMATCHES); /* one copy stands for all the others, and asks `metric` which it is */
}

DEFINE_KERNELS(pairwise) = {pack, block};
