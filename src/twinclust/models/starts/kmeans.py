"""Where k-means starts. Each start takes the rows of a fit and returns k centres."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance
from twinclust.contract.sparse import is_sparse
from twinclust.models.base import as_array, as_rng, as_table, numpy_rng, running
from twinclust.models.input.fit_data import Problem, pose, repeated
from twinclust.models.starts.canopy_radii import cover, largest_means

# With this many rows a centre, a sample misses one of k equal clusters about once in 20,000 / k draws.
SAMPLE_PER_CENTRE = 10
LEAST_TREE_SAMPLE = 1000  # Ward's method shrugs off outliers, so it can afford to see smaller clusters


def plusplus_rows(problem: Problem, k: int, rng: Chance) -> np.ndarray:
    return problem.rows(problem.twin.kmeans_plusplus(problem.points, k, rng, problem.weights, problem.metric))


def random_rows(problem: Problem, k: int, rng: Chance) -> np.ndarray:
    """k different rows, drawn in proportion to their weights; repeats only if too few rows have any."""
    return repeated(problem.rows(problem.draw(k, rng)), k)


def first_rows(problem: Problem, k: int, rng: Chance) -> np.ndarray:
    return problem.rows(range(k))


def farthest_rows(problem: Problem, k: int, rng: Chance) -> np.ndarray:
    """The row nearest the grand mean, then always the row farthest from its nearest centre."""
    problem.need_one_array("farthest")
    distances = problem.distances([problem.mean()])[:, 0]
    if problem.weights is not None:
        distances[np.asarray(problem.weights) == 0] = np.inf
    first = int(distances.argmin())
    return problem.rows(
        problem.twin.farthest_first(problem.points, k, first, problem.weights, problem.metric)
    )


def farthest_sampled_rows(problem: Problem, k: int, rng: Chance) -> np.ndarray:
    """Farthest first from a random row, on a sample so small that it seldom holds a rare outlier."""
    sample = problem.part(problem.draw(SAMPLE_PER_CENTRE * k, rng))
    chosen = sample.twin.farthest_first(sample.points, min(k, len(sample.points)), metric=problem.metric)
    return repeated(sample.rows(chosen), k)


def far_random_rows(problem: Problem, k: int, rng: Chance) -> np.ndarray:
    problem.need_one_array("far-random")
    return problem.rows(problem.twin.far_random(problem.points, k, rng, problem.weights, problem.metric))


def tree_means(problem: Problem, k: int, rng: Chance) -> np.ndarray:
    """The means of the k clusters that Ward's method finds in a sample."""
    sample = problem.part(problem.draw(max(LEAST_TREE_SAMPLE, SAMPLE_PER_CENTRE * k), rng))
    if len(sample.points) <= k:
        return repeated(sample.rows(range(len(sample.points))), k)
    labels = np.ravel(sample.twin.cut_tree(ward_tree(sample), k))
    return np.array([sample.mean_of(np.flatnonzero(labels == cluster)) for cluster in range(k)])


def ward_tree(sample: Problem) -> Any:
    if is_sparse(sample.points):
        return sample.twin.linkage(sample.twin.pairwise_distances(sample.points), "ward", "precomputed")
    return sample.twin.linkage(sample.points, "ward", "euclidean")


def canopy_means(problem: Problem, k: int, rng: Chance) -> np.ndarray:
    """The means of the k largest canopies."""
    problem.need_one_array("canopy")
    if is_sparse(problem.points):
        raise ValueError("the 'canopy' start needs dense rows, and these are sparse: use any other start")
    problem = problem.without_weightless()
    return largest_means(problem, cover(problem, k=k), k)


class Start(NamedTuple):
    choose: Callable[[Problem, int, Chance], np.ndarray]
    is_random: bool
    auto_runs: int = 1  # what n_init="auto" means


STARTS = {
    "k-means++": Start(plusplus_rows, is_random=True),
    "random": Start(random_rows, is_random=True, auto_runs=10),
    "first": Start(first_rows, is_random=False),
    "farthest": Start(farthest_rows, is_random=False),
    "farthest-sample": Start(farthest_sampled_rows, is_random=True),
    "far-random": Start(far_random_rows, is_random=True),
    "hierarchical": Start(tree_means, is_random=True),
    "canopy": Start(canopy_means, is_random=False),
}


def as_start(init: Any, X: Any) -> Start:
    """The start that `init` names, holds or computes."""
    if isinstance(init, str):
        inputs.check_choice("init", init, tuple(STARTS))
        return STARTS[init]

    def choose(problem: Problem, k: int, rng: Chance) -> np.ndarray:
        given = init(X, k, random_state=numpy_rng(rng)) if callable(init) else init
        centres = as_array(given.toarray() if is_sparse(given) else given, "init")
        if len(centres) != k:
            raise ValueError(f"init gives {len(centres)} centres, but n_clusters={k}")
        return centres

    return Start(choose, is_random=callable(init), auto_runs=10)


def kmeans_plusplus(
    X: Any,
    n_clusters: int,
    *,
    sample_weight: Any = None,
    x_squared_norms: Any = None,
    random_state: Any = None,
    n_local_trials: int | None = None,
    metric: str = "euclidean",
    backend: str = "fast",
    n_jobs: int | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Choose `n_clusters` rows of X by greedy k-means++. Returns those rows and their numbers.

    `n_local_trials` is the number of candidates drawn for each centre; by default, 2 + ⌊ln k⌋.
    `x_squared_norms` is checked, but cannot change the answer. The other parameters are those of `KMeans`.
    """
    X = as_table(X)
    if x_squared_norms is not None and np.shape(x_squared_norms) != X.shape[:1]:
        raise ValueError(f"x_squared_norms must hold one number for each of the {X.shape[0]} rows")
    with running(backend, n_jobs):
        problem = pose(backend, X, sample_weight, metric)
        chosen = problem.twin.kmeans_plusplus(
            problem.points, n_clusters, as_rng(random_state), problem.weights, metric, n_local_trials
        )
    return X[chosen].toarray() if is_sparse(X) else X[chosen], np.asarray(chosen, np.intp)
