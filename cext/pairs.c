/* Blocks of distances, cut into the tiles of tile.h. */
#include "tile.h"

static void pack(const Rows *rows, const int32_t *order, ptrdiff_t start, ptrdiff_t stop, double *panels) {
    for (ptrdiff_t i = start; i < stop; i++) {
        double *to = panels + panel_place(i, rows->columns);
        for (ptrdiff_t column = 0; column < rows->columns; column++)
            to[column * PANEL] = value_at(rows, order ? order[i] : i, column);
    }
}

/* Tiles lie on a fixed grid. Those on the block's edge are worked out whole and copied in part. */
INLINE void fill_block(Metric metric, ptrdiff_t columns, const double *from, ptrdiff_t start, ptrdiff_t stop,
                       const double *to, ptrdiff_t first, ptrdiff_t last, double *out, ptrdiff_t stride) {
    for (ptrdiff_t j = first - first % TILE_WIDTH; j < last; j += TILE_WIDTH)
        for (ptrdiff_t row = start - start % TILE_ROWS; row < stop; row += TILE_ROWS) {
            Tile tile;
            tile_distances(metric, from + panel_place(row, columns), to + panel_place(j, columns), columns, tile);
            if (row >= start && row + TILE_ROWS <= stop && j >= first && j + TILE_WIDTH <= last) {
                FOR_TILE(i, v) vd_store(out + (row + i - start) * stride + (j - first) + v * DLANES, tile[i][v]);
                continue;
            }
            double edge[TILE_ROWS][TILE_WIDTH];
            FOR_TILE(i, v) vd_store(edge[i] + v * DLANES, tile[i][v]);
            ptrdiff_t left = MAX(j, first), width = MIN(j + TILE_WIDTH, last) - left;
            for (ptrdiff_t i = MAX(row, start); i < MIN(row + TILE_ROWS, stop); i++)
                memcpy(out + (i - start) * stride + (left - first), edge[i - row] + (left - j), width * sizeof(double));
        }
}

static void block(Metric metric, ptrdiff_t columns, const double *from, ptrdiff_t start, ptrdiff_t stop,
                  const double *to, ptrdiff_t first, ptrdiff_t last, double *out, ptrdiff_t stride) {
    FOR_EACH_METRIC(metric, fill_block(metric, columns, from, start, stop, to, first, last, out, stride))
}

DEFINE_KERNELS(pairs) = {pack, block};
