/* Squared distances between listed pairs of rows, with the reference's very bits. */
#pragma once
#include "simd/load_rows.h"

/* Lane i: from row members[i] to row partners[i] of `others`. Each pair's differences are squared along
 * the row and then transposed, so that a lane adds up one pair from left to right. */
INLINE vd paired_squares(Rows rows, const int32_t *members, Rows others, const int32_t *partners) {
    vd total = vd_set(0), squares[DLANES];
    FOR_EACH_CHUNK(rows.columns, {
        UNROLLED for (int i = 0; i < DLANES; i++) {
            vd other = load_chunk(others, partners[i], column, width);
            vd difference = load_chunk(rows, members[i], column, width) - other;
            squares[i] = difference * difference;
        }
        vd_transpose(squares);
        UNROLLED for (int i = 0; i < DLANES; i++) total += squares[i]; /* padding adds an exact 0 */
    })
    return total;
}
