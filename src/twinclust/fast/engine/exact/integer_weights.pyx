"""Weights and `min_samples` as whole numbers, so that sums of weights never round (cext/exact/integer_weights.h)."""

from fractions import Fraction
from math import ceil, frexp

import numpy as np

from libc.math cimport ldexp, nextafter
from libc.stdint cimport int64_t

from twinclust.fast.engine.data.dense_rows cimport Weights
from twinclust.fast.engine.runtime.arena cimport data_ptr


cdef class Weighing:
    def __init__(self, Weights weights, min_samples):
        self.masses.limbs, self.masses.debt[0] = 1, -min_samples
        self.typical_count = min_samples
        if weights.array is None:
            return
        # A weight beyond min_samples is enough on its own, however much it is.
        values = np.minimum(weights.array, float(min_samples))
        self.typical_count /= values.mean()
        is_whole = (values == np.floor(values)).all()
        cdef int unit = 0 if is_whole else frexp(weights.magnitudes.smallest)[1] - 53
        cdef Py_ssize_t limb, limbs = (min_samples.bit_length() - unit - 1) // LIMB_BITS + 1
        self.array = split(values, unit, limbs)
        self.masses.limbs, self.masses.of_rows = limbs, <const int64_t*>data_ptr(self.array)
        # A sum halfway to the float below rounds up, because min_samples' last bit is 0.
        least = (Fraction(nextafter(min_samples, 0)) + min_samples) / 2
        debt = ceil(least / Fraction(2) ** int(unit))
        for limb in range(limbs):
            debt, digit = divmod(debt, 2 ** <object>LIMB_BITS)
            self.masses.debt[limb] = -digit


cdef split(const double[::1] values, int unit, Py_ssize_t limbs):
    """Each value, a whole multiple of 2^unit, as its digits in base 2^LIMB_BITS. No step rounds."""
    result = np.empty((len(values), limbs), np.int64)
    cdef int64_t* digits = <int64_t*>data_ptr(result)
    cdef double scale = ldexp(1, -unit - LIMB_BITS * (limbs - 1)), base = ldexp(1, LIMB_BITS), rest
    cdef Py_ssize_t row, limb
    for row in range(len(values)):
        rest = values[row] * scale
        for limb in reversed(range(limbs)):
            digits[row * limbs + limb] = <int64_t>rest
            rest = (rest - <int64_t>rest) * base
    return result
