"""Finding near rows with a k-d tree. cext/spatial/kdtree_knn.c and cext/spatial/kdtree_dbscan.c do the walking."""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport log, pow
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memset

from twinclust.fast.engine.data.kernels cimport Rows
from twinclust.fast.engine.exact.integer_weights cimport Masses, Weighing
from twinclust.fast.engine.metric.kernels cimport Metric, exact_limit
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport PerThread, data_ptr, thread_local
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances
from twinclust.fast.engine.spatial.index cimport Answers, Finder, Sheet
from twinclust.fast.engine.spatial.kdtree cimport LEAF, KdTree, Tree, tree_of

from twinclust.fast.engine.spatial.index import TooSlow


cdef extern from "spatial/kdtree_knn.h" nogil:
    ctypedef struct Nearby:
        const KdTree* tree
        Rows queries
        const int32_t* order
        Metric metric
        int skips_itself
        Answers answers

    ctypedef struct kdtree_knn_kernels:
        int64_t search(const Nearby*, Py_ssize_t start, Py_ssize_t stop, void* scratch) nogil

    const kdtree_knn_kernels* kdtree_knn_for(int target)
    Py_ssize_t nearby_scratch(const Nearby*)

cdef extern from "spatial/kdtree_dbscan.h" nogil:
    enum:
        NO_CORE

    ctypedef struct Density:
        const KdTree* tree
        const KdTree* askers
        double limit
        uint32_t* cores
        int32_t* marks
        const Masses* masses
        int64_t* node_masses
        uint8_t* is_core
        int32_t* parents
        int height
        const int32_t* labels
        int32_t* reached

    ctypedef int64_t (*LeafWork)(const Density*, Py_ssize_t start, Py_ssize_t stop) noexcept nogil

    ctypedef struct kdtree_dbscan_kernels:
        LeafWork weigh, find_cores, link_within, link_across, name_sets, mark_labels, reach
        void gather_masses(const Density*) nogil
        void gather_sets(const Density*) nogil
        void gather_labels(const Density*) nogil

    const kdtree_dbscan_kernels* kdtree_dbscan_for(int target)

cdef enum:
    FAN_HEIGHT = 3  # as in cext/spatial/box_distance.h
    TRIAL_QUERIES = 16  # tried first, to see whether the boxes rule out enough
    TRIAL_LEAVES = 4
    PAIRS_PER_FIND = 20  # the tree measures so many while a scan takes in one neighbour
    LEVEL_GROWTH = 5  # roughly how much more linking takes at each level than at the one below
    CACHED_VALUES = 100_000  # in a larger tree it pays to sort the queries, if there are SORTED_QUERIES
    SORTED_QUERIES = 2_000

# A shard takes about a tenth of a second if no box rules anything out, so that Ctrl-C is always noticed.
cdef double MOST_SHARD_WORK = 1e9


