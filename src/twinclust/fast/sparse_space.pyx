"""Sparse input for neighbours, DBSCAN and the silhouette: the twin of reference/sparse_space.py.

Nothing here measures one pair at a time. A few queries are made the targets of a `SparseTargets`, so that one
pass over the points' non-zeros serves them all. A search measures exactly only the pairs that the screen
cannot rule out, and ranks them as the reference does.
"""

from collections.abc import Iterator

import numpy as np

from libc.stdint cimport int32_t, int64_t

from twinclust.fast.engine.data.sparse_rows cimport as_sparse_table
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances, take_route

from twinclust.contract import inputs, metrics
from twinclust.contract.neighbours import Neighbours, RadiusGraph, check_neighbours_fit
from twinclust.contract.sparse import as_graph, has_sparse_rows, is_graph
from twinclust.fast.engine.metric.sparse_targets import SparseTargets
from twinclust.fast.sparse import spread, unit_rows

BLOCK = 64  # queries measured in one pass; each needs 16 bytes a point
NO_ANGLE = 2.0  # the sum of squares that gives a cosine distance of 1
# Sums that differ by less than these may finish as one distance.
MARGIN, FLOOR = 1 + 1e-12, 1e-300
# For each of the metric table's finishes: from a sum to the distance, and back.
FINISHES = {
    "as it is": (lambda total: total, lambda distance: distance),
    "square root": (np.sqrt, lambda distance: distance * distance),
    "half": (lambda total: total / 2, lambda distance: distance * 2),
}


def sparse_space(points, metric, queries=None, names=("points", "queries"), takes_graph=True):
    """A `SparseSpace` or a `Graph`; None if the input is dense."""
    metric = metrics.find_metric(metric)
    if has_sparse_rows(points, metric, queries):
        return SparseSpace(points, metric, queries, names)
    return Graph(points, queries) if takes_graph and is_graph(points, metric, queries) else None


