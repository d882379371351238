/* Knuth's two-sum, which holds whatever the terms' signs and sizes. */
#pragma once
#include "simd/vector.h"

/* Add to *sum, and return exactly what the rounding lost. */
INLINE vd add_exactly(vd *sum, vd term) {
    vd before = *sum, after = *sum = before + term, added = after - before;
    return (before - (after - added)) + (term - added);
}
