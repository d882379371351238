"""Every start of k-means: its rule, both twins, and the inputs that leave it too few rows."""

from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist

from tests.awkward import MAKERS, groups, lattice, tables
from tests.mixture.test_twins import ROUTES
from tests.routes import assert_routes_agree, assert_same_bits
from twinclust import KMeans
from twinclust.models.starts.kmeans import STARTS

each_start = pytest.mark.parametrize("init", STARTS)
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def start(X, k, init, weights=None, seed=0, **options):
    model = KMeans(k, init=init, n_init=1, max_iter=0, refine=False, random_state=seed, **options)
    return model.fit(X, sample_weight=weights).cluster_centers_


def both(points, k, weights=None, metric="euclidean"):
    return lambda twin: (
        twin.farthest_first(points, k, len(points) // 2, weights, metric),
        twin.far_random(points, k, Random(k), weights, metric),
    )


class Draws:
    def __init__(self, *draws):
        self.random = iter(draws).__next__


@pytest.mark.parametrize("maker", MAKERS)
@settings(max_examples=10)
@given(st.data(), st.sampled_from(["euclidean", "cosine"]))
def test_twins_agree_on_awkward_tables(maker, data, metric):
    points, weights, rng = data.draw(tables(maker, most_rows=300, widths=(1, 3, 9)))
    assert_same_bits(both(points, int(rng.integers(1, 8)), weights, metric), ROUTES, may_refuse=True)


def test_ties_across_many_runs_of_rows():
    assert_same_bits(both(lattice(np.random.default_rng(0), 700, 2), 20), ROUTES)
    assert_routes_agree(both(lattice(np.random.default_rng(0), 30_000, 6), 30), ROUTES)


@pytest.mark.parametrize("first", [-1, 3, 1.0, None])
def test_the_first_row_must_exist(twin, first):
    with pytest.raises(ValueError, match="first"):
        twin.farthest_first(np.eye(3), 2, first)


def test_farthest_begins_at_the_middle_and_measures_to_the_nearest_centre(backend):
    # 0 is farthest from the newest centre, and in total; 13 is farthest from its nearest.
    found = start([[0], [1], [6], [13], [20], [2], [3]], 4, "farthest", backend=backend)
    assert found.ravel().tolist() == [6, 20, 13, 0]


def test_far_random_draws_evenly_among_the_rows_far_enough(twin):
    points = [[0], [4.9], [5], [7.5], [10]]
    picks = {(u, v): twin.far_random(points, 2, Draws(0, 0, u, v))[1] for u in (0, 0.5) for v in (0, 0.6)}
    assert picks == {(0, 0): 2, (0, 0.6): 3, (0.5, 0): 3, (0.5, 0.6): 4}


def test_a_sample_seldom_holds_the_outlier_that_farthest_takes():
    X = np.vstack([groups(np.random.default_rng(0), 2000, 2), [[500, 500]]])
    assert start(X, 4, "farthest").max() == 500
    assert sum(start(X, 4, "farthest-sample", seed=seed).max() == 500 for seed in range(20)) <= 2


def test_hierarchical_gives_the_means_of_wards_clusters(backend):
    X = groups(np.random.default_rng(0), 80, 3)
    labels = hierarchy.fcluster(hierarchy.ward(X), 5, "maxclust")
    means = [X[labels == label].mean(axis=0) for label in range(1, 6)]
    assert cdist(means, start(X, 5, "hierarchical", backend=backend)).min(axis=1).max() < 1e-12


@each_start
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_backends_agree_and_rows_without_weight_play_no_part(init, metric):
    X, weights = groups(np.random.default_rng(1), 90, 3).astype("f4"), np.arange(90.0) % 4
    weights[:5] = 1
    X[weights == 0] = [1e6, 0, 0]
    fast, reference = (
        start(X, 5, init, weights, metric=metric, backend=name) for name in ("fast", "reference")
    )
    assert fast.tolist() == reference.tolist()
    assert len(np.unique(fast, axis=0)) == 5
    assert fast[:, 0].max() < (1 if metric == "cosine" else 100)


@each_start
@pytest.mark.parametrize(
    ("rows", "weights", "k"),
    [([3, 3, 3, 8, 8], None, 4), ([0.1] * 4, None, 2), ([7], None, 1), ([0, 6, 900], [1, 1, 0], 3)],
)
def test_too_few_distinct_rows(backend, init, rows, weights, k):
    model = KMeans(k, init=init, random_state=0, backend=backend)
    assert model.fit(np.c_[rows], sample_weight=weights).inertia_ == 0


@each_start
def test_a_cluster_whose_rows_hardly_differ(init):
    X = [[1, 1e-200], [1, 0], [1, 1e-180], [9, 1e-200], [9, 0]]
    assert sorted(KMeans(2, init=init, random_state=0).fit(X).cluster_centers_[:, 0]) == [1, 9]


@each_start
@pytest.mark.parametrize("weights", [None, np.arange(300.0) % 3])
def test_rows_in_chunks_give_the_same_start_or_a_clear_refusal(init, weights):
    X = groups(np.random.default_rng(0), 300, 2)
    lazy = pytest.importorskip("dask.array").from_array(X, chunks=(110, 2))
    if init in ("farthest", "far-random", "canopy"):
        with pytest.raises(ValueError, match="needs the rows in one array"):
            start(lazy, 4, init, weights)
    else:
        assert start(lazy, 4, init, weights).tolist() == start(X, 4, init, weights).tolist()
