"""A kernel matrix, a square block at a time. Below the diagonal, blocks are mirror images."""

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.metric.kernels cimport AS_IT_IS, DOT_PRODUCT, SUM_OF_SQUARES, Metric
from twinclust.fast.engine.metric.pairwise cimport Blocks, table_blocks
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances

cdef enum:
    SIDE = 64  # of a block that stays in the cache until it has been mirrored
    PAGE = 512  # values in a page of memory


cdef class GramTask:
    cdef Kernel kernel
    cdef Blocks a, b
    cdef double* gram

    cdef void fill_block(self, Py_ssize_t top, Py_ssize_t left) noexcept nogil:
        cdef double values[SIDE][SIDE]
        cdef Kernel kernel = self.kernel
        cdef Py_ssize_t width = self.b.n, i, j
        cdef Py_ssize_t down = min(
            <Py_ssize_t>SIDE, self.a.n - top
        ), across = min(<Py_ssize_t>SIDE, width - left)
        cdef double* corner = self.gram + top * width + left
        self.a.kernels.block(
            Metric(SUM_OF_SQUARES if kernel.kind == RBF else DOT_PRODUCT, AS_IT_IS, 2), self.a.table.d,
            self.a.panels, top, top + down, self.b.panels, left, left + across, values[0], SIDE,
        )
        cdef bint on_diagonal = self.b is self.a and left == top
        for i in range(down):
            for j in range(i if on_diagonal else 0):
                corner[i * width + j] = values[j][i]
            for j in range(i if on_diagonal else 0, across):
                corner[i * width + j] = values[i][j] = similarity(kernel, values[i][j])
        if self.b is self.a and not on_diagonal:
            corner = self.gram + left * width + top
            for j in range(across):
                for i in range(down):
                    corner[j * width + i] = values[i][j]

    cdef void fill_rows(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef Py_ssize_t i, j
        for i in range(start // SIDE, (stop + SIDE - 1) // SIDE):
            for j in range(i if self.b is self.a else 0, (self.b.n + SIDE - 1) // SIDE):
                self.fill_block(i * SIDE, j * SIDE)


cdef void rows_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    (<GramTask>context).fill_rows(start, stop)


cdef void touch_shard(void* values, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Py_ssize_t page
    for page in range(start, stop):
        (<double*>values)[page * PAGE] = 0


cdef int fill_gram(Executor executor, Kernel kernel, Table a, Table b, gram) except -1:
    cdef GramTask task = GramTask()
    task.kernel, task.gram, task.a = kernel, <double*>data_ptr(gram), table_blocks(executor, a)
    task.b = task.a if b is a else table_blocks(executor, b)
    # A mirror image reaches every page. Left to the first shard, fetching them all would hold up Ctrl-C.
    executor.parallel_for(touch_shard, task.gram, gram.size // PAGE, 500)
    executor.parallel_for(rows_shard, <void*>task, a.n, b.n * (3 + task.a.nanoseconds), SIDE)
    return count_distances(gram.size, 0, (gram.size + a.n) // 2 if b is a else gram.size)
