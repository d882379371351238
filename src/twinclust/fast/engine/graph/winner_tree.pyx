"""One pair for each row, and which of them comes first: a knock-out that is replayed as entries change."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t

from twinclust.fast.engine.graph.edges cimport Pair, in_order, no_pair, precedes
from twinclust.fast.engine.runtime.arena cimport thread_local
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.thread_pool cimport Task, run_shards
from twinclust.fast.lance_williams cimport Clusters

cdef enum:
    TURNS = 128  # between looks for Ctrl-C; a turn that takes long goes to the executor, which looks too


cdef class Tournament:
    """Match m is between the winners of matches 2m and 2m + 1. The entries are the last `size` places."""

    def __init__(self, Executor executor, Py_ssize_t size):
        self.executor, self.size = executor, size
        self.rounds = <Pair*>executor.arena.alloc(2 * size * sizeof(Pair))
        self.entries = self.rounds + size
        cdef Py_ssize_t place
        for place in range(2 * size):
            self.rounds[place] = no_pair()

    cdef void play_all(self) noexcept nogil:
        cdef Py_ssize_t match
        for match in range(self.size - 1, 0, -1):
            self.rounds[match] = self.rounds[
                2 * match + precedes(self.rounds[2 * match + 1], self.rounds[2 * match])
            ]

    cdef void enter(self, Py_ssize_t row, Pair pair) noexcept nogil:
        """Replace a row's entry."""
        cdef Py_ssize_t place = self.size + row
        self.rounds[place] = pair
        while place > 1:
            pair = self.rounds[place ^ precedes(self.rounds[place ^ 1], pair)]
            place >>= 1
            if self.rounds[place].own == pair.own != row:
                return  # the winner is as it was, here and in every later round
            self.rounds[place] = pair

    cdef int allow_offers(self) except -1:
        self.changed = self.executor.arena.per_thread((1 + self.size) * sizeof(int32_t))  # a count, then that many rows
        return 0

    cdef void offer(self, Pair pair, int worker) noexcept nogil:
        """From any thread, once for each row: keep the pair if it precedes its owner's entry."""
        cdef int32_t* changed = <int32_t*>thread_local(self.changed, worker)
        if precedes(pair, self.entries[pair.own]):
            self.entries[pair.own] = pair
            changed[0] += 1
            changed[changed[0]] = pair.own

    cdef Py_ssize_t play_offers(self) noexcept nogil:
        """An offer only improves an entry, so it rises until it meets a better one. Returns their number."""
        cdef int32_t* changed
        cdef Py_ssize_t worker, place, count = 0
        cdef Pair pair
        for worker in range(self.executor.threads):
            changed = <int32_t*>thread_local(self.changed, worker)
            count += changed[0]
            while changed[0]:
                place = self.size + changed[changed[0]]
                pair = self.rounds[place]
                while place > 1 and precedes(pair, self.rounds[place >> 1]):
                    place >>= 1
                    self.rounds[place] = pair
                changed[0] -= 1
        return count


cdef class Merging(Tournament):
    """The textbook's merges in the textbook's order, without a look at every pair (after Müllner, 2011).

    Each pair of clusters belongs to one of the two, and a cluster's entry never comes after a pair that it
    owns. A merge may leave entries that name pairs which have gone, and these are renewed only if they win.
    A winner that is still current is thus the first of all pairs.
    """

    def __init__(self, Clusters clusters):
        Tournament.__init__(self, clusters.executor, clusters.n)
        self.clusters = clusters

    cdef bint is_current(self, Pair pair) noexcept nogil:
        """Whether the two clusters still exist, and are that far apart."""

    cdef int renew(self, Py_ssize_t row) except -1 nogil:
        """Enter the first of the pairs that a cluster owns."""

    cdef int merge(self, Py_ssize_t a, Py_ssize_t b) except -1 nogil:
        """Add cluster b to cluster a, and make entries for the new pairs."""

    cdef int share_out(self, Task task, Py_ssize_t count, int shards_each) except -1:
        """Run one step in a few equal shards, so that each thread keeps to the part that is in its cache."""
        cdef Py_ssize_t shard = self.executor.grain or 1 + count // (shards_each * self.executor.threads)
        return run_shards(task, <void*>self, count, shard, self.executor.threads)

    cdef int merge_all(self, Pair* merges, Py_ssize_t done) except -1:
        """Write the merges that follow the first `done`."""
        cdef Pair pair
        cdef int turns
        while done < self.size - 1:
            turns = TURNS
            with nogil:
                while turns and done < self.size - 1:
                    pair, turns = self.winner(), turns - 1
                    if self.is_current(pair):
                        pair = in_order(pair)
                        merges[done] = Pair(self.clusters.height(pair.gap), pair.own, pair.other)
                        done += 1
                        self.enter(pair.other, no_pair())
                        self.merge(pair.own, pair.other)
                    else:
                        self.renew(pair.own)
            PyErr_CheckSignals()
        return 0


cdef class MergingByAge(Merging):
    """A cluster owns its pairs with older ones. A union is the youngest, so no other entry can improve."""

    def __init__(self, Clusters clusters):
        Merging.__init__(self, clusters)
        self.ages = <int32_t*>self.executor.arena.alloc(self.size * sizeof(int32_t))

    cdef int32_t new_age(self, Py_ssize_t row) noexcept nogil:
        """Ages count up from the oldest cluster, as dates of birth do."""
        self.ages[row], self.next_age = self.next_age, self.next_age + 1
        return self.ages[row]

    cdef bint is_current(self, Pair pair) noexcept nogil:
        return self.clusters.sizes[pair.other] and self.ages[pair.other] < self.ages[pair.own]
