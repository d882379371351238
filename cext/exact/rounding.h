/* An Accumulator's total, rounded once to the nearest double, without Python. */
#pragma once
#include <math.h>

#include "exact/accumulator.h"

static inline double accumulator_round(Accumulator total) {
    int64_t carry = 0, *digits = total.digits;
    int top = 0;
    for (int place = 0; place < ACCUMULATOR_DIGITS; place++) {
        carry += digits[place];
        digits[place] = carry & 0xffffffff;
        carry >>= 32;
        if (digits[place]) top = place;
    }
    if (carry < 0) {
        for (int place = 0; place < ACCUMULATOR_DIGITS; place++) digits[place] = -digits[place];
        digits[ACCUMULATOR_DIGITS - 1] += (int64_t)1 << 32;
        return -accumulator_round(total);
    }
    /* Take over 56 leading bits. The last also says whether any later one is set, which breaks a tie. */
    int64_t leading = digits[top], has_more = 0;
    int exponent = 32 * top - 1074;
    for (int place = top - 1; place >= 0; place--) {
        int bits = leading >> 56 ? 0 : 61 - ilogb((double)leading);
        bits = bits < 32 ? bits : 32;
        leading = leading << bits | digits[place] >> (32 - bits);
        has_more |= (digits[place] & (int64_t)0xffffffff >> bits) != 0;
        exponent -= bits;
    }
    return ldexp((double)(leading | has_more), exponent);
}
