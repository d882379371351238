/* What the mixture's distances and moments have in common. */
#pragma once
#include "mixture/estep.h"
#include "simd/load_rows.h"

/* Each loop keeps as many sums going as the registers hold. AVX-512 has twice the registers of the rest. */
enum {
    WIDE = DLANES == 8 ? 4 : 2, /* vectors across a tile */
    TILE_ROWS = WIDE * DLANES,  /* so, the rows in a tile: one to a lane */
    DEEP = 4,                   /* sums that each lane keeps, for so many components or entries of z */
    BAND = 2 * WIDE             /* in the moments: vectors of columns, or lines of a scatter, at a time */
};

#define EACH(i, count) UNROLLED for (int i = 0; i < (count); i++)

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
