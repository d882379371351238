/* The user's table, and the answer to "which centre is nearest?", as the kernels see them. */
#pragma once
#include "target.h"

/* Rows stored one after another, read in place. A float32 value means its exact widening. */
typedef struct {
    const void *data;
    ptrdiff_t count, columns;
    int is_float32;
} Rows;

/* Per row: its nearest centre and, unless NULL, bounds on its scaled distance to that centre (upper)
 * and to every other (lower). */
typedef struct {
    int32_t *labels;
    float *upper, *lower;
} Nearest;

/* Every bound is pushed outward by these. They are far more than float32's rounding of the bound and
 * float64's of the distance, underflow included, so upper < lower means that the reference sees no tie. */
#define MARGIN 0x1p-20f
#define FLOOR 0x1p-40f

static inline double value_at(const Rows *rows, ptrdiff_t row, ptrdiff_t column) {
    ptrdiff_t i = row * rows->columns + column;
    return rows->is_float32 ? ((const float *)rows->data)[i] : ((const double *)rows->data)[i];
}
