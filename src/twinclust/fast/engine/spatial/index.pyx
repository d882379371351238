"""The neighbour index: the nearest points, or those within a radius, by k-d tree or by brute force.

Every route gives the same answers. A tree is quickest where its boxes rule out most points, and a screen
where they do not. A screen fails in turn on copies, and on tight groups far apart, where boxes work best.
So a route counts the pairs that it measures, and hands over to the next if it exceeds its *budget*.
"""

import numpy as np

from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memset

from twinclust.fast.engine.exact.integer_weights cimport fill_integer_weights
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.cpu cimport AVX2
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances, take_route
from twinclust.fast.engine.screen.kernels cimport MOST_SCREENED_COLUMNS
from twinclust.fast.engine.screen.quantised_rows cimport prefers_int8
from twinclust.fast.engine.spatial.brute_force cimport search_all_pairs
from twinclust.fast.engine.spatial.kdtree_search cimport search_tree
from twinclust.fast.engine.spatial.query cimport (
    CONNECT, COUNT, LEAST_LABEL, LIST, NEAREST, NO_LABEL, Answers, Query, QueryKind
)

from twinclust.contract.neighbours import Neighbours, RadiusGraph, check_neighbours_fit

PLAIN, TREE, BRUTE, FLOAT32, INT8 = "plain loop", "k-d tree", "brute force", "float32 screen", "int8 screen"
BYTES = "byte screen"
SCREEN_OF = {PLAIN: "off", BRUTE: "off", FLOAT32: "float32", INT8: "int8", BYTES: "bytes"}

# The fraction of the pairs that a route may measure exactly before the one after it would have been quicker.
BUDGETS = {(TREE, INT8): 0.15, (TREE, FLOAT32): 0.15, (TREE, BRUTE): 0.5, (INT8, FLOAT32): 0.04}
BUDGETS |= {(FLOAT32, TREE): 0.1, (FLOAT32, BRUTE): 0.1, (TREE, BYTES): 0.1, (BYTES, BRUTE): 0.03}

cdef enum:
    FEW_COLUMNS = 4  # a tree always wins
    SOME_COLUMNS = 16  # a tree costs little to try
    MANY_COLUMNS = 32  # up to here, or with no screen, it is tried for MANY_QUERIES that repay building it
    MANY_QUERIES = 4096
    LEAST_SCREENED_POINTS = 256  # among fewer, a screen rules out too few to repay its setting up,
    LEAST_SCREENED_VALUES = 8000  # unless they are so wide as to hold this many values
    LEAST_THREADED_WORK = 400_000  # multiplications; a search skips so many that fewer are not worth a thread


cdef list plan(Executor executor, Space space):
    """The routes to try, in turn."""
    settings = executor.settings
    if executor.plain:
        return [PLAIN]
    has_tree = space.metric.has_box_bound and settings.pruning
    may_screen = settings.screen != "off" and space.d <= MOST_SCREENED_COLUMNS
    has_screen = may_screen and space.metric.has_screen
    has_bytes = may_screen and space.metric.has_byte_screen
    is_bytes_quick = has_bytes and executor.target >= AVX2
    is_small = space.n < LEAST_SCREENED_POINTS and space.n * space.d < LEAST_SCREENED_VALUES
    is_tree_promising = space.d <= SOME_COLUMNS or (
        space.n_queries >= MANY_QUERIES and (space.d <= MANY_COLUMNS or not (has_screen or is_bytes_quick))
    )
    # A screen that the settings name is taken. Then come the cases in which one route is known to win.
    if has_screen and settings.screen != "auto":
        return [INT8 if settings.screen == "int8" else FLOAT32]
    if has_bytes and settings.screen == "int8":
        return [BYTES]
    if has_tree and (space.d <= FEW_COLUMNS or (is_small and settings.shortcuts) or settings.screen == "off"):
        return [TREE]
    # Otherwise those that may skip the most go first. The last has no budget.
    routes = [TREE] if has_tree and is_tree_promising else []
    if is_bytes_quick and not is_small:
        routes.append(BYTES)
    if not has_screen:
        return [*routes, BRUTE]
    if prefers_int8(executor, space.points, space.n):
        routes.append(INT8)
    return [*routes, FLOAT32, TREE if has_tree else BRUTE]


