"""Answering a query with a k-d tree: this runs the steps of cext/spatial/kdtree_search.h on every thread."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport pow
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memset

from twinclust.fast.engine.data.kernels cimport Rows
from twinclust.fast.engine.metric.kernels cimport Metric, exact_limit
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport Arena, PerThread, thread_local
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances
from twinclust.fast.engine.spatial.kdtree cimport FAN_HEIGHT, LEAF, KdTree, tree_of
from twinclust.fast.engine.spatial.query cimport CONNECT, NEAREST, NO_LABEL, Query


cdef extern from "spatial/kdtree_search.h" nogil:
    ctypedef struct TreeSearch:
        const KdTree* tree
        Query query
        Metric metric
        Rows queries
        const int32_t* order
        const KdTree* query_tree
        double limit
        uint32_t* members
        int32_t* node_labels
        int64_t* node_weights
        int height

    ctypedef int64_t (*TreeTask)(const TreeSearch*, Py_ssize_t, Py_ssize_t, void* scratch) noexcept nogil

    ctypedef struct kdtree_knn_kernels:
        TreeTask search

    ctypedef struct kdtree_range_kernels:
        TreeTask summarise_leaves, search, report_components
        void summarise_nodes(const TreeSearch*) nogil

    const kdtree_knn_kernels* kdtree_knn_for(int target)
    const kdtree_range_kernels* kdtree_range_for(int target)
    Py_ssize_t knn_scratch_bytes(Py_ssize_t k, Py_ssize_t columns)

cdef enum:
    TRIAL_QUERIES = 16  # tried first, to see whether the boxes rule out enough
    TRIAL_LEAVES = 4
    PAIRS_PER_VISIT = 10  # the tree measures so many in the time that brute force takes to visit one
    LEVEL_GROWTH = 5  # roughly how much more connecting takes at each level than at the one below
    CACHED_VALUES = 100_000  # in a larger tree it pays to sort the queries, if there are SORTED_QUERIES
    SORTED_QUERIES = 2_000

# A shard takes about a tenth of a second if no box rules anything out, so that Ctrl-C is always noticed.
cdef double MOST_SHARD_WORK = 1e9


cdef bint search_tree(Executor executor, Space space, Query query, double budget) except -1:
    """Answer the query, or return False rather than measure more than the fraction `budget` of the pairs."""
    cdef TreeSearcher searcher = TreeSearcher(executor, space)
    searcher.search.query = query
    return searcher.nearest(budget) if query.kind == NEAREST else searcher.within_radius(budget)


cdef class TreeSearcher:
    """`nearest` and `within_radius` return False if they give up for being over budget."""

    cdef Executor executor
    cdef Space space
    cdef Arena arena
    cdef TreeSearch search
    cdef TreeTask task  # the one that is running
    cdef PerThread scratch, work  # `work` counts the times that LEAF distances were measured
    cdef double nanoseconds  # roughly, for one query

    def __init__(self, Executor executor, Space space):
        self.executor, self.space, self.arena = executor, space, Arena(executor.threads)
        self.search.tree, self.search.metric = &tree_of(executor, space.points).tree, space.formula
        self.work = self.arena.per_thread(sizeof(int64_t))
        self.nanoseconds = 50 + min(space.n * space.d * 0.05, 30 * pow(1.6, min(space.d, 30)))

    cdef bint nearest(self, double budget) except -1:
        cdef Space space = self.space
        cdef Py_ssize_t k = self.search.query.answers.k
        cdef TreeTask task = kdtree_knn_for(self.executor.target).search
        self.search.queries = space.queries.rows
        self.search.order = NULL if space.has_queries else self.search.tree.rows
        self.scratch = self.arena.per_thread(knn_scratch_bytes(k, space.d))
        # A pair costs twice as much as in a range search, where a leaf is loaded once for many queries.
        cdef double allowed = budget / 2 * space.n + PAIRS_PER_VISIT * self.search.query.expected_visits
        if not self.passes_trial(task, space.n_queries, TRIAL_QUERIES, allowed):
            return False
        if space.n_queries >= SORTED_QUERIES and space.n * space.d > CACHED_VALUES:
            self.search.order = tree_of(self.executor, space.queries).tree.rows
        self.run(task, space.n_queries, 1, self.nanoseconds + 30 * k)
        return True

    cdef bint within_radius(self, double budget) except -1:
        cdef const kdtree_range_kernels* kernels = kdtree_range_for(self.executor.target)
        cdef TreeSearch* search = &self.search
        cdef Py_ssize_t nodes = 2 * search.tree.first_leaf
        search.query_tree = &tree_of(self.executor, self.space.queries).tree
        search.limit = exact_limit(search.query.radius, search.metric)
        search.members = <uint32_t*>self.arena.alloc(nodes * sizeof(uint32_t))
        search.node_weights = <int64_t*>self.arena.alloc(nodes * search.query.weights.limbs * sizeof(int64_t))
        search.node_labels = <int32_t*>self.arena.alloc(nodes * sizeof(int32_t))
        memset(search.node_labels, NO_LABEL, nodes * sizeof(int32_t))
        self.run(kernels.summarise_leaves, leaves(search.tree), LEAF, 2 + self.space.d)
        if search.query.kind == CONNECT:
            return self.connect(kernels, budget)
        kernels.summarise_nodes(search)
        cdef Py_ssize_t count = leaves(search.query_tree)
        if not self.passes_trial(kernels.search, count, TRIAL_LEAVES, budget * self.space.n * LEAF):
            return False
        self.run(kernels.search, count, LEAF, self.nanoseconds / 4)
        return True

    cdef bint connect(self, const kdtree_range_kernels* kernels, double budget) except -1:
        """From the leaves up, so that most nodes are known to be one component before they are searched."""
        cdef Py_ssize_t count = leaves(self.search.tree), row, height, members = 0
        cdef double measured = 0
        for row in range(self.space.n):
            members += self.search.query.is_member[row]
        for height in range(0, self.search.tree.height, FAN_HEIGHT):
            if height > FAN_HEIGHT and measured * LEVEL_GROWTH > budget * members * members / 2:
                return False
            self.search.height = height
            kernels.summarise_nodes(&self.search)
            measured = self.run(kernels.search, count, LEAF, self.nanoseconds / 16)
        self.run(kernels.report_components, count, LEAF, 2)
        return True

    cdef int64_t run(self, TreeTask task, Py_ssize_t count, int rows_each, double nanoseconds) except -1:
        """Do `count` items of so many rows each, and return the pairs measured."""
        cdef double worst_work = rows_each * (<double>self.space.n * self.space.d + nanoseconds)
        cdef Py_ssize_t most = 1 + <Py_ssize_t>(MOST_SHARD_WORK / worst_work)
        self.task = task
        self.executor.parallel_for(shard, <void*>self, count, rows_each * nanoseconds, 1, most)
        cdef int64_t measured = 0
        for worker in range(self.executor.threads):
            measured += LEAF * (<int64_t*>thread_local(self.work, worker))[0]
            (<int64_t*>thread_local(self.work, worker))[0] = 0
        count_distances(0, 0, measured)
        return measured

    cdef bint passes_trial(self, TreeTask task, Py_ssize_t count, int tries, double allowed) except -1:
        """Whether a few items, from all over the table, measure no more than `allowed` pairs each."""
        cdef Py_ssize_t attempt, item
        cdef double measured = 0
        if count <= tries or allowed > <double>LEAF * self.space.n:
            return True
        for attempt in range(tries):
            item = (2 * attempt + 1) * count // (2 * tries)
            measured += LEAF * task(&self.search, item, item + 1, thread_local(self.scratch, 0))
            PyErr_CheckSignals()
            if measured > allowed * tries:
                return False
        return True


cdef inline Py_ssize_t leaves(const KdTree* tree) noexcept:
    return (tree.count + LEAF - 1) // LEAF


cdef void shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef void* scratch = thread_local((<TreeSearcher>context).scratch, worker)
    cdef int64_t* work = <int64_t*>thread_local((<TreeSearcher>context).work, worker)
    work[0] += (<TreeSearcher>context).task(&(<TreeSearcher>context).search, start, stop, scratch)
