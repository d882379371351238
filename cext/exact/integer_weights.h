/* Exact sums of weights, as multi-precision integers.
 *
 * A weight is a whole number of one small unit, cut into *limbs* of 31 bits, lowest first. A total has an
 * int64 for each limb, with room for every carry, so weights add and subtract exactly, in any order. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum { LIMB_BITS = 31, MOST_LIMBS = 16 }; /* from the last bit of 1e-100 up to a threshold of 1e15 takes 15 */

/* Whether a < b, for totals whose limbs are `step` apart. Shifting rounds down, and so keeps the sign. */
static inline int total_is_less(const int64_t *a, const int64_t *b, ptrdiff_t limbs, ptrdiff_t step) {
    int64_t difference = a[0] - b[0];
    for (ptrdiff_t limb = 1; limb < limbs; limb++)
        difference = (difference >> LIMB_BITS) + a[limb * step] - b[limb * step];
    return difference < 0;
}

/* Each row's weight, and a total for them to reach. */
typedef struct {
    ptrdiff_t limbs;
    const int32_t *of_rows; /* NULL if every row weighs 1, and then there is one limb */
    int64_t threshold[MOST_LIMBS];
} IntegerWeights;

static inline void add_weight(int64_t *total, const IntegerWeights *weights, ptrdiff_t row) {
    for (ptrdiff_t limb = 0; limb < weights->limbs; limb++)
        total[limb] += weights->of_rows ? weights->of_rows[row * weights->limbs + limb] : 1;
}

static inline void add_total(int64_t *total, const int64_t *other, ptrdiff_t limbs) {
    for (ptrdiff_t limb = 0; limb < limbs; limb++) total[limb] += other[limb];
}

static inline int reaches_threshold(const int64_t *total, const IntegerWeights *weights) {
    return !total_is_less(total, weights->threshold, weights->limbs, 1);
}
