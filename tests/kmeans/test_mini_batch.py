from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning

from tests import awkward
from tests.routes import ROUTES, assert_same_bits
from twinclust import KMeans, MiniBatchKMeans

X = awkward.groups(np.random.default_rng(0), 200, 3)


@pytest.mark.parametrize("maker", awkward.MAKERS)
@settings(max_examples=5)
@given(data=st.data(), is_sparse=st.booleans(), chance=st.sampled_from([Random, np.random.default_rng]))
def test_twins_agree(maker, data, is_sparse, chance):
    points, weights, rng = data.draw(awkward.tables(maker, 40, (1, 2, 9)))
    centres, counts = points[rng.integers(len(points), size=4)], rng.integers(0, 3, 4)
    points = sparse.csr_array(points * (rng.random(points.shape) < 0.5)) if is_sparse else points
    tol = rng.choice([0, 1e-3])

    def call(twin):
        step = twin.mini_batch_step(points, centres, counts, weights, 0.5)
        return step, twin.mini_batch_kmeans(points, centres, chance(0), counts, weights, 7, 1, tol, 2, 0.5)

    assert_same_bits(call, ROUTES[:5] + ROUTES[5::4], may_refuse=True)


def test_a_stream_gives_scikit_learns_running_means(backend):
    options = {"init": X[:4], "n_init": 1, "reassignment_ratio": 0}
    ours, theirs = MiniBatchKMeans(4, backend=backend, **options), cluster.MiniBatchKMeans(4, **options)
    for rows in np.split(np.arange(200), [50, 51, 120]):
        for model in ours, theirs:
            model.partial_fit(X[rows], sample_weight=1.0 + rows % 3)
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)
    assert (ours.labels_.tolist(), ours.n_steps_) == (theirs.labels_.tolist(), 4)
    assert ours.inertia_ == pytest.approx(theirs.inertia_)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_backends_give_the_same_fit_which_is_near_that_of_kmeans(kind):
    options = {"batch_size": 30, "init_size": 80, "random_state": 0}
    weights = np.arange(200) % 3
    fits = [MiniBatchKMeans(4, backend=name, **options) for name in ("fast", "reference")]
    first, second = (model.fit(kind(X), sample_weight=weights) for model in fits)
    assert first.cluster_centers_.tolist() == second.cluster_centers_.tolist()
    assert first.labels_.tolist() == first.predict(kind(X)).tolist()
    assert first.inertia_ < 1.1 * KMeans(4, random_state=0).fit(X, sample_weight=weights).inertia_


@pytest.mark.parametrize("options", [{}, {"batch_size": 4, "init_size": 11}, {"init": np.zeros((11, 3))}])
@pytest.mark.parametrize("seed", range(4))
def test_twelve_distinct_rows_give_eleven_clusters(options, seed):
    rows = X[:12].repeat([2000, 1, 1, 300, 2, 5, 1, 40, 1, 1, 7, 1], axis=0)
    assert len(set(MiniBatchKMeans(11, random_state=seed, **options).fit_predict(rows))) == 11


def test_too_few_distinct_rows_are_warned_of():
    with pytest.warns(ConvergenceWarning, match="only 2 distinct"):
        MiniBatchKMeans(3).fit(X[:2].repeat(9, axis=0))


@pytest.mark.parametrize(("count", "expected"), [(0, 3), (1, 100)])
def test_a_starved_centre_moves_only_if_its_rows_would_not_miss_it(count, expected):
    centres, _, _ = assert_same_bits(
        lambda twin: twin.mini_batch_step([[0], [3]], [[0], [100]], [999, count])
    )
    assert centres[1] == [expected]


def test_a_bad_batch_changes_nothing():
    model = MiniBatchKMeans(3, random_state=0).partial_fit(X)
    centres = model.cluster_centers_.tolist()
    with pytest.raises(ValueError, match="NaN"):
        model.partial_fit([[0, np.nan, 0]])
    assert (model.cluster_centers_.tolist(), model.n_steps_, model.counts_.sum()) == (centres, 1, 200)


def test_labels_can_be_left_out():
    model = MiniBatchKMeans(3).fit(X).set_params(compute_labels=False)
    assert len(model.fit_predict(X)) == 200 and not hasattr(model, "labels_")
