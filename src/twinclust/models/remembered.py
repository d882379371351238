"""Rows under a metric: how every estimator turns (X, metric, p, metric_params) into what the twins take."""

from collections.abc import Iterator
from math import inf
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from sklearn.utils import assert_all_finite
from sklearn.utils.validation import validate_data

from twinclust.contract import inputs, metrics
from twinclust.contract.metrics import MetricLike, find_metric
from twinclust.contract.neighbours import Neighbours, RadiusGraph, check_neighbour_count
from twinclust.contract.sparse import has_sparse_rows, is_sparse
from twinclust.models.base import as_table, fitting_rows, new_rows, twin
from twinclust.models.input.metric import Foreign, GowerCoding, resolve_metric

ALGORITHMS = ("auto", "ball_tree", "kd_tree", "brute")
BLOCK_VALUES = 1 << 21  # of a foreign metric's distances, held at a time


def remember(
    X: Any, metric: Any, p: Any = None, metric_params: Any = None, estimator: Any = None
) -> "Remembered":
    """The rows of X, with the metric fitted to them. Notes their columns on any estimator."""
    metric, parameters = resolve_metric(metric, p, metric_params)
    if metric == "gower":
        coding = GowerCoding(X, **(parameters or {}))
        if estimator is not None:
            validate_data(estimator, X, skip_check_array=True)
        rows = coding.encode(X, learn=True)
        return Remembered(rows, coding.metric_for(rows), coding=coding)
    rows = as_table(X) if estimator is None else fitting_rows(estimator, X)
    if parameters is not None:
        return Remembered(rows, "precomputed", Foreign(metric, parameters, rows))
    has_sparse_rows(rows, find_metric(metric))  # raises, unless the metric can skip their zeros
    return Remembered(rows, metric)


def remember_some(rows: Any, metric: Any, p: Any, metric_params: Any) -> "Remembered":
    """`remember`, for the few rows that a model keeps, where its attributes were set by hand."""
    if metric == "gower" or (metric in ("seuclidean", "mahalanobis") and not metric_params):
        raise ValueError(f"metric={metric!r} takes its scales from all the rows, so it needs fit or a pickle")
    return remember(rows, metric, p, metric_params)


def check_search_hints(algorithm: Any, leaf_size: Any) -> None:
    """scikit-learn's advice on how to search. We choose for ourselves, and every route gives one answer."""
    inputs.check_choice("algorithm", algorithm, ALGORITHMS)
    inputs.check_count("leaf_size", leaf_size)


