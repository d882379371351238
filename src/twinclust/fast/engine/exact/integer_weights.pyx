"""Weights as multi-precision integers, so that their sums never round (cext/exact/integer_weights.h)."""

from fractions import Fraction
from math import ceil, frexp, nextafter

import numpy as np

from libc.math cimport ldexp
from libc.stdint cimport int32_t

from twinclust.fast.engine.runtime.arena cimport data_ptr


cpdef tuple split_into_limbs(weights, double largest):
    """(limbs, unit) such that weights[i] = Σ limbs[j, i]·2^(unit + j·LIMB_BITS). None exceeds `largest`."""
    cdef int unit = frexp(largest)[1]
    rest, limbs = np.array(weights, np.float64), []
    while not limbs or rest.any():
        unit -= LIMB_BITS
        limbs.append(cut_limb(rest, ldexp(1, unit)))
    return np.array(limbs[::-1]), unit


cdef cut_limb(double[::1] rest, double unit):
    """Take the whole units out of each value. The unit is a power of two, so nothing rounds."""
    result = np.empty(len(rest), np.int32)
    cdef int32_t[::1] limb = result
    cdef Py_ssize_t row
    for row in range(len(rest)):
        limb[row] = <int32_t>(rest[row] / unit)
        rest[row] -= limb[row] * unit
    return result


cdef fill_integer_weights(IntegerWeights* out, weights, threshold):
    """Make a total reach the whole number `threshold` just when math.fsum of its weights would.

    `weights` is an array, or None for ones. Returns the array that `out` points into: keep it.
    """
    if weights is None:
        out.limbs, out.of_rows, out.threshold[0] = 1, NULL, threshold
        return None
    # A weight beyond the threshold is enough on its own, however much it is.
    limbs, unit = split_into_limbs(np.minimum(weights, float(threshold)), threshold)
    by_row = np.ascontiguousarray(limbs.T)
    out.limbs, out.of_rows = len(limbs), <const int32_t*>data_ptr(by_row)
    # A sum halfway to the float below rounds up, because the last bit of a threshold under 2⁵² is 0.
    least_sum = (Fraction(nextafter(threshold, 0)) + threshold) / 2
    units = ceil(least_sum / Fraction(2) ** unit)
    for limb in range(out.limbs):
        units, out.threshold[limb] = divmod(units, 2 ** <object>LIMB_BITS)
    return by_row
