from twinclust.fast.engine.graph.edges cimport Edge
from twinclust.fast.engine.graph.winner_tree cimport WinnerTree
from twinclust.fast.engine.runtime.thread_pool cimport Task


cdef class GenericAlgorithm(WinnerTree):
    cdef bint is_current(self, Edge edge) noexcept nogil
    cdef int renew(self, Py_ssize_t row) except -1 nogil
    cdef int merge(self, Py_ssize_t a, Py_ssize_t b) except -1 nogil
    cdef int run_step(self, Task task, Py_ssize_t count) except -1
    cdef int merge_all(self, Edge* merges, Py_ssize_t done) except -1