class Remembered:
    """Rows that must not change, and each twin's form of them. The fast one's keeps its tree or sketches.

    `metric` is for the twins. They take a `foreign` one, which only scikit-learn knows, as "precomputed".
    """

    def __init__(
        self,
        rows: np.ndarray,
        metric: MetricLike,
        foreign: Foreign | None = None,
        coding: GowerCoding | None = None,
    ) -> None:
        self.rows, self.metric, self.foreign, self.coding = rows, metric, foreign, coding
        self.prepared: dict[str, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Remembered, (self.rows, self.metric, self.foreign, self.coding)

    def __len__(self) -> int:
        return self.rows.shape[0]

    @property
    def is_precomputed(self) -> bool:
        """Whether the user gave distances in place of rows."""
        return self.metric == "precomputed" and self.foreign is None

    def with_rows(self, rows: np.ndarray) -> "Remembered":
        """Other rows, already encoded, under the same fitted metric."""
        return Remembered(rows, self.metric, self.foreign, self.coding)

    def subset(self, indices: np.ndarray) -> "Remembered":
        rows = self.rows
        if self.is_precomputed:
            return self.with_rows(rows[np.ix_(indices, indices)])
        if is_sparse(rows):
            return self.with_rows(rows[indices])
        # For narrow rows, rows[indices] takes several times as long.
        return self.with_rows(rows.take(indices, 0) if rows.flags.c_contiguous else rows.T.take(indices, 1).T)

    def check(self, backend: str) -> None:
        """Refuse bad rows now, and not at the first question."""
        if self.is_precomputed and is_sparse(self.rows):
            twin(backend).radius_neighbors(self.rows, 0, None, self.metric)
        elif self.is_precomputed:
            assert_all_finite(np.minimum(self.rows.min(), 0), input_name="X")
            metrics.check_square(*self.rows.shape)
            metrics.as_distance(self.rows.min(), *divmod(int(self.rows.argmin()), len(self)))
        elif self.foreign is not None:
            self.foreign.distances(self.rows, self.rows[:1])
        else:
            if find_metric(self.metric).allows_gaps:
                assert_all_finite(self.rows, allow_nan=True, input_name="X")
            points = self.points(backend)
            if self.metric != "euclidean":  # which has no rules beyond those that `points` applies
                twin(backend).pairwise_distances(points, self.rows[:1], self.metric)

    def dense(self, backend: str, min_samples: int = 1) -> "Remembered":
        """For a twin that takes no sparse input, all its n × n distances.

        In a graph, a pair that neither row stores is out of reach, and some row must reach `min_samples`.
        """
        if self.foreign is not None or not is_sparse(self.rows):
            return self
        if not self.is_precomputed:
            distances = twin(backend).pairwise_distances(self.rows, None, self.metric)
            return Remembered(np.asarray(distances), "precomputed")
        self.check(backend)
        metrics.check_fits(f"the distances of {len(self):,} rows", 2 * len(self) ** 2)
        stored, distances = coo_array(self.rows), np.full(self.rows.shape, inf)
        most = np.bincount(stored.row[stored.row != stored.col], minlength=1).max()
        if most < min_samples - 1:  # as in a graph of too few nearest neighbours, where most would be noise
            raise ValueError(
                f"min_samples={min_samples} needs {min_samples - 1} neighbours, but no row of the sparse "
                f"graph holds more than {most}: store more, or lower min_samples"
            )
        distances[stored.row, stored.col] = stored.data
        np.fill_diagonal(distances, 0)
        return self.with_rows(np.minimum(distances, distances.T))

    def points(self, backend: str) -> Any:
        """The twins' `points`. Under a foreign metric they are all n × n distances."""
        if self.foreign is not None:
            metrics.check_fits(f"the distances of {len(self):,} rows", len(self) ** 2)
            return self.foreign.distances(self.rows)
        if self.is_precomputed or find_metric(self.metric).allows_gaps:
            return self.rows
        if backend not in self.prepared:
            self.prepared[backend] = twin(backend).prepare_any(self.rows, name="X")
        return self.prepared[backend]

    def encode(self, X: Any, estimator: Any) -> np.ndarray:
        """New rows as numbers, checked against the columns that the estimator was fitted on."""
        if self.coding is None:
            return new_rows(estimator, X, "get_params")
        validate_data(estimator, X, reset=False, skip_check_array=True)
        return self.coding.encode(X)

    def queries(self, rows: np.ndarray) -> np.ndarray:
        """The twins' `queries`, from encoded rows."""
        return rows if self.foreign is None else self.foreign.distances(rows, self.rows)

    def blocks(self, rows: np.ndarray | None = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Runs of the rows, or of the known rows: their numbers, and their `queries`.

        Only a foreign metric needs more than one run.
        """
        rows = self.rows if rows is None else rows
        step = rows.shape[0] if self.foreign is None else 1 + BLOCK_VALUES // len(self)
        for start in range(0, rows.shape[0], step):
            block = rows[start : start + step]
            yield np.arange(start, start + block.shape[0]), self.queries(block)

    def nearest(self, backend: str, k: Any, rows: np.ndarray | None = None) -> Neighbours:
        """The k known rows nearest to each of `rows` or, with none, to each known row, leaving out itself."""
        search = twin(backend).nearest_neighbors
        if self.foreign is None:
            nearest = Neighbours(*map(np.asarray, search(self.points(backend), k, rows, self.metric)))
            if is_sparse(self.rows if rows is None else rows) and nearest.distances.max() == inf:
                raise ValueError(f"a row of the sparse graph holds fewer than {k} neighbours: store more")
            return nearest
        check_neighbour_count(k, len(self), rows is None)
        found = []
        for numbers, block in self.blocks(rows):
            if rows is None:
                block = block[np.arange(len(self)) != numbers[:, None]].reshape(len(block), -1)
            distances, indices = map(np.asarray, search(None, k, block, self.metric))
            found.append((distances, indices + (rows is None) * (indices >= numbers[:, None])))
        return Neighbours(*map(np.concatenate, zip(*found, strict=True)))

    def within(self, backend: str, radius: Any, rows: np.ndarray | None = None) -> RadiusGraph:
        """The known rows within the radius of each of `rows`, or of each known row, leaving out itself."""
        search = twin(backend).radius_neighbors
        if self.foreign is None:
            found = [search(self.points(backend), radius, rows, self.metric)]
        else:
            found = []
            for numbers, block in self.blocks(rows):
                if rows is None:
                    block[np.arange(len(block)), numbers] = inf
                found.append(search(None, radius, block, self.metric))
        return RadiusGraph(
            np.concatenate([np.asarray(part.distances, float) for part in found]),
            np.concatenate([np.asarray(part.indices, np.int64) for part in found]),
            np.concatenate([[0], *(np.diff(part.starts) for part in found)]).cumsum(),
        )
