/* Error-free addition, for compensated sums: add a term to *sum, and return exactly what rounding lost. */
#pragma once
#include "simd/vector.h"

/* Knuth's two-sum, which holds whatever the terms' signs and sizes. */
INLINE vd add_exactly(vd *sum, vd term) {
    vd before = *sum, after = *sum = before + term, added = after - before;
    return (before - (after - added)) + (term - added);
}

/* Dekker's is shorter, but must know the larger term, so neither may be negative. */
INLINE vd add_positive_exactly(vd *sum, vd term) {
    vd before = *sum, after = *sum = before + term;
    return vd_min(before, term) - (after - vd_max(before, term));
}

/* Dekker's, where the sum is known to be the larger. */
INLINE vd add_smaller_exactly(vd *sum, vd term) {
    vd before = *sum, after = *sum = before + term;
    return term - (after - before);
}
