"""The k-means family's searches on sparse rows. `SparseTargets` screens the distances, and measures the rest."""

from typing import Any

import numpy as np

from twinclust.fast.engine.metric.sparse_targets import SparseTargets


class SparseSearch:
    """A `CentreSearch` for sparse rows. It keeps no bounds: in so many columns they rule out little."""

    def __init__(self, executor: Any, points: Any, sums: Any) -> None:
        self.targets, self.sums = SparseTargets(executor, points), sums
        self.labels = np.full(len(points), -1, np.int32)

    def assign(self, centres: Any) -> int:
        """Label every row, and return how many labels changed."""
        labels = self.targets.load_centres(centres).nearest()
        moved = np.flatnonzero(labels != self.labels).astype(np.int32)
        if self.sums is not None:
            self.sums.move_rows(moved, self.labels[moved], labels)
        self.labels[:] = labels
        return len(moved)

    def forget(self, row: int) -> None:
        """Nothing is known about a row but its label."""


class NearestSoFar:
    """Lowers each row's squared distance to its nearest centre, as a start adds rows to its centres."""

    def __init__(self, executor: Any, points: Any) -> None:
        self.points, self.targets = points, SparseTargets(executor, points)

    def with_each(self, candidates: list[int], nearest: np.ndarray) -> list[np.ndarray]:
        """`nearest`, were each of these rows a centre too. Only the rows that it may win are measured."""
        lower, _ = self.targets.load_rows(self.points.take(candidates)).bounds()
        outcomes = [nearest.copy() for _ in candidates]
        for candidate, outcome in enumerate(outcomes):
            rows = np.flatnonzero(lower[candidate] < nearest)
            distances = self.targets.listed(np.full(len(rows), candidate, np.int32), rows)
            outcome[rows] = np.minimum(nearest[rows], distances)
        return outcomes
