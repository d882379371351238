/* A tile of distances in registers. Each lane works out one whole distance, column after column, with a
 * separate multiply and add: the reference's arithmetic, several pairs at once. */
#pragma once
#include "metric/pairwise.h"

/* As many running totals as leave registers for the operands. */
enum { TILE_ROWS = 4, TILE_VECTORS = DLANES == 8 ? 4 : 2, TILE_WIDTH = TILE_VECTORS * DLANES };
typedef vd Tile[TILE_ROWS][TILE_VECTORS];

#define FOR_VECTORS(v) UNROLLED for (int v = 0; v < TILE_VECTORS; v++)
#define FOR_TILE(i, v) UNROLLED for (int i = 0; i < TILE_ROWS; i++) FOR_VECTORS(v)

/* The common reductions, which `tile_add` serves: a plain total, with no power and no count. */
INLINE int is_common(Reduction reduction) {
    return reduction == SUM_OF_SQUARES || reduction == SUM_OF_ABSOLUTES || reduction == DOT_PRODUCT;
}

/* `from` and `to` point into panels, at TILE_ROWS rows and at TILE_WIDTH rows. This adds to the tile. */
INLINE void tile_add(Reduction reduction, const double *from, const double *to, ptrdiff_t columns, Tile tile) {
    /* b·−1 + a is a − b to the bit. Every other subtraction is spelt so, since some processors have
     * separate adders and multipliers, and the adders have twice the work. `volatile` keeps it so. */
    static const volatile double minus_one = -1;
    vd negate = vd_set(minus_one), zero = vd_set(0);
    for (ptrdiff_t place = 0; place < columns * PANEL; place += PANEL) FOR_TILE(i, v) {
        vd a = vd_set(from[place + i]), b = vd_load(to + place + v * DLANES);
        if (reduction != DOT_PRODUCT && LANES >= 8 && v % 2) a = vd_madd(b, negate, a), b = zero;
        tile[i][v] = add_column(reduction, 0, (Partial){tile[i][v], zero}, a, b).total;
    }
}

/* The others. A total and a count for a whole tile would not fit in the registers, so this goes by rows. */
OUTLINE void tile_by_rows(Metric metric, const double *from, const double *to, ptrdiff_t columns, Tile tile) {
    FOR_EACH_REDUCTION(metric.reduction, for (int i = 0; i < TILE_ROWS && !is_common(reduction); i++) {
        Partial so_far[TILE_VECTORS] = {0};
        for (ptrdiff_t place = 0; place < columns * PANEL; place += PANEL) FOR_VECTORS(v) {
            vd a = vd_set(from[place + i]), b = vd_load(to + place + v * DLANES);
            so_far[v] = add_column(reduction, metric.p, so_far[v], a, b);
        }
        FOR_VECTORS(v) tile[i][v] = reduced_from(reduction, so_far[v], columns);
    })
}
