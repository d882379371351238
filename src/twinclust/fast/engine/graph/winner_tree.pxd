from libc.stdint cimport int32_t

from twinclust.fast.engine.graph.edges cimport Pair
from twinclust.fast.engine.runtime.arena cimport PerThread
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.thread_pool cimport Task
from twinclust.fast.lance_williams cimport Clusters


cdef class Tournament:
    cdef Executor executor
    cdef Py_ssize_t size
    cdef Pair* rounds
    cdef Pair* entries
    cdef PerThread changed

    cdef void play_all(self) noexcept nogil
    cdef void enter(self, Py_ssize_t row, Pair pair) noexcept nogil
    cdef int allow_offers(self) except -1
    cdef void offer(self, Pair pair, int worker) noexcept nogil
    cdef Py_ssize_t play_offers(self) noexcept nogil

    cdef inline Pair winner(self) noexcept nogil:
        return self.rounds[1]


cdef class Merging(Tournament):
    cdef Clusters clusters

    cdef bint is_current(self, Pair pair) noexcept nogil
    cdef int renew(self, Py_ssize_t row) except -1 nogil
    cdef int merge(self, Py_ssize_t a, Py_ssize_t b) except -1 nogil
    cdef int share_out(self, Task task, Py_ssize_t count, int shards_each) except -1
    cdef int merge_all(self, Pair* merges, Py_ssize_t done) except -1


cdef class MergingByAge(Merging):
    cdef int32_t* ages
    cdef int32_t next_age

    cdef int32_t new_age(self, Py_ssize_t row) noexcept nogil
