"""Choosing how to find near rows. Every finder gives the same answers; they differ only in speed.

A tree is quickest where its boxes rule out most rows, and a screen where they do not. A screen fails in turn
on copies, and on tight groups far apart, which is where boxes work best. So rather than guess, each finder
measures how it is doing, and hands over to the next if that is badly.
"""

from libc.math cimport INFINITY

from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.screen.kernels cimport MOST_SCREENED_COLUMNS
from twinclust.fast.engine.screen.quantised_rows cimport prefers_int8

from twinclust.fast.engine.spatial.index import TooSlow
from twinclust.fast.engine.spatial.brute_force_filters import ExactScan, Float32Scan, Int8Scan
from twinclust.fast.engine.spatial.kdtree_query import TreeFinder

cdef enum:
    FEW_COLUMNS = 4  # a tree always wins
    SOME_COLUMNS = 16  # a tree costs little to try
    MANY_COLUMNS = 32  # a tree is tried first only up to here, and for MANY_QUERIES that repay building it
    MANY_QUERIES = 4096
    LEAST_SHARED_WORK = 400_000  # multiplications; a finder skips so many that fewer are not worth a thread
    LEAST_SCREENED_POINTS = 256  # among fewer, a screen rules out too few to repay its setting up,
    LEAST_SCREENED_VALUES = 8000  # unless they are so wide as to hold this many values

# The share of pairs that a finder may measure exactly before the next would have been quicker.
cdef double TREE_PATIENCE = 0.15, INT8_PATIENCE = 0.04, FLOAT32_PATIENCE = 0.1


cdef list plan(Executor executor, Space space):
    """The finders to try in turn, each with its patience."""
    settings = executor.settings
    if not space.metric.has_screen:
        return [(ExactScan, INFINITY)]
    last = (TreeFinder if settings.pruning else ExactScan, INFINITY)
    if settings.screen == "off" or space.d > MOST_SCREENED_COLUMNS:
        return [last]
    if settings.screen != "auto":
        return [(Int8Scan if settings.screen == "int8" else Float32Scan, INFINITY)]
    is_small = space.n < LEAST_SCREENED_POINTS and space.n * space.d < LEAST_SCREENED_VALUES
    if settings.pruning and (space.d <= FEW_COLUMNS or is_small):
        return [last]
    steps = []
    if settings.pruning and space.d <= (MANY_COLUMNS if space.n_queries >= MANY_QUERIES else SOME_COLUMNS):
        steps.append((TreeFinder, TREE_PATIENCE))
    if prefers_int8(executor, space.points, space.n):
        steps.append((Int8Scan, INT8_PATIENCE))
    return [*steps, (Float32Scan, FLOAT32_PATIENCE), last]


cdef class Finders:
    """The four questions about near rows, each put to the first finder that does not give up."""

    cdef Executor executor
    cdef Space space
    cdef list steps
    cdef object finder

    def __init__(self, Executor executor, Space space):
        self.executor, self.space, self.steps = executor, space, plan(executor, space)
        if space.work < LEAST_SHARED_WORK and not executor.grain:
            executor.threads = 1

    def nearest(self, sheet):
        """Fill in each query's nearest points."""
        self.ask(lambda finder: finder.nearest(sheet))

    def cores(self, eps, weighing):
        """Whether each point has enough weight within `eps`."""
        return self.ask(lambda finder: finder.cores(eps, weighing))

    def link(self, eps, is_core, sets):
        """Give core rows a number below n, the same if a chain of core rows in steps of `eps` joins them."""
        self.ask(lambda finder: finder.link(eps, is_core, sets))

    def reach(self, eps, labels, reached):
        """Give each query that has −1 the lowest label within `eps`. Points labelled −1 do not count."""
        self.ask(lambda finder: finder.reach(eps, labels, reached))

    cdef ask(self, question):
        while True:
            if self.finder is None:
                kind, patience = self.steps.pop(0)
                self.finder = kind(self.executor, self.space, patience)
            try:
                return question(self.finder)
            except TooSlow:
                self.finder = None
