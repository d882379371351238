"""The minimum spanning tree: which algorithm to use, and Prim's with a tournament, threads and a screen."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.string cimport memmove

from twinclust.fast.accel.linkage.centroid_index cimport (
    BLOCK, SHARE, Probe, Roster, can_screen, marks_for, roster_of
)
from twinclust.fast.engine.data.distance_matrix cimport Matrix
from twinclust.fast.engine.graph.edges cimport (
    Pair, distinct_rows, lowest_bit, new_pairs, no_pair, place_in, precedes, sorted_pairs
)
from twinclust.fast.engine.graph.mst_boruvka cimport boruvka
from twinclust.fast.engine.graph.mst_dense cimport span_matrix
from twinclust.fast.engine.graph.winner_tree cimport Tournament
from twinclust.fast.engine.metric.kernels cimport reduced_of
from twinclust.fast.engine.metric.pairwise cimport distance_matrix
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.executor cimport Executor

from twinclust.contract.linkage import is_wide

cdef enum:
    FEW_COLUMNS = 5  # up to here a k-d tree always pays; each further column doubles the rows that it needs
    LEAST_TREE_ROWS = 64
    USUAL_OFFERS = 24  # for each row, on top of one at every eighth step

cdef double TIDY_AT = 0.9  # the share of the roster's places that is left when it closes ranks


cdef class Prim(Tournament):
    """Each row outside the tree enters its shortest edge to the tree, and the winner joins."""

    cdef Space space
    cdef int32_t newest

    cdef bint grow(self, Pair* edges, Py_ssize_t count, bint may_give_up=False) except -1:
        """Write the edges, or give up if they keep improving: the rows then lie along a few dimensions."""
        cdef Py_ssize_t found, allowance = USUAL_OFFERS * count
        self.allow_offers()
        for found in range(count):
            self.reach_out()
            allowance += (count - found) // 8 - self.play_offers()
            if allowance < 0 and may_give_up:
                return False
            edges[found] = self.winner()
            self.newest = edges[found].own
            self.enter(self.newest, no_pair())
        return True

    cdef int reach_out(self) except -1:
        """Move the newest row into the tree, and offer its edges to the rows outside."""


cdef class ExactPrim(Prim):
    cdef int32_t* outside  # in order
    cdef Py_ssize_t count

    def __init__(self, Executor executor, Space space):
        super().__init__(executor, space.n)
        self.space, self.count = space, space.n
        self.outside = <int32_t*>executor.arena.alloc(space.n * sizeof(int32_t))
        cdef Py_ssize_t row
        for row in range(space.n):
            self.outside[row] = row

    cdef int reach_out(self) except -1:
        cdef Py_ssize_t place = place_in(self.outside, self.count, self.newest)
        self.count -= 1
        memmove(self.outside + place, self.outside + place + 1, (self.count - place) * sizeof(int32_t))
        return self.executor.parallel_for(measuring_shard, <void*>self, self.count, 3 + self.space.d)

    cdef void measure(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
        cdef int32_t row
        for row in self.outside[start:stop]:
            self.offer(Pair(self.space.distance(row, self.newest), row, self.newest), worker)


cdef void measuring_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    (<ExactPrim>context).measure(start, stop, worker)


cdef class ScreenedPrim(Prim):
    """A row's SHARE in the roster is the limit for an estimate that might improve its edge."""

    cdef Roster roster
    cdef Probe probe
    cdef float* values

    def __init__(self, Executor executor, Space space, members):
        super().__init__(executor, space.n)
        self.space, self.roster = space, roster_of(executor, space.points, members, NULL)
        self.values = <float*>executor.arena.alloc(space.d * sizeof(float))
        cdef Py_ssize_t place
        for place in range(self.roster.places):
            self.roster.lane(0, place)[SHARE * BLOCK] = INFINITY

    cdef int reach_out(self) except -1:
        self.probe = self.roster.probe(self.newest, self.values)
        self.probe.factor = self.probe.age = 1
        self.roster.retire(self.newest)
        if self.roster.live + BLOCK <= self.roster.places * TIDY_AT:
            self.roster.close_ranks()
        return self.executor.parallel_for(screening_shard, <void*>self, self.roster.blocks[0],
                             self.roster.block_nanoseconds(), 1)

    cdef void screen(self, Py_ssize_t first, unsigned marked, int worker) noexcept nogil:
        """Offer edges to the rows that pass, in the marked blocks from `first`."""
        cdef float estimates[BLOCK]
        cdef const float* blocks = self.roster.block(0, first)
        cdef unsigned lanes
        cdef int number = 0
        while marked:
            lanes = self.roster.kernels.clusters(&self.probe, blocks, &marked, &number, estimates)
            while lanes:
                self.measure(self.roster.rows[(first + number) * BLOCK + lowest_bit(lanes)], worker)
                lanes &= lanes - 1

    cdef void measure(self, int32_t row, int worker) noexcept nogil:
        cdef Pair edge = Pair(self.space.distance(row, self.newest), row, self.newest)
        cdef double square = reduced_of(edge.gap, self.space.formula)
        if precedes(edge, self.entries[row]):
            self.roster.lane_of(row)[SHARE * BLOCK] = square * self.roster.stretch
            self.offer(edge, worker)


cdef void screening_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    while start < stop:
        (<ScreenedPrim>context).screen(start, marks_for(start, start, stop), worker)
        start += BLOCK


cdef int span_rows(Executor executor, Space space, Pair* edges) except -1:
    members = distinct_rows(space.points, edges)
    cdef Py_ssize_t n = len(members), extra_columns = min(space.d - FEW_COLUMNS, 40)
    cdef bint prunes = executor.settings.pruning
    cdef Pair* rest = edges + space.n - n
    if prunes and (extra_columns <= 0 or n >> extra_columns >= LEAST_TREE_ROWS):
        boruvka(executor, space, members, rest)
    elif not can_screen(executor, space.points):
        ExactPrim(executor, space).grow(edges, space.n - 1)
    elif not ScreenedPrim(executor, space, members).grow(rest, n - 1, prunes):
        boruvka(executor, space, members, rest)
    return 0


cdef sorted_spanning_tree(Executor executor, Space space):
    edges = new_pairs(space.n - 1)
    cdef bint has_rows = space.metric.has_screen
    if has_rows and space.n > 1 and is_wide(space.n, space.d) and executor.settings.screen == "auto":
        span_matrix(executor, Matrix(distance_matrix(executor, space, True)), <Pair*>data_ptr(edges))
    elif has_rows:
        span_rows(executor, space, <Pair*>data_ptr(edges))
    elif space.is_precomputed:
        span_matrix(executor, space.matrix, <Pair*>data_ptr(edges))
    else:
        ExactPrim(executor, space).grow(<Pair*>data_ptr(edges), space.n - 1)
    return sorted_pairs(edges)