cdef class NeighbourIndex:
    """Answers questions about the points near each of a space's queries, with the reference's very bits.

    If `is_plain`, a twin runs its own loop instead. The index would still answer, by scalar brute force.
    """

    cdef Executor executor
    cdef Space space
    cdef readonly list routes
    cdef readonly bint is_plain

    def __init__(self, Executor executor, Space space):
        self.executor, self.space, self.routes = executor, space, plan(executor, space)
        self.is_plain = take_route(self.routes[0]) == PLAIN
        if space.work < LEAST_THREADED_WORK and executor.settings.shortcuts:
            executor.threads = 1
        count_distances(space.n_queries * space.n, 0, space.n_queries * space.n if self.is_plain else 0)

    def nearest(self, Py_ssize_t k, Py_ssize_t kept):
        """The farthest `kept` of each query's k nearest points, nearest first. A point leaves itself out."""
        check_neighbours_fit(self.space.n_queries, self.space.n_queries * kept)
        distances = np.empty((self.space.n_queries, kept))
        indices = np.empty((self.space.n_queries, kept), np.int64)
        cdef Query query = self.new_query(NEAREST, INFINITY)
        query.answers = Answers(k, kept, <double*>data_ptr(distances), <int64_t*>data_ptr(indices))
        query.expected_visits = 2 * k * (1 + log(<double>self.space.n / k))
        self.answer(query)
        return Neighbours(distances, indices)

    def count_within(self, double radius):
        """How many points are within the radius of each query. A point counts itself."""
        return self.count(radius, self.space.n + 1, None, 0)[0]

    def has_weight_within(self, double radius, threshold, weights=None):
        """Whether the points within the radius of each query weigh `threshold`, a whole number, or more."""
        expected = threshold if weights is None else threshold / np.minimum(weights, threshold).mean()
        return self.count(radius, threshold, weights, 2 * expected)[1]

    cdef tuple count(self, double radius, threshold, weights, double expected_visits):
        cdef Query query = self.new_query(COUNT, radius)
        _limbs = fill_integer_weights(&query.weights, weights, threshold)  # kept until the query is answered
        totals = np.zeros(self.space.n_queries * query.weights.limbs, np.int64)
        is_reached = np.zeros(self.space.n_queries, bool)
        query.totals, query.is_reached = <int64_t*>data_ptr(totals), <uint8_t*>data_ptr(is_reached)
        query.expected_visits = expected_visits
        self.answer(query)
        return totals, is_reached

    def radius_graph(self, double radius):
        """The points within the radius of each query, in rising order. A point leaves itself out."""
        counts = self.count_within(radius) - (not self.space.has_queries)
        starts = np.concatenate([[0], np.cumsum(counts)])
        check_neighbours_fit(len(counts), int(counts.sum()))
        pairs = np.zeros(counts.sum(), np.int64)
        cdef Query query = self.new_query(LIST, radius)
        query.starts, query.totals = <int64_t*>data_ptr(starts), <int64_t*>data_ptr(counts)
        query.pairs, query.expected_visits = <int64_t*>data_ptr(pairs), 2 * counts.mean()
        self.answer(query)
        pairs.sort()  # each is query·2³² + point
        distances = np.empty(len(pairs))
        cdef PairList job = PairList(<void*>self.space, query.pairs, <double*>data_ptr(distances))
        self.executor.parallel_for(measure_pairs, &job, len(pairs), 5 + self.space.d)
        return RadiusGraph(distances, pairs, starts)

    def components(self, double radius, const uint8_t[::1] is_member):
        """Number the connected components of the members' radius graph by their lowest rows; −1 for the rest.

        The space must have no queries of its own. `is_member` is an array of bools.
        """
        found, parents = np.full(self.space.n, NO_LABEL, np.int32), np.empty(self.space.n, np.int32)
        cdef Query query = self.new_query(CONNECT, radius)
        query.is_member = &is_member[0]
        query.parents, query.found = <int32_t*>data_ptr(parents), <int32_t*>data_ptr(found)
        self.answer(query)
        number_in_order(found)
        return found

    def least_label_within(self, double radius, const int32_t[::1] labels):
        """The least of the points' int32 labels within the radius of each query, or −1, which is no label.

        Where the queries are the points, those that have a label keep it.
        """
        cdef Space space = self.space
        found = np.full(space.n_queries, NO_LABEL, np.int32) if space.has_queries else np.array(labels)
        cdef Query query = self.new_query(LEAST_LABEL, radius)
        query.labels, query.found = &labels[0], <int32_t*>data_ptr(found)
        self.answer(query)
        return found

    cdef Query new_query(self, QueryKind kind, double radius) noexcept:
        cdef Query query
        memset(&query, 0, sizeof(query))
        query.kind, query.radius, query.is_self_join = kind, radius, not self.space.has_queries
        query.weights.limbs = 1
        return query

    cdef int answer(self, Query query) except -1:
        """Every method above fills in a `Query` (cext/spatial/query.h) for all the rows, and ends here.

        A route that exceeds its budget is dropped, for later calls too.
        """
        while True:
            route, budget = take_route(self.routes[0]), BUDGETS.get(tuple(self.routes[:2]), INFINITY)
            if route == TREE:
                if search_tree(self.executor, self.space, query, budget):
                    return 0
            elif search_all_pairs(self.executor, self.space, query, SCREEN_OF[route], budget):
                return 0
            del self.routes[0]


cdef void number_in_order(int32_t[::1] labels):
    """Rename labels below n to 0, 1, 2, ... in the order in which they first appear."""
    cdef int32_t[::1] numbers = np.zeros(len(labels), np.int32)  # plus 1: few of its pages are ever touched
    cdef int32_t count = 0
    cdef Py_ssize_t row
    for row in range(len(labels)):
        if labels[row] != NO_LABEL:
            if not numbers[labels[row]]:
                count += 1
                numbers[labels[row]] = count
            labels[row] = numbers[labels[row]] - 1


cdef struct PairList:
    void* space
    int64_t* pairs  # IN: query·2³² + point. OUT: the point
    double* distances  # OUT


cdef void measure_pairs(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef PairList* job = <PairList*>context
    cdef Py_ssize_t pair
    for pair in range(start, stop):
        job.distances[pair] = (<Space>job.space).distance(job.pairs[pair] >> 32, <int32_t>job.pairs[pair])
        job.pairs[pair] = <int32_t>job.pairs[pair]
