"""`contract.mixture.over_blocks` on many threads, in memory that grows only with the log of the rows.

A thread takes a *leaf*: a run of blocks whose length is a power of two, and so a whole subtree. Within a leaf
and between leaves, summaries merge as a binary counter carries, which builds the very same tree.
"""

import numpy as np

from libc.string cimport memcpy

from twinclust.fast.accel.mixture.kernels cimport EM_BLOCK
from twinclust.fast.engine.runtime.arena cimport data_ptr, thread_local
from twinclust.fast.gaussians cimport Density

cdef Py_ssize_t LEAVES_PER_THREAD = 32  # at a time: enough that the last one leaves little idle time
cdef Py_ssize_t LEAF_MEMORY = 1 << 21  # bytes for their summaries: fresh pages cost more than idle time
cdef double LONGEST_LEAF = 2e6  # nanoseconds, so that Ctrl-C is heard


cdef class BlockTree(Density):
    """A subclass says how to summarise a block and how to merge two summaries."""

    cdef void summarise(self, Py_ssize_t start, Py_ssize_t count, double* out, int worker) noexcept nogil:
        pass

    cdef void combine(self, double* into, const double* other, int worker) noexcept nogil:
        pass

    cdef over_blocks(self, Py_ssize_t size):
        """The summary of all the rows, as an array of `size` numbers."""
        cdef Py_ssize_t length = size * sizeof(double), threads = self.executor.threads, n = self.points.n
        cdef Py_ssize_t wave = threads * max(2, min(LEAVES_PER_THREAD, LEAF_MEMORY // (length * threads)))
        cdef Py_ssize_t leaf, depth = 1
        self.size, self.span, self.first_leaf = size, EM_BLOCK, 0
        while self.span * wave < n and self.span * self.nanoseconds < LONGEST_LEAF:
            self.span, depth = 2 * self.span, depth + 1
        count = (n - 1) // self.span + 1
        leaves, stack = np.empty((min(wave, count), size)), np.empty((int(count).bit_length(), size))
        self.leaves, self.stacks = <double*>data_ptr(leaves), self.executor.arena.per_thread(depth * length)
        cdef double* top = <double*>data_ptr(stack)
        while self.first_leaf < count:
            wave = min(wave, count - self.first_leaf)
            self.executor.parallel_for(leaf_shard, <void*>self, wave, self.span * self.nanoseconds, 1, 1)
            for leaf in range(wave):
                memcpy(top, self.leaves + leaf * size, length)
                self.first_leaf += 1
                top = self.carry(top, self.first_leaf, self.first_leaf == count, 0)
        return stack[0].copy()

    cdef void leaf(self, Py_ssize_t number, int worker) noexcept nogil:
        cdef Py_ssize_t start = (self.first_leaf + number) * self.span, blocks = 0
        cdef Py_ssize_t stop = min(start + self.span, self.points.n)
        cdef double* top = <double*>thread_local(self.stacks, worker)
        while start < stop:
            self.summarise(start, min(stop - start, <Py_ssize_t>EM_BLOCK), top, worker)
            start, blocks = start + EM_BLOCK, blocks + 1
            top = self.carry(top, blocks, start >= stop, worker)
        memcpy(self.leaves + number * self.size, top - self.size, self.size * sizeof(double))

    cdef double* carry(self, double* top, Py_ssize_t count, bint is_last, int worker) noexcept nogil:
        """The `count`th summary lies at `top`. Merge the subtrees that it completes; return the free place.

        The stack held one subtree for each bit set in count − 1, the smallest on top.
        """
        cdef Py_ssize_t waiting = count - 1
        while waiting & 1 or (is_last and waiting):
            if waiting & 1:
                top -= self.size
                self.combine(top, top + self.size, worker)
            waiting >>= 1
        return top + self.size


cdef void leaf_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Py_ssize_t number
    for number in range(start, stop):
        (<BlockTree>context).leaf(number, worker)
