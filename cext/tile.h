/* A tile of distances in registers. Each lane works out one whole distance, column after column, with a
 * separate multiply and add: the reference's arithmetic, several pairs at once. */
#pragma once
#include "pairs.h"
#include "simd.h"

/* As many running totals as leave registers for the operands. */
enum { TILE_ROWS = 4, TILE_VECTORS = DLANES == 8 ? 4 : 2, TILE_WIDTH = TILE_VECTORS * DLANES };
typedef vd Tile[TILE_ROWS][TILE_VECTORS];

#define FOR_TILE(i, v) \
    UNROLLED for (int i = 0; i < TILE_ROWS; i++) UNROLLED for (int v = 0; v < TILE_VECTORS; v++)

/* Run a statement in one copy per metric, so that its loops never test the metric. */
#define FOR_EACH_METRIC(metric, ...)                                  \
    if (metric == EUCLIDEAN) { metric = EUCLIDEAN; __VA_ARGS__; }     \
    else if (metric == COSINE) { metric = COSINE; __VA_ARGS__; }      \
    else { metric = NAN_EUCLIDEAN; __VA_ARGS__; }

/* `from` and `to` point into panels, at TILE_ROWS rows and at TILE_WIDTH rows. This adds to the tile. */
INLINE void tile_squares(const double *from, const double *to, ptrdiff_t columns, Tile tile) {
    /* b·−1 + a is a − b to the bit. Every other subtraction is spelt so, since some processors have
     * separate adders and multipliers, and the adders have twice the work. `volatile` keeps it so. */
    static const volatile double minus_one = -1;
    vd negate = vd_set(minus_one);
    for (ptrdiff_t place = 0; place < columns * PANEL; place += PANEL) FOR_TILE(i, v) {
        vd a = vd_set(from[place + i]), b = vd_load(to + place + v * DLANES);
        vd difference = LANES >= 8 && v % 2 ? vd_madd(b, negate, a) : a - b;
        tile[i][v] += difference * difference;
    }
}

INLINE void tile_products(const double *from, const double *to, ptrdiff_t columns, Tile tile) {
    for (ptrdiff_t place = 0; place < columns * PANEL; place += PANEL)
        FOR_TILE(i, v) tile[i][v] += vd_set(from[place + i]) * vd_load(to + place + v * DLANES);
}

/* A missing value makes the square NaN, which then adds an exact 0 to the total and to the count. */
INLINE void tile_with_gaps(const double *from, const double *to, ptrdiff_t columns, Tile tile) {
    UNROLLED for (int i = 0; i < TILE_ROWS; i++) {
        vd totals[TILE_VECTORS] = {0}, shared[TILE_VECTORS] = {0};
        for (ptrdiff_t place = 0; place < columns * PANEL; place += PANEL)
            UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
                vd difference = vd_set(from[place + i]) - vd_load(to + place + v * DLANES);
                vd square = difference * difference;
                totals[v] += vd_max(square, vd_set(0));
                shared[v] = vd_if_less(vd_set(-1), square, shared[v] + 1, shared[v]);
            }
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
            vd scaled = totals[v] * (vd_set((double)columns) / shared[v]);
            tile[i][v] = vd_if_less(vd_set(0), shared[v], scaled, vd_set(INFINITY));
        }
    }
}

INLINE void tile_add(Metric metric, const double *from, const double *to, ptrdiff_t columns, Tile tile) {
    if (metric == DOT_PRODUCT) tile_products(from, to, columns, tile);
    else tile_squares(from, to, columns, tile);
}

/* Finish a tile that holds the totals of any earlier columns. With NAN_EUCLIDEAN there must be none. */
INLINE void tile_distances(Metric metric, const double *from, const double *to, ptrdiff_t columns,
                           Tile tile) {
    if (metric == NAN_EUCLIDEAN) tile_with_gaps(from, to, columns, tile);
    else tile_add(metric, from, to, columns, tile);
    if (metric == SQUARED_DISTANCE || metric == DOT_PRODUCT) return;
    FOR_TILE(i, v) tile[i][v] = metric == COSINE ? tile[i][v] / 2 : vd_sqrt(tile[i][v]);
}
