"""k-means' searches on sparse rows. `SparseTargets` screens and measures the distances."""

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

    def with_centre(self, row: int, nearest: np.ndarray) -> np.ndarray:
        """`nearest`, were this row a centre too."""
        lower, _ = self.targets.load_rows(self.points.take([row])).bounds()
        return self._lowered(nearest, 0, lower)

    def with_contenders(
        self, rows: list[int], nearest: np.ndarray, weights: np.ndarray
    ) -> dict[int, np.ndarray]:
        """`with_centre` for each of the rows that may leave the lowest potential, in their order."""
        lower, upper = self.targets.load_rows(self.points.take(rows)).bounds()
        least, most = ((np.clip(bound, 0, nearest) * weights).sum(axis=1) for bound in (lower, upper))
        limit = most.min() * (1 + (len(nearest) + 4) * 2.0**-51)  # for the rounding of both sums
        return {row: self._lowered(nearest, j, lower) for j, row in enumerate(rows) if least[j] <= limit}

    def _lowered(self, nearest: np.ndarray, target: int, lower: np.ndarray) -> np.ndarray:
        """Only the rows that the target may win are measured."""
        rows, lowered = np.flatnonzero(lower[target] < nearest), nearest.copy()
        distances = self.targets.listed(np.full(len(rows), target, np.int32), rows)
        lowered[rows] = np.minimum(nearest[rows], distances)
        return lowered
