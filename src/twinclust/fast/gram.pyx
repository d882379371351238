"""Kernels: the twin of reference/gram.py.

Beyond the reference, accel/kernel_kmeans works out squared distances and dot products many to a SIMD vector,
each lane adding from left to right, and takes one half of a square matrix from the other. Swapping two rows
changes no product and no square, and `exp` is the same C function, so the bits are the reference's.
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals

from twinclust.fast.accel.kernel_kmeans.gram_blocks cimport RBF, Kernel, fill_gram, similarity
from twinclust.fast.distance cimport prepare
from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances, take_route

from twinclust.contract import inputs
from twinclust.contract.kernel_kmeans import KERNELS, check_kernel, check_room
from twinclust.contract.metrics import BYTES_IN_ARRAY


def kernel_matrix(
    points: Any,
    others: Any = None,
    kernel: str = "rbf",
    gamma: float = 1.0,
    degree: int = 3,
    coef0: float = 1.0,
) -> np.ndarray:
    """The kernel of each point with each point, or with each of `others`."""
    check_kernel(kernel, gamma, degree, coef0)
    cdef Table a = prepare(points)
    cdef Table b = a if others is None else prepare(others, "euclidean", "others")
    inputs.check_columns("others", b.d, a.d)
    check_room(a.n, b.n, BYTES_IN_ARRAY)
    cdef Kernel formula = Kernel(KERNELS.index(kernel), degree, gamma, coef0)
    cdef Executor executor = Executor(<double>a.n * b.n * (a.d + 8))
    gram = np.empty((a.n, b.n))
    if take_route("plain loop" if executor.plain else "SIMD blocks") == "plain loop":
        all_pairs(formula, a.float64(), b.float64(), gram)
    else:
        fill_gram(executor, formula, a, b, gram)
    return gram


cdef all_pairs(Kernel kernel, const double[:, ::1] a, const double[:, ::1] b, double[:, ::1] gram):
    cdef Py_ssize_t i, j, column
    cdef double total, x, y
    for i in range(a.shape[0]):
        for j in range(b.shape[0]):
            total = 0
            for column in range(a.shape[1]):
                x, y = a[i, column], b[j, column]
                total += (x - y) * (x - y) if kernel.kind == RBF else x * y
            gram[i, j] = similarity(kernel, total)
        PyErr_CheckSignals()
    count_distances(gram.size, 0, gram.size)
