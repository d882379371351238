/* What the mixture's distances and moments have in common. */
#pragma once
#include "mixture/estep.h"
#include "simd/load_rows.h"

/* Loops keep WIDE × DEEP vectors of sums in registers. AVX-512 has twice the registers of the rest. */
enum { WIDE = DLANES == 8 ? 4 : 2, DEEP = 4, TILE_ROWS = WIDE * DLANES, BAND = 2 * WIDE };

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
