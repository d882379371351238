"""Reading an exact Accumulator: as it is, or rounded once, as math.fsum's result is."""

from fractions import Fraction

from twinclust.fast.engine.exact.kernels cimport ACCUMULATOR_DIGITS, Accumulator, accumulator_round
from twinclust.fast.engine.runtime.arena cimport PerThread, thread_local


cdef double rounded(const Accumulator* total) noexcept nogil:
    return accumulator_round(total[0])


cdef exact(const Accumulator* total):
    """The total as a Fraction."""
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
