"""Reading an exact Accumulator: as it is, or rounded once, as math.fsum's result is."""

from fractions import Fraction
from math import fsum

from libc.math cimport ldexp
from libc.stdint cimport int64_t

from twinclust.fast.engine.exact.kernels cimport ACCUMULATOR_DIGITS, Accumulator
from twinclust.fast.engine.runtime.arena cimport PerThread, thread_local


cdef double rounded(const Accumulator* total) except? -1:
    # Half a digit fits a double exactly, so fsum has only a handful of exact terms to add.
    cdef int64_t digit
    cdef int place
    terms = []
    for place in range(ACCUMULATOR_DIGITS):
        digit = total.digits[place]
        if digit:
            terms.append(ldexp(digit % (1LL << 32), 32 * place - 1074))
            terms.append(ldexp(digit // (1LL << 32), 32 * (place + 1) - 1074))
    return fsum(terms)


cdef exact(const Accumulator* total):
    digits = enumerate([total.digits[i] for i in range(ACCUMULATOR_DIGITS)])
    return Fraction(sum([digit << 32 * place for place, digit in digits if digit]), int(2) ** 1074)


cdef Accumulator gathered(PerThread totals, int workers) noexcept:
    """The sum of each worker's Accumulator."""
    cdef Accumulator total = (<Accumulator*>thread_local(totals, 0))[0]
    cdef int worker, place
    for worker in range(1, workers):
        for place in range(ACCUMULATOR_DIGITS):
            total.digits[place] += (<Accumulator*>thread_local(totals, worker)).digits[place]
    return total


cdef double merged(PerThread totals, int workers) except? -1:
    cdef Accumulator total = gathered(totals, workers)
    return rounded(&total)
