/* The user's table, as the kernels see it. */
#pragma once
#include "simd/dispatch.h"

/* Rows stored one after another, read in place. A float32 value means its exact widening. */
typedef struct {
    const void *data;
    ptrdiff_t count, columns;
    int is_float32;
} Rows;

static inline double value_at(const Rows *rows, ptrdiff_t row, ptrdiff_t column) {
    ptrdiff_t i = row * rows->columns + column;
    return rows->is_float32 ? ((const float *)rows->data)[i] : ((const double *)rows->data)[i];
}
