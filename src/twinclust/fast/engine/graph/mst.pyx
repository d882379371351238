"""The minimum spanning tree of a space: which algorithm runs when, and Prim's, screened or exact."""

import numpy as np

from libc.math cimport INFINITY, ldexp
from libc.stdint cimport int32_t

from twinclust.fast.engine.data.distance_matrix cimport Matrix, unchecked_matrix
from twinclust.fast.engine.graph.edges cimport Edge, distinct_rows, new_edges, no_edge, precedes, sorted_edges
from twinclust.fast.engine.graph.mst_boruvka cimport boruvka_on_tree
from twinclust.fast.engine.graph.mst_dense cimport boruvka_on_matrix
from twinclust.fast.engine.graph.point_index cimport (
    BLOCK, PointIndex, Query, blocks_for, first_marks, lowest_bit, suits_float32
)
from twinclust.fast.engine.graph.winner_tree cimport WinnerTree
from twinclust.fast.engine.metric.kernels cimport reduced_of
from twinclust.fast.engine.metric.pairwise cimport Blocks, distance_matrix, point_blocks, suits_matrix
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport take_route

cdef enum:
    FEW_COLUMNS = 5  # up to here a k-d tree always pays; each further column doubles the rows that it needs
    LEAST_TREE_ROWS = 64
    USUAL_OFFERS = 24  # in Prim's algorithm, for each row, on top of one at every eighth step


cdef Executor executor_for_tree(Space space):
    """A step of Prim's algorithm is short, so a thread needs more work than usual to repay it."""
    return Executor(space.work, 1.5e6 * space.d / (space.d + 16))


cdef minimum_spanning_tree(Executor executor, Space space, core_distances=None):
    """The edges, sorted. With `core_distances`, an edge weighs at least the core distance of each end (mutual
    reachability). Ties are then so common that any one of the lightest trees may be returned."""
    cdef const double* cores = NULL
    if core_distances is not None:
        core_distances = np.ascontiguousarray(core_distances, np.float64).reshape(space.n) + 0.0
        cores = <double*>data_ptr(core_distances)
    result = new_edges(space.n - 1)
    cdef Edge* edges = <Edge*>data_ptr(result)
    if space.is_precomputed or suits_matrix(executor, space):
        take_route("Borůvka on a matrix")
        padded = np.zeros(space.n + MOST_LANES)
        padded[:space.n] = core_distances if cores else 0
        boruvka_on_matrix(executor, matrix_of(executor, space), <double*>data_ptr(padded), edges)
        return sorted_edges(result)
    if space.metric.allows_gaps:
        rows = np.arange(space.n, dtype=np.int32)
    else:
        rows = distinct_rows(space.points, cores, edges)
    plan(executor, space, rows, cores, edges + space.n - len(rows))
    if len(rows) < space.n and not cores:
        reattach_copies(result[:space.n - len(rows)], result[space.n - len(rows):], space.n)
    return sorted_edges(result)


cdef Matrix matrix_of(Executor executor, Space space):
    if space.is_precomputed:
        return space.matrix
    return unchecked_matrix(distance_matrix(executor, space, True), space.n)


cdef int plan(Executor executor, Space space, rows, const double* cores, Edge* edges) except -1:
    """Write the edges that span the listed rows, by the first route that suits them and does not give up."""
    cdef bint has_boxes = space.metric.has_box_bound and executor.settings.pruning
    cdef bint has_screen = space.metric.has_screen and suits_float32(executor, space.points)
    cdef bint is_narrow = space.d <= FEW_COLUMNS or len(rows) >= ldexp(LEAST_TREE_ROWS, space.d - FEW_COLUMNS)
    prim, prim_name = (ScreenedPrim, "screened Prim") if has_screen else (ExactPrim, "Prim")
    if has_boxes and not is_narrow:
        take_route(prim_name)
        if (<Prim>prim(executor, space, rows)).grow(cores, edges, True):
            return 0
    if has_boxes:
        take_route("Borůvka on a k-d tree")
        if boruvka_on_tree(executor, space, rows, cores, edges):
            return 0
    take_route(prim_name)
    return (<Prim>prim(executor, space, rows)).grow(cores, edges, False)


cdef reattach_copies(copies, others, Py_ssize_t n):
    """Rows that differ can be at distance 0 too. A copy's first edge is to the lowest row at distance 0."""
    touching = others[others["weight"] == 0]
    if len(touching):
        lowest, ends = np.arange(n), (touching["row"], touching["partner"])
        np.minimum.at(lowest, np.maximum(*ends), np.minimum(*ends))
        copies["row"] = lowest[copies["row"]]


