"""Müllner's generic algorithm (2011): the textbook's merges in the textbook's order, from a priority queue.

Each pair of clusters belongs to one of the two, and a cluster's entry never comes after a pair that it owns.
A merge may leave entries that name pairs which have gone, and these are renewed only if they win. A winner
that is still current is thus the first of all pairs.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY

from twinclust.fast.engine.graph.edges cimport Edge, lower_row_first, no_edge
from twinclust.fast.engine.runtime.thread_pool cimport Task, run_shards

cdef enum:
    TURNS = 128  # between looks for Ctrl-C; a turn that takes long goes to the thread pool, which looks too


cdef class GenericAlgorithm(WinnerTree):
    """The loop is `merge_all`. Subclasses (centroid_index.pyx, matrix.pyx) give the first three methods."""

    cdef bint is_current(self, Edge edge) noexcept nogil:
        """Whether the two clusters still exist, and have that dissimilarity."""

    cdef int renew(self, Py_ssize_t row) except -1 nogil:
        """Enter the first of the pairs that a cluster owns."""

    cdef int merge(self, Py_ssize_t a, Py_ssize_t b) except -1 nogil:
        """Merge cluster b into cluster a, and make entries for the new pairs."""

    cdef int run_step(self, Task task, Py_ssize_t count) except -1:
        """Run a task in two shards a thread, so that each keeps to the part that is in its cache."""
        cdef Py_ssize_t shard = self.executor.grain or 1 + count // (2 * self.executor.threads)
        return run_shards(task, <void*>self, count, shard, self.executor.threads)

    cdef int merge_all(self, Edge* merges, Py_ssize_t done) except -1:
        """Write the merges that follow the first `done`. If no finite pair is left, the rest are infinite."""
        cdef Edge edge
        cdef int turns
        while done < self.size - 1:
            turns = TURNS
            with nogil:
                while turns and done < self.size - 1:
                    turns -= 1
                    edge = self.nodes[1]  # the winner
                    if edge.weight < INFINITY and not self.is_current(edge):
                        self.renew(edge.row)
                        continue
                    merges[done] = edge = lower_row_first(edge)
                    done += 1
                    if edge.weight < INFINITY:
                        self.enter(edge.partner, no_edge())
                        self.merge(edge.row, edge.partner)
            PyErr_CheckSignals()
        return 0
