/* Rows that are mostly zeros, in compressed sparse row (CSR) form. */
#pragma once
#include "data/rows.h"

/* Row r has the cells from starts[r] up to starts[r + 1], in any order, and no column twice. */
typedef struct {
    Rows values; /* one column, with a row for each cell */
    const int32_t *columns;
    const int64_t *starts;
} SparseRows;

static inline double cell_value(const SparseRows *rows, ptrdiff_t cell) {
    const void *data = rows->values.data;
    return rows->values.is_float32 ? ((const float *)data)[cell] : ((const double *)data)[cell];
}

/* A row's stored values, as a dense table of one row. */
static inline Rows row_values(const SparseRows *rows, ptrdiff_t row) {
    int is_float32 = rows->values.is_float32;
    const char *first = (const char *)rows->values.data + rows->starts[row] * (is_float32 ? 4 : 8);
    return (Rows){first, 1, rows->starts[row + 1] - rows->starts[row], is_float32};
}
