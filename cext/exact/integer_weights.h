/* Whether some rows' weights reach min_samples, decided exactly.
 *
 * A *mass* is a weight as a whole number of one small unit, in limbs of 32 bits, lowest first. Each limb has
 * 31 more bits for carries, so masses add in any order without rounding. A total starts as the *debt*, minus
 * the least sum that math.fsum would round to min_samples or more, and is enough once it is not negative. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum { LIMB_BITS = 32, MOST_LIMBS = 16 }; /* from the last bit of 1e-100 up to 1e15 takes 14 */

typedef struct {
    ptrdiff_t limbs;
    const int64_t *of_rows; /* NULL if every row weighs 1, and then there is one limb */
    int64_t debt[MOST_LIMBS];
} Masses;

static inline void mass_add(int64_t *total, const int64_t *mass, ptrdiff_t limbs) {
    for (ptrdiff_t limb = 0; limb < limbs; limb++) total[limb] += mass[limb];
}

static inline void mass_add_row(int64_t *total, const Masses *masses, ptrdiff_t row) {
    if (masses->of_rows) mass_add(total, masses->of_rows + row * masses->limbs, masses->limbs);
    else total[0]++;
}

static inline void mass_start(int64_t *total, const Masses *masses) {
    total[0] = masses->debt[0];
    for (ptrdiff_t limb = 1; limb < masses->limbs; limb++) total[limb] = masses->debt[limb];
}

/* Shifting rounds down, which never changes whether a number is negative. */
static inline int is_enough(const int64_t *total, ptrdiff_t limbs) {
    int64_t carried = total[0];
    for (ptrdiff_t limb = 1; limb < limbs; limb++) carried = (carried >> LIMB_BITS) + total[limb];
    return carried >= 0;
}
