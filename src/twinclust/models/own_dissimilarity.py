"""k-prototypes under the user's own `cat_dissim` or `num_dissim`, called as the kmodes package calls them."""

from math import fsum, inf
from types import ModuleType
from typing import Any

import numpy as np

from twinclust.contract.mixed import Mixed
from twinclust.contract.results import Partition
from twinclust.models.input.categorical import as_arrays
from twinclust.models.starts.prototypes import MixedProblem

# The package's defaults are what the twins work out anyway.
USUAL = {"num_dissim": "euclidean_dissim", "cat_dissim": "matching_dissim"}


def own_function(name: str, function: Any) -> Any:
    """The function, or None if it is the usual one."""
    if function is None:
        return None
    if not callable(function):
        raise ValueError(f"{name} must be a function or None, not {function!r}")
    is_kmodes = str(getattr(function, "__module__", "")).startswith("kmodes.")
    return None if is_kmodes and function.__name__ == USUAL[name] else function


def dissimilarities(
    twin: ModuleType, functions: Mixed, table: Mixed, centres: Mixed, gamma: float, membership: Any = None
) -> np.ndarray:
    """Each row's dissimilarity to each centre. `functions` has one for each half of the table, or None."""
    k = len(centres.codes)
    total = np.zeros((len(table.codes), k))
    for half, (function, rows, others) in enumerate(zip(functions, table, centres, strict=True)):
        if not rows.size:
            continue
        if function is None:
            pairs = [(None, values) if half else (values, None) for values in (rows, others)]
            found = np.asarray(twin.prototype_distances(*pairs))
        else:
            context = {"X": rows, "membship": membership} if half else {}
            found = np.array([function(others, row, **context) for row in rows], float)
            if found.shape != total.shape or not np.isfinite(found).all():
                raise ValueError(f"{list(USUAL)[half]} must return a finite number for each of {k} centres")
        total += gamma * found if half else found
    return total


class OwnPrototypes:
    """A fit with the steps of the twins' `Prototypes`. Its centres are still means and modes."""

    def __init__(self, problem: MixedProblem, centres: Mixed, functions: Mixed) -> None:
        self.problem, self.functions = problem, functions
        self.centres = Mixed(*(half.copy() for half in as_arrays(centres)))
        self.labels, self.iterations, self.inertia = np.full(problem.size, -1), 0, inf
        self.assign()

    def assign(self) -> None:
        problem, k = self.problem, len(self.centres.codes)
        membership = self.labels == np.arange(k)[:, None] if self.iterations else None
        costs = dissimilarities(
            problem.twin, self.functions, problem.table, self.centres, problem.gamma, membership
        )
        labels, self.costs = costs.argmin(axis=1), costs.min(axis=1)
        inertia = fsum(self.costs * problem.odds)
        # A mode need not be the best centre under this function, so the steps could go round for ever.
        is_stuck = self.iterations > 1 and inertia >= self.inertia
        self.changed = 0 if is_stuck else np.count_nonzero(labels != self.labels)
        self.labels, self.inertia = labels, inertia

    def update(self) -> None:
        """An empty cluster's centre goes to one of the rows that are farthest from their own."""
        problem, counted = self.problem, np.flatnonzero(self.problem.odds > 0)
        farthest = iter(np.resize(counted[np.argsort(-self.costs[counted], kind="stable")], problem.size))
        for cluster in range(len(self.centres.codes)):
            rows = counted[self.labels[counted] == cluster].tolist() or [next(farthest)]
            members = Mixed(*(half[rows] for half in problem.table))
            centre = Mixed(*(half[[cluster]] for half in self.centres))
            moved = problem.twin.kprototypes(members, centre, problem.gamma, problem.odds[rows], 1).centres
            self.centres.numbers[cluster], self.centres.codes[cluster] = moved.numbers[0], moved.codes[0]
        self.iterations += 1

    def partition(self) -> Partition:
        return Partition(self.centres, self.labels, self.inertia, self.iterations)
