/* The Cholesky factor of a precision matrix, with the bits of `precision_cholesky` in the reference. */
#pragma once
#include "simd/dispatch.h"

typedef struct {
    /* Fill the lower triangle of `inverse`, which is zeroed, with L⁻¹. `upper` is scratch for Lᵀ.
     * Returns 0 if the covariance is not positive definite. */
    int (*invert)(const double *covariance, ptrdiff_t d, double *inverse, double *upper);
} cholesky_kernels;

DECLARE_KERNELS(cholesky)
