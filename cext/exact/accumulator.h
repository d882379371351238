/* An exact running total of finite doubles, of any sizes: the fast side's math.fsum.
 *
 * It is one long fixed-point number in units of 2⁻¹⁰⁷⁴, the smallest double. Each digit takes 32 bits of a
 * term and has 31 more for carries, so it holds 2³¹ terms. Totals merge by adding their digits. */
#pragma once
#include <stdint.h>
#include <string.h>

#define ACCUMULATOR_DIGITS 72

typedef struct {
    int64_t digits[ACCUMULATOR_DIGITS];
} Accumulator;

static inline Accumulator empty_accumulator(void) { return (Accumulator){{0}}; }

static inline void accumulator_add(Accumulator *total, double term) {
    uint64_t bits;
    memcpy(&bits, &term, sizeof bits);
    unsigned exponent = bits >> 52 & 0x7ff, is_normal = exponent != 0;
    uint64_t mantissa = (bits & 0xfffffffffffff) | (uint64_t)is_normal << 52;
    unsigned place = exponent - is_normal, shift = place % 32;
    int64_t sign = bits >> 63 ? -1 : 1, *digit = total->digits + place / 32;
    uint64_t rest = mantissa >> (32 - shift);
    digit[0] += sign * (int64_t)(mantissa << shift & 0xffffffff);
    digit[1] += sign * (int64_t)(rest & 0xffffffff);
    digit[2] += sign * (int64_t)(rest >> 32);
}