class SparseSpace:
    """`n` points and `n_queries` queries, as sparse rows. Either table may come dense."""

    def __init__(self, points, metric, queries, names):
        self.metric, self.has_queries = metric, queries is not None
        self.points = checked_rows(points, metric, names[0])
        self.queries = checked_rows(queries, metric, names[1]) if self.has_queries else self.points
        metrics.check_same_columns(names, self.points.shape[1], self.queries.shape[1])
        self.n, self.n_queries = len(self.points), len(self.queries)
        self.is_zero, self.is_zero_query = np.zeros(self.n, bool), np.zeros(self.n_queries, bool)
        if metric.unit_rows:
            self.points, self.is_zero = unit_rows(self.points)
            scaled = unit_rows(self.queries) if self.has_queries else (self.points, self.is_zero)
            self.queries, self.is_zero_query = scaled
            if self.is_zero.any() or self.is_zero_query.any():
                self.metric = metrics.with_zero_rows(metric)
        self.finish, self.unfinish = FINISHES[metric.finish]
        self.executor = Executor(<double>(len(self.points.values) + self.n) * self.n_queries)
        self.targets = SparseTargets(self.executor, self.points, metric.reduction == "absolutes")

    def load_blocks(self) -> Iterator[np.ndarray]:
        """Make each block of queries the targets in turn, and give their numbers."""
        for start in range(0, self.n_queries, BLOCK):
            block = np.arange(start, min(start + BLOCK, self.n_queries))
            self.targets.load_rows(self.queries.take(block))
            yield block

    def mend(self, block, sums, to_itself):
        """Put right the sums of rows that have no direction, and of a point with itself."""
        sums[self.is_zero_query[block]] = sums[:, self.is_zero[: sums.shape[1]]] = NO_ANGLE
        if not self.has_queries:
            sums[np.arange(len(block)), block] = to_itself
        return sums

    def distance_blocks(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Some queries' numbers, and their distances to every point."""
        for block in self.load_blocks():
            count_distances(len(block) * self.n, 0, len(block) * self.n)
            yield block, self.finish(self.mend(block, self.targets.all().T, 0))

    def candidates(self, limit_from, bint is_halved=False) -> Iterator[tuple]:
        """Each block's pairs that may be within a limit, which comes from the upper bounds on their sums.

        If `is_halved`, the points after a block are left out.
        """
        for block in self.load_blocks():
            stop = block.max() + 1 if is_halved else self.n
            lower, upper = (self.mend(block, sums, np.nan) for sums in self.targets.bounds(stop))
            places, rows = np.divmod(np.flatnonzero(lower <= limit_from(upper) * MARGIN + FLOOR), stop)
            sums = self.targets.listed(places.astype(np.int32), rows)
            sums[self.is_zero_query[block[places]] | self.is_zero[rows]] = NO_ANGLE
            count_distances(0, 0, len(sums))
            yield block[places], rows, self.finish(sums)

    def nearest(self, k, kept) -> Neighbours:
        """The farthest `kept` of each query's k nearest points. No point beyond k upper bounds can be one."""
        check_neighbours_fit(self.n_queries, self.n_queries * int(kept))
        found = self.candidates(lambda upper: np.partition(upper, k - 1)[:, k - 1, None])
        return Neighbours(*map(np.concatenate, zip(*[least(*pairs, k, kept) for pairs in found])))

    def radius_graph(self, radius) -> RadiusGraph:
        """Among the points themselves, each pair is measured once and listed both ways."""
        parts, size, is_mirrored = [], 0, not self.has_queries
        for queries, rows, distances in self.candidates(lambda _: self.unfinish(radius), is_mirrored):
            is_kept = (distances <= radius) & ((rows < queries) | self.has_queries)
            parts.append(pairs_among(is_kept, queries, rows, distances))
            size += int(is_kept.sum())
            check_neighbours_fit(self.n_queries, size * (2 + is_mirrored))  # the parts, and the graph
        return as_radius_graph(parts, self.n_queries, is_mirrored)


def checked_rows(table, metric, name):
    rows = as_sparse_table(table, name)
    if metric.needs_spread:
        inputs.check_spread(spread(rows))
    return rows


def least(queries, rows, distances, k, kept) -> Neighbours:
    """From at least k pairs for each query, the last `kept` of its first k by distance and then by row."""
    order = np.lexsort((rows, distances, queries))
    firsts = np.flatnonzero(np.diff(queries[order], prepend=-1))
    chosen = order[firsts[:, None] + np.arange(k - kept, k)]
    return Neighbours(distances[chosen], rows[chosen].astype(np.int64))


def pairs_among(is_kept, queries, rows, distances) -> tuple:
    return queries[is_kept].astype(np.int32), rows[is_kept].astype(np.int32), distances[is_kept]


def as_radius_graph(list parts, Py_ssize_t count, bint is_mirrored) -> RadiusGraph:
    """Deal out pairs, which come in order, to their queries; if `is_mirrored`, to their rows as well."""
    cdef const int32_t[::1] queries, rows
    cdef const double[::1] distances
    cdef int64_t[::1] places = np.zeros(count + 1, np.int64)
    cdef Py_ssize_t pair, i, j
    for queries, rows, _distances in parts:
        for pair in range(len(rows)):
            places[queries[pair] + 1] += 1
            if is_mirrored:
                places[rows[pair] + 1] += 1
    starts = np.cumsum(places)
    places = starts.copy()
    cdef double[::1] all_distances = np.empty(places[count])
    cdef int64_t[::1] indices = np.empty(places[count], np.int64)
    for queries, rows, distances in parts:
        for pair in range(len(rows)):
            i, j = queries[pair], rows[pair]
            for _ in range(1 + is_mirrored):
                indices[places[i]], all_distances[places[i]] = j, distances[pair]
                places[i] += 1
                i, j = j, i
    return RadiusGraph(all_distances.base, indices.base, starts)


class Graph:
    """Precomputed distances, of which only some are stored. Query i's are in row i, whatever row j says."""

    def __init__(self, points, queries):
        stored = as_graph(points, queries).tocoo()
        self.has_queries, (self.n_queries, self.n) = queries is not None, stored.shape
        distances = stored.data.astype(float)
        slack = metrics.ROUNDING * (distances.max(initial=0, where=distances < np.inf) or 1)
        is_usual = (distances >= -slack) & (distances <= metrics.LARGEST_DISTANCE)
        for edge in np.flatnonzero(~is_usual & (distances != np.inf))[:1]:
            metrics.as_distance(distances[edge], stored.row[edge], stored.col[edge], slack)  # raises
        is_kept = is_usual & ((stored.row != stored.col) | self.has_queries)
        self.edges = pairs_among(is_kept, stored.row, stored.col, np.where(distances > 0, distances, 0))
        take_route("sparse graph")

    def nearest(self, k, kept) -> Neighbours:
        """A query with too few edges makes up its number from the lowest points, which are out of reach."""
        check_neighbours_fit(self.n_queries, self.n_queries * int(k))
        queries, rows = np.indices((self.n_queries, min(k + 1, self.n))).reshape(2, -1)
        is_stored = np.isin(queries * self.n + rows, self.edges[0].astype(np.int64) * self.n + self.edges[1])
        is_spare = ~is_stored & ((queries != rows) | self.has_queries)
        spares = queries[is_spare], rows[is_spare], np.full(is_spare.sum(), np.inf)
        return least(*map(np.concatenate, zip(self.edges, spares)), k, kept)

    def radius_graph(self, radius) -> RadiusGraph:
        return as_radius_graph([pairs_among(self.edges[2] <= radius, *self.edges)], self.n_queries, False)