cdef class TreeFinder(Finder):
    cdef Tree tree
    cdef const kdtree_dbscan_kernels* kernels
    cdef Nearby nearby
    cdef Density job
    cdef LeafWork work  # NULL while searching for nearest rows
    cdef PerThread scratch, measured
    cdef double nanoseconds  # roughly, for one row

    def __init__(self, Executor executor, Space space, double patience):
        Finder.__init__(self, executor, space, patience)
        self.tree, self.kernels = tree_of(executor, space.points), kdtree_dbscan_for(executor.target)
        self.measured = executor.arena.per_thread(sizeof(int64_t))
        self.nanoseconds = 50 + min(space.n * space.d * 0.05, 30 * pow(1.6, min(space.d, 30)))

    def nearest(self, Sheet sheet):
        cdef Space space = self.space
        self.nearby = Nearby(
            &self.tree.tree, space.queries.rows, NULL, self.metric, not space.has_queries, sheet.answers
        )
        self.scratch, self.work = self.executor.arena.per_thread(nearby_scratch(&self.nearby)), NULL
        self.nearby.order = self.tree.tree.rows if not space.has_queries else NULL
        # Here no query shares the loading of a leaf; but a scan pays dearly for each neighbour that it finds.
        cdef double share_found = sheet.answers.k * (1 + log(<double>space.n / sheet.answers.k)) / space.n
        self.trial(space.n_queries, TRIAL_QUERIES, 1, self.patience / 2 + PAIRS_PER_FIND * share_found)
        if space.n_queries >= SORTED_QUERIES and space.n * space.d > CACHED_VALUES:
            self.nearby.order = tree_of(self.executor, space.queries).tree.rows
        self.run(space.n_queries, 1, self.nanoseconds + 30 * sheet.answers.k, 100 * sheet.answers.k)

    def cores(self, double eps, Weighing weighing):
        is_core = np.empty(self.space.n, bool)
        self.begin(eps, self.tree)
        self.job.masses, self.job.is_core = &weighing.masses, <uint8_t*>data_ptr(is_core)
        self.job.node_masses = <int64_t*>self.executor.arena.alloc(
            2 * self.job.tree.first_leaf * weighing.masses.limbs * sizeof(int64_t)
        )
        self.each_leaf(self.kernels.weigh, self.job.tree, 2 if weighing.masses.of_rows else 0.1)
        self.kernels.gather_masses(&self.job)
        self.work = self.kernels.find_cores
        self.trial(leaves(self.job.tree), TRIAL_LEAVES, LEAF, self.patience)
        self.each_leaf(self.kernels.find_cores, self.job.tree, self.nanoseconds / 4)
        return is_core

    def link(self, double eps, is_core, sets):
        """From the leaves up, so that most nodes are known to be one set before they are linked to."""
        self.begin(eps, self.tree)
        self.job.is_core, self.job.reached = <uint8_t*>data_ptr(is_core), <int32_t*>data_ptr(sets)
        self.job.parents = <int32_t*>self.executor.arena.alloc(self.space.n * sizeof(int32_t))
        self.each_leaf(self.kernels.link_within, self.job.tree, 3 + self.space.d)
        cdef double measured = 0, pairs = pow(np.count_nonzero(is_core), 2) / 2
        for self.job.height in range(0, self.job.tree.height, FAN_HEIGHT):
            if self.job.height > FAN_HEIGHT and measured * LEVEL_GROWTH > self.patience * pairs:
                raise TooSlow
            self.kernels.gather_sets(&self.job)
            measured = self.each_leaf(self.kernels.link_across, self.job.tree, self.nanoseconds / 16)
        self.kernels.gather_sets(&self.job)
        self.each_leaf(self.kernels.name_sets, self.job.tree, 2)

    def reach(self, double eps, labels, reached):
        self.begin(eps, tree_of(self.executor, self.space.queries))
        self.job.labels, self.job.reached = <int32_t*>data_ptr(labels), <int32_t*>data_ptr(reached)
        self.each_leaf(self.kernels.mark_labels, self.job.tree, 2)
        self.kernels.gather_labels(&self.job)
        self.work = self.kernels.reach
        if self.space.has_queries:
            self.trial(leaves(self.job.askers), TRIAL_LEAVES, LEAF, self.patience)
        self.each_leaf(self.kernels.reach, self.job.askers, self.nanoseconds / 4)

    cdef int begin(self, double eps, Tree askers) except -1:
        cdef Py_ssize_t first_leaf = self.tree.tree.first_leaf
        self.job.tree, self.job.askers = &self.tree.tree, &askers.tree
        self.job.limit = exact_limit(eps, self.metric)
        if not self.job.cores:
            self.job.cores = <uint32_t*>self.executor.arena.alloc(3 * first_leaf * sizeof(int32_t))
            self.job.marks = <int32_t*>self.job.cores + first_leaf
            memset(self.job.marks, NO_CORE, 2 * first_leaf * sizeof(int32_t))
        return 0

    cdef int64_t each_leaf(self, LeafWork work, const KdTree* tree, double nanoseconds_a_row) except -1:
        self.work = work
        return self.run(leaves(tree), LEAF, nanoseconds_a_row, 0)

    cdef int64_t run(self, Py_ssize_t count, int rows_each, double nanoseconds, double more_work) except -1:
        """Do every item, and return the pairs measured."""
        cdef double worst = rows_each * (<double>self.space.n * self.space.d + more_work)
        cdef Py_ssize_t most = 1 + <Py_ssize_t>(MOST_SHARD_WORK / worst)
        self.executor.parallel_for(shard, <void*>self, count, rows_each * nanoseconds, 1, most)
        cdef int64_t measured = self.take_measured()
        count_distances(0, 0, measured)
        return measured

    cdef int trial(self, Py_ssize_t count, int tries, int rows_each, double patience) except -1:
        """Do a few items from all over the table, and give up if they take too much measuring."""
        if patience > 1 or count <= tries:
            return 0
        cdef Py_ssize_t attempt, item
        cdef double allowed = patience * tries * rows_each * self.space.n
        for attempt in range(tries):
            item = (2 * attempt + 1) * count // (2 * tries)
            shard(<void*>self, item, item + 1, 0)
            PyErr_CheckSignals()
            allowed -= self.take_measured()
            if allowed < 0:
                raise TooSlow
        return 0

    cdef int64_t take_measured(self) noexcept:
        """The pairs measured since this was last asked."""
        cdef int64_t total = 0
        for worker in range(self.executor.threads):
            total += (<int64_t*>thread_local(self.measured, worker))[0]
            (<int64_t*>thread_local(self.measured, worker))[0] = 0
        return total * LEAF


cdef inline Py_ssize_t leaves(const KdTree* tree) noexcept:
    return (tree.count + LEAF - 1) // LEAF


cdef void shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef int64_t* measured = <int64_t*>thread_local((<TreeFinder>context).measured, worker)
    if (<TreeFinder>context).work:
        measured[0] += (<TreeFinder>context).work(&(<TreeFinder>context).job, start, stop)
    else:
        measured[0] += kdtree_knn_for((<TreeFinder>context).executor.target).search(
            &(<TreeFinder>context).nearby, start, stop, thread_local((<TreeFinder>context).scratch, worker)
        )
