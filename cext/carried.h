/* A sum carried in two doubles: `high` is the ordinary running sum, and `low` adds up what each addition
 * rounded away. Only the additions to `low` lose anything, so it nearly always settles the exact sum. */
#pragma once
#include <math.h>

/* The exact sum, rounded once, given that high + low is within half of `error` of it; NaN if in doubt.
 * The other half covers the rounding of low ± error, provided that error ≥ 2⁻⁵¹·|low|. */
static inline double settled(double high, double low, double error) {
    double least = high + (low - error), most = high + (low + error);
    return least == most ? least : NAN;
}
