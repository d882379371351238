from libc.math cimport exp

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.runtime.executor cimport Executor

cdef enum:  # in the order of the contract's KERNELS
    RBF, POLYNOMIAL, LINEAR


cdef struct Kernel:
    int kind, degree
    double gamma, coef0


cdef inline double similarity(Kernel kernel, double total) noexcept nogil:
    """The kernel of two rows, from their squared distance (for rbf) or their dot product."""
    cdef double product = 1
    cdef int _
    if kernel.kind == RBF:  # below −746, exp is 0, and slow to say so
        return exp(-kernel.gamma * total) if -kernel.gamma * total > -746 else 0
    if kernel.kind == POLYNOMIAL:
        for _ in range(kernel.degree):
            product *= kernel.gamma * total + kernel.coef0
        return product
    return total


cdef int fill_gram(Executor executor, Kernel kernel, Table a, Table b, gram) except -1
