/* The pass that checks a table's values, and finds the range of bits that exact sums must cover. */
#pragma once
#include "data/rows.h"

/* The largest magnitude (NaN beats all) and the smallest that is not zero (0 if all are). */
typedef struct {
    double largest, smallest;
} Magnitudes;

typedef struct {
    Magnitudes (*scan)(const Rows *rows, ptrdiff_t start, ptrdiff_t stop);
} magnitudes_kernels;

DECLARE_KERNELS(magnitudes)
