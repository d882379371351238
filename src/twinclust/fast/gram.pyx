"""Kernels: the twin of reference/gram.py.

Beyond the reference: squared distances and dot products are worked out many to a SIMD vector, each lane
adding from left to right, and a square matrix takes one half from the other. Swapping two rows changes
no product and no square, and `exp` is the same C function, so the bits are the reference's.
"""

from typing import Any

import numpy as np

from libc.math cimport exp

from twinclust.fast.distance cimport prepare
from twinclust.fast.engine.data.dense_rows cimport Table, squared_distance
from twinclust.fast.engine.metric.kernels cimport AS_IT_IS, DOT_PRODUCT, SUM_OF_SQUARES, Metric
from twinclust.fast.engine.metric.pairwise cimport Blocks, point_blocks
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances

from twinclust.contract import inputs
from twinclust.contract.kernel_kmeans import KERNELS, check_kernel, check_room
from twinclust.contract.metrics import BYTES_IN_ARRAY

cdef enum:
    RBF, POLYNOMIAL, LINEAR

cdef enum:
    SIDE = 64  # of a block that stays in the cache until it has been mirrored
    PAGE = 512  # values in a page of memory

# Below this, exp is 0, and slow to say so.
cdef double VANISHING = -746


cdef double dot_product(Table a, Py_ssize_t i, Table b, Py_ssize_t j) noexcept nogil:
    """Σ a·b, added from left to right."""
    cdef double total = 0
    cdef Py_ssize_t column
    for column in range(a.d):
        total += a.at(i, column) * b.at(j, column)
    return total


cdef struct Kernel:
    int kind, degree
    double gamma, coef0


cdef inline double similarity(Kernel kernel, double measure) noexcept nogil:
    """The kernel of two rows, from their squared distance (for rbf) or their dot product."""
    cdef double product = 1
    cdef int _
    if kernel.kind == RBF:
        return exp(-kernel.gamma * measure) if -kernel.gamma * measure > VANISHING else 0
    if kernel.kind == POLYNOMIAL:
        for _ in range(kernel.degree):
            product *= kernel.gamma * measure + kernel.coef0
        return product
    return measure


cdef class Filling:
    cdef Kernel kernel
    cdef Blocks rows, others
    cdef double* out

    cdef void plain(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef Py_ssize_t i, j
        cdef double measure
        for i in range(start, stop):
            for j in range(self.others.n):
                if self.kernel.kind == RBF:
                    measure = squared_distance(self.rows.space.points, i, self.others.space.points, j)
                else:
                    measure = dot_product(self.rows.space.points, i, self.others.space.points, j)
                self.out[i * self.others.n + j] = similarity(self.kernel, measure)

    cdef void block(self, Py_ssize_t start, Py_ssize_t first) noexcept nogil:
        cdef double values[SIDE][SIDE]
        cdef Py_ssize_t width = self.others.n, i, j
        cdef Py_ssize_t down = min(<Py_ssize_t>SIDE, self.rows.n - start)
        cdef Py_ssize_t across = min(<Py_ssize_t>SIDE, width - first)
        cdef Kernel kernel = self.kernel
        cdef double* corner = self.out + start * width + first
        self.rows.kernels.block(
            Metric(SUM_OF_SQUARES if kernel.kind == RBF else DOT_PRODUCT, AS_IT_IS), self.rows.space.d,
            self.rows.panels, start, start + down, self.others.panels, first, first + across, values[0], SIDE,
        )
        cdef bint on_diagonal = self.others is self.rows and first == start
        for i in range(down):
            for j in range(i if on_diagonal else 0):
                corner[i * width + j] = values[j][i]
            for j in range(i if on_diagonal else 0, across):
                corner[i * width + j] = values[i][j] = similarity(kernel, values[i][j])
        if self.others is self.rows and not on_diagonal:
            corner = self.out + first * width + start
            for j in range(across):
                for i in range(down):
                    corner[j * width + i] = values[i][j]

    cdef void blocks(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef Py_ssize_t first
        while start < stop:
            first = start if self.others is self.rows else 0
            while first < self.others.n:
                self.block(start, first)
                first += SIDE
            start += SIDE


cdef void filling_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    if not (<Filling>context).rows.executor.plain:
        (<Filling>context).blocks(start, stop)
    else:
        (<Filling>context).plain(start, stop)


cdef void touch_shard(void* values, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Py_ssize_t page
    for page in range(start, stop):
        (<double*>values)[page * PAGE] = 0


cdef Blocks laid_out(Executor executor, Table points):
    cdef Space space = Space.__new__(Space)
    space.points, space.n, space.d = points, points.n, points.d
    return point_blocks(executor, space)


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
    cdef Table rows = prepare(points)
    cdef Table targets = rows if others is None else prepare(others, "euclidean", "others")
    inputs.check_columns("others", targets.d, rows.d)
    check_room(rows.n, targets.n, BYTES_IN_ARRAY)
    gram = np.empty((rows.n, targets.n))
    cdef Executor executor = Executor(<double>rows.n * targets.n * (rows.d + 8))
    cdef Filling job = Filling()
    job.kernel, job.out = Kernel(KERNELS.index(kernel), degree, gamma, coef0), <double*>data_ptr(gram)
    job.rows = laid_out(executor, rows)
    job.others = job.rows if others is None else laid_out(executor, targets)
    # A mirror image reaches every page. Left to the first shard, fetching them all would hold up Ctrl-C.
    executor.parallel_for(touch_shard, job.out, gram.size // PAGE, 500)
    executor.parallel_for(filling_shard, <void*>job, rows.n, targets.n * (3 + job.rows.nanoseconds), SIDE)
    count_distances(gram.size, 0, gram.size if executor.plain or others is not None else (gram.size + rows.n) // 2)
    return gram