cdef class Prim(WinnerTree):
    """Each row outside the tree enters its lightest edge to the tree, and the winner joins."""

    cdef Space space
    cdef const double* cores
    cdef Py_ssize_t count  # of rows outside
    cdef int32_t newest
    cdef double nanoseconds  # for each of those, at each step

    def __init__(self, Executor executor, Space space, rows):
        super().__init__(executor, space.n)
        self.space, self.count, self.newest = space, len(rows), rows[0]

    cdef bint grow(self, const double* cores, Edge* edges, bint may_give_up) except -1:
        """Write the edges, or give up if they keep improving: the rows then lie along a few dimensions."""
        cdef Py_ssize_t step, allowance = USUAL_OFFERS * self.count
        self.cores = cores
        for step in range(self.count - 1):
            self.count -= 1
            self.take_newest()
            self.executor.parallel_for(relax_shard, <void*>self, self.count, self.nanoseconds)
            allowance += self.count // 8 - self.apply_offers()
            if allowance < 0 and may_give_up:
                return False
            edges[step] = self.nodes[1]
            self.newest = edges[step].row
            self.enter(self.newest, no_edge())
        return True

    cdef inline bint improve(self, int32_t row, double distance, int worker) noexcept nogil:
        """Offer a row its edge to the newest. With core distances, a tie is no improvement."""
        cdef Edge edge = Edge(distance, row, self.newest)
        if self.cores:
            edge.weight = max(distance, self.cores[row], self.cores[self.newest])
            if self.entries[row].weight <= edge.weight < INFINITY:
                return False
        if not precedes(edge, self.entries[row]):
            return False
        self.offer(edge, worker)
        return True

    cdef void take_newest(self) noexcept:
        """Take the newest row from its slot, and move the row in slot `count` there."""

    cdef void relax(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
        """Call `improve` for every row in these slots that the newest might improve."""


cdef void relax_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    (<Prim>context).relax(start, stop, worker)


cdef class ExactPrim(Prim):
    """Any metric: the newest row's distances to all the others, a vector at a time."""

    cdef int32_t[::1] rows
    cdef double[::1] distances
    cdef Blocks blocks

    def __init__(self, Executor executor, Space space, rows):
        super().__init__(executor, space, rows)
        self.rows, self.distances = rows.copy(), np.empty(self.count)
        self.blocks = point_blocks(executor, space, &self.rows[0], self.count)
        self.nanoseconds = 4 * self.blocks.nanoseconds

    cdef void take_newest(self) noexcept:
        cdef Py_ssize_t slot = 0
        while self.rows[slot] != self.newest:
            slot += 1
        self.rows[slot], self.rows[self.count] = self.rows[self.count], self.newest
        self.blocks.pack(slot, slot + 1)
        self.blocks.pack(self.count, self.count + 1)

    cdef void relax(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
        self.blocks.fill(self.count, self.count + 1, self.blocks, start, stop, &self.distances[start], 0)
        cdef Py_ssize_t slot
        for slot in range(start, stop):
            if self.distances[slot] <= self.entries[self.rows[slot]].weight:
                self.improve(self.rows[slot], self.distances[slot], worker)


cdef class ScreenedPrim(Prim):
    """A row's weight in the index is the limit for an estimate that might improve its edge."""

    cdef PointIndex index
    cdef Query query

    def __init__(self, Executor executor, Space space, rows):
        super().__init__(executor, space, rows)
        self.index = PointIndex(executor, space.points, None, True)
        self.index.reset(<int32_t*>data_ptr(rows), self.count)
        cdef int32_t row
        for row in self.index.rows[:self.count]:
            self.index.store(row, 0, INFINITY)
        self.query.values = executor.arena.alloc(space.d * sizeof(double))
        self.nanoseconds = self.index.block_nanoseconds / BLOCK

    cdef inline double limit(self, int32_t row) noexcept nogil:
        if self.cores and self.entries[row].weight == self.cores[row] < INFINITY:
            return -INFINITY  # no edge of this row is lighter
        return reduced_of(self.entries[row].weight, self.space.formula) * self.index.stretch

    cdef void take_newest(self) noexcept:
        self.query = self.index.query(self.newest, self.query.values)
        self.query.factor = self.query.birth = 1
        cdef int32_t last = self.index.rows[self.count], slot = self.index.slot_of[self.newest]
        self.index.remove(last)
        if last != self.newest:
            self.index.rows[slot], self.index.slot_of[last] = last, slot
            self.index.store(last, 0, self.limit(last))

    cdef void relax(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
        cdef double estimates[BLOCK]
        cdef Py_ssize_t first = start // BLOCK
        cdef unsigned marked, lanes
        cdef int number = 0
        while first < blocks_for(stop):
            marked = first_marks(blocks_for(stop) - first)
            while marked:
                lanes = self.index.kernels.scan(
                    &self.query, self.index.block(0, first), &marked, &number, estimates
                )
                while lanes:
                    self.measure(first + number, lowest_bit(lanes), worker)
                    lanes &= lanes - 1
            first += BLOCK

    cdef void measure(self, Py_ssize_t block, int lane, int worker) noexcept nogil:
        cdef int32_t row = self.index.rows[block * BLOCK + lane]
        if self.cores and self.entries[row].weight <= self.cores[self.newest] < INFINITY:
            return
        if self.improve(row, self.space.distance(row, self.newest), worker):
            self.index.kernels.set_weight(self.index.block(0, block), lane, self.limit(row))
