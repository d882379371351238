/* Reading and checking precomputed distances, in float32 or float64. */
#pragma once
#include "data/rows.h"

typedef struct {
    double largest; /* of the finite distances */
    double skew;    /* the most by which the halves differ, or the diagonal differs from 0 */
    int broken;     /* some value is negative or NaN */
} MatrixCheck;

typedef struct {
    /* So many of a matrix's values, from `place` on, in float64 and with −0 as 0. */
    void (*copy)(const Rows *matrix, ptrdiff_t place, ptrdiff_t count, double *out);

    /* Check some rows of a square matrix, from the diagonal on, against their mirror image.
     * The matrix has at least MOST_LANES rows, unless the target is scalar. */
    void (*check)(const Rows *matrix, ptrdiff_t start, ptrdiff_t stop, MatrixCheck *found);
} distance_matrix_kernels;

DECLARE_KERNELS(distance_matrix)
