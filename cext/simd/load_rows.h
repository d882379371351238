/* Reading a table into vectors. */
#pragma once
#include "simd/prefetch.h"

/* Run a statement in two copies, one per element type, so that its loops never test the type. */
#define FOR_EITHER_TYPE(rows, statement)                 \
    if ((rows).is_float32) { (rows).is_float32 = 1; statement; } \
    else { (rows).is_float32 = 0; statement; }

/* Run a statement for each DLANES columns, with `column` and `width` set. Only the last is narrower. */
#define FOR_EACH_CHUNK(columns, ...)                                                      \
    {                                                                                     \
        ptrdiff_t column = 0;                                                             \
        for (; column + DLANES <= (columns); column += DLANES) { const int width = DLANES; __VA_ARGS__; } \
        if (column < (columns)) { const int width = (int)((columns) - column) & (DLANES - 1); __VA_ARGS__; } \
    }

/* `width` values of a row from `column` on, then zeros. */
INLINE vd load_chunk(Rows rows, ptrdiff_t row, ptrdiff_t column, int width) {
    const float *floats = rows.data;
    const double *doubles = rows.data;
    ptrdiff_t i = row * rows.columns + column;
    if (width == DLANES) return rows.is_float32 ? vd_widen(floats + i) : vd_load(doubles + i);
    return rows.is_float32 ? vd_widen_first(floats + i, width) : vd_load_first(doubles + i, width);
}

/* `size` row numbers from a list of which `count` remain. A short list repeats its last row in `spare`. */
INLINE const int32_t *next_rows(const int32_t *list, ptrdiff_t count, int size, int32_t *spare) {
    if (count >= size) return list;
    for (int i = 0; i < size; i++) spare[i] = list[MIN(i, count - 1)];
    return spare;
}
