"""Where k-means starts. Each start takes the rows of a fit and returns k centres."""

from collections.abc import Callable
from numbers import Real
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance
from twinclust.models.base import as_array, as_rng, numpy_rng, running, twin


class Problem(NamedTuple):
    """The rows to cluster, prepared once by a twin for every call that a fit makes to it."""

    twin: ModuleType
    points: Any
    weights: np.ndarray | None
    metric: str

    def rows(self, numbers: Any) -> np.ndarray:
        return np.array([self.points[number] for number in numbers])


def pose(backend: str, X: np.ndarray, sample_weight: Any, metric: str) -> Problem:
    """Check the rows and weights."""
    backend_twin = twin(backend)
    points = backend_twin.prepare(X, metric, "X")
    return Problem(backend_twin, points, as_sample_weights(backend, sample_weight, len(X)), metric)


def as_sample_weights(backend: str, sample_weight: Any, count: int) -> Any:
    """Checked weights, or None if all are 1. One number stands for that weight on every row."""
    if isinstance(sample_weight, Real):
        sample_weight = np.full(count, sample_weight)
    return twin(backend).prepare_weights(sample_weight, count)


def plusplus_rows(problem: Problem, k: int, rng: Chance) -> np.ndarray:
    return problem.rows(problem.twin.kmeans_plusplus(problem.points, k, rng, problem.weights, problem.metric))


def random_rows(problem: Problem, k: int, rng: Chance) -> np.ndarray:
    """k different rows, drawn in proportion to their weights; repeats only if too few rows have any."""
    count, generator = len(problem.points), np.random.default_rng(int(rng.random() * 2**53))
    if problem.weights is None:
        return problem.rows(generator.choice(count, k, replace=False))
    weights = np.asarray(problem.weights)
    repeats = bool(np.count_nonzero(weights) < k)
    return problem.rows(generator.choice(count, k, repeats, weights / weights.sum()))


def first_rows(problem: Problem, k: int, rng: Chance) -> np.ndarray:
    return problem.rows(range(k))


class Start(NamedTuple):
    choose: Callable[[Problem, int, Chance], np.ndarray]
    is_random: bool
    auto_runs: int = 1  # what n_init="auto" means


STARTS = {
    "k-means++": Start(plusplus_rows, is_random=True),
    "random": Start(random_rows, is_random=True, auto_runs=10),
    "first": Start(first_rows, is_random=False),
}


def as_start(init: Any, X: np.ndarray) -> Start:
    """The start that `init` names, holds or computes."""
    if isinstance(init, str):
        inputs.check_choice("init", init, tuple(STARTS))
        return STARTS[init]

    def choose(problem: Problem, k: int, rng: Chance) -> np.ndarray:
        centres = as_array(init(X, k, random_state=numpy_rng(rng)) if callable(init) else init)
        if len(centres) != k:
            raise ValueError(f"init gives {len(centres)} centres, but n_clusters={k}")
        return centres

    return Start(choose, is_random=callable(init), auto_runs=10)


def kmeans_plusplus(
    X: Any,
    n_clusters: int,
    *,
    sample_weight: Any = None,
    random_state: Any = None,
    n_local_trials: int | None = None,
    metric: str = "euclidean",
    backend: str = "fast",
    n_jobs: int | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Choose `n_clusters` rows of X by greedy k-means++. Returns those rows and their numbers.

    `n_local_trials` is the number of candidates drawn for each centre; by default, 2 + ⌊ln k⌋.
    The other parameters are those of `KMeans`.
    """
    X = as_array(X)
    with running(backend, n_jobs):
        problem = pose(backend, X, sample_weight, metric)
        chosen = problem.twin.kmeans_plusplus(
            problem.points, n_clusters, as_rng(random_state), problem.weights, metric, n_local_trials
        )
    return X[chosen], np.asarray(chosen, np.intp)
