"""Reading an exact Total: as it is, or rounded once, as math.fsum's result is."""

from fractions import Fraction
from math import fsum

from libc.math cimport ldexp
from libc.stdint cimport int64_t

from twinclust.fast.support.crew cimport PerWorker, share
from twinclust.fast.support.kernels cimport TOTAL_DIGITS, Total


cdef double rounded(const Total* total) except? -1:
    # Half a digit fits a double exactly, so fsum has only a handful of exact terms to add.
    cdef int64_t digit
    cdef int place
    terms = []
    for place in range(TOTAL_DIGITS):
        digit = total.digits[place]
        if digit:
            terms.append(ldexp(digit % (1LL << 32), 32 * place - 1074))
            terms.append(ldexp(digit // (1LL << 32), 32 * (place + 1) - 1074))
    return fsum(terms)


cdef exact(const Total* total):
    digits = enumerate([total.digits[i] for i in range(TOTAL_DIGITS)])
    return Fraction(sum([digit << 32 * place for place, digit in digits if digit]), int(2) ** 1074)


cdef Total gathered(PerWorker totals, int workers) noexcept:
    """The sum of each worker's Total."""
    cdef Total total = (<Total*>share(totals, 0))[0]
    cdef int worker, place
    for worker in range(1, workers):
        for place in range(TOTAL_DIGITS):
            total.digits[place] += (<Total*>share(totals, worker)).digits[place]
    return total


cdef double merged(PerWorker totals, int workers) except? -1:
    cdef Total total = gathered(totals, workers)
    return rounded(&total)
