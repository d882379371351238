"""Both twins against outside truths: cases worked by hand, published figures and scikit-learn."""

import warnings
from collections import Counter
from random import Random

import numpy as np
import pytest
import sklearn.cluster
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning

from tests.awkward import groups, tables
from twinclust import KMeans, fast


def column(*values, dtype=float):
    return np.array(values, dtype).reshape(-1, 1)


def partition_of(labels):
    first_seen = {}
    return [first_seen.setdefault(label, len(first_seen)) for label in labels]


def test_float32_far_from_the_origin(backend):
    X = column(0, 1, 10, 11, dtype=np.float32) + 100_000
    model = KMeans(2, random_state=0, backend=backend).fit(X)
    assert partition_of(model.labels_) == [0, 0, 1, 1]
    assert model.predict(X).tolist() == model.labels_.tolist()


@pytest.mark.parametrize("size", [1e-99, 1e-30, 1e30, 1e98])
def test_extreme_units_give_the_same_clusters(backend, size):
    model = KMeans(2, random_state=0, backend=backend).fit(column(0, 1, 10, 11) * size)
    assert partition_of(model.labels_) == [0, 0, 1, 1]
    assert model.inertia_ == pytest.approx(size**2, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    "values", [(0, 1e200, 2e200, 3e200), (0, 1e-200, 2e-200, 3e-200), (1e-200, 2e-200, 3e-200, 1)]
)
def test_squares_that_overflow_or_vanish_say_to_rescale(backend, values):
    with pytest.raises(ValueError, match="rescale"):
        KMeans(3, random_state=0, backend=backend).fit(column(*values))


@pytest.mark.parametrize("d", [2, 200])
def test_a_row_gets_the_same_label_alone_and_in_a_batch(d):
    rng = np.random.default_rng(0)
    model = KMeans(20, random_state=0).fit(groups(rng, 500, d))
    pairs = rng.integers(20, size=(10_000, 2))
    midpoints = model.cluster_centers_[pairs].mean(axis=1)
    assert [model.predict(row[None])[0] for row in midpoints[:300]] == model.predict(midpoints)[:300].tolist()


def test_the_number_of_threads_changes_no_bit():
    X = groups(np.random.default_rng(0), 30_000, 6)
    fits = [KMeans(12, random_state=0, n_jobs=n_jobs).fit(X) for n_jobs in (1, 2, 7, -1, -2)]
    assert (
        len({(f.cluster_centers_.tobytes(), f.labels_.tobytes(), f.inertia_, f.n_iter_) for f in fits}) == 1
    )


@pytest.mark.parametrize("init", ["k-means++", "random", "first"])
@pytest.mark.parametrize(("values", "k"), [((3, 3, 3, 8, 8), 4), ((0.1,) * 4, 2), ((0.1,) * 3, 2)])
def test_fewer_distinct_rows_than_clusters_stops_at_once_with_one_warning(backend, init, values, k):
    with pytest.warns(ConvergenceWarning, match="distinct rows") as caught:
        model = KMeans(k, init=init, random_state=0, backend=backend).fit(column(*values))
    assert (len(caught), model.inertia_, model.n_iter_) == (1, 0, 1)
    assert set(model.cluster_centers_.ravel()) == set(values)


@pytest.mark.parametrize("seed", range(5))
def test_mostly_duplicates_still_give_every_cluster(backend, seed):
    model = KMeans(3, init="random", n_init=1, random_state=seed, backend=backend)
    with warnings.catch_warnings(action="error"):
        model.fit(column(*[0] * 30, 5, 9))
    assert sorted(model.cluster_centers_.ravel()) == [0, 5, 9]


def test_an_empty_cluster_takes_the_farthest_row(twin):
    result = twin.lloyd(column(0, 1, 2, 10, 14), column(1, 11, 500))
    assert result == ([[1], [10], [14]], [0, 0, 0, 1, 2], 2, 1)


def test_a_cluster_of_weightless_rows_is_empty(twin):
    result = twin.lloyd(column(0, 6, 900), column(1, 900), [1, 1, 0])
    assert result.centres[0][0] == 0 and result.centres[1][0] == 6


@pytest.mark.parametrize("init", ["k-means++", "random", "first"])
def test_a_weightless_row_is_no_centre(backend, init):
    model = KMeans(2, init=init, random_state=0, backend=backend).fit(
        column(0, 6, 900), sample_weight=[1, 1, 0]
    )
    assert sorted(model.cluster_centers_.ravel()) == [0, 6]


def test_inertia_is_weighted(backend):
    assert KMeans(1, backend=backend).fit(column(0, 4), sample_weight=[3, 1]).inertia_ == 12


def test_whole_weights_give_the_centres_of_repeated_rows(twin):
    rng = np.random.default_rng(0)
    X, weights = groups(rng, 60, 3), rng.integers(1, 4, size=60)
    weighted, repeated = twin.lloyd(X, X[:4], weights), twin.lloyd(X.repeat(weights, axis=0), X[:4])
    assert np.array_equal(weighted.centres, repeated.centres)


def test_an_outlier_does_not_stop_the_fit_early(backend):
    model = KMeans(3, init=column(0, 1, 10_000), backend=backend).fit(column(*range(10), 10_000))
    assert model.inertia_ == 20


def test_inertia_covers_every_row_of_a_large_input():
    X = groups(np.random.default_rng(0), 300_000, 3)
    model = KMeans(4, random_state=0).fit(X)
    assert model.inertia_ == pytest.approx(
        np.square(X - model.cluster_centers_[model.labels_]).sum(), rel=1e-12
    )


def test_cosine_looks_only_at_direction(backend):
    X = np.array([[1, 0], [100, 0], [0, 2], [0, 50], [30, 40]])
    model = KMeans(2, init=[[7, 0], [0, 7]], metric="cosine", backend=backend).fit(X)
    assert model.labels_.tolist() == model.predict(X).tolist() == [0, 0, 1, 1, 1]
    np.testing.assert_allclose(model.cluster_centers_, [[1, 0], np.array([0.6, 2.8]) / np.hypot(0.6, 2.8)])
    np.testing.assert_allclose(model.transform([[3, 4]])[0, 0], 1 - 0.6)
    assert model.inertia_ == -model.score(X) == pytest.approx(3 - np.hypot(0.6, 2.8))


def test_cosine_names_a_zero_row(backend):
    with pytest.raises(ValueError, match="row 2 of X is zero"):
        KMeans(2, metric="cosine", backend=backend).fit([[1, 0], [0, 1], [0, 0]])


def test_a_zero_mean_keeps_its_centre(twin):
    assert np.array_equal(twin.lloyd([[1, 0], [-1, 0]], [[0, 3]], metric="cosine").centres, [[0, 1]])


def test_lloyd_matches_scikit_learn(twin):
    X = groups(np.random.default_rng(3), 300, 4)
    ours, theirs = twin.lloyd(X, X[:5]), sklearn.cluster.KMeans(5, init=X[:5], tol=0).fit(X)
    assert list(ours.labels) == theirs.labels_.tolist()
    np.testing.assert_allclose(ours.centres, theirs.cluster_centers_, rtol=1e-12)


def test_seeding_draws_in_proportion_to_weight_times_squared_distance(twin):
    rng, X = Random(0), column(0, 1, 3)
    seconds = Counter(twin.kmeans_plusplus(X, 2, rng, [1e9, 3, 1], trials=1)[1] for _ in range(2000))
    assert seconds[1] / 2000 == pytest.approx(3 / (3 + 9), abs=0.03)


def test_seeding_keeps_the_candidate_that_helps_most(twin):
    class Scripted:
        random = iter([0.0, 0.99, 0.4, 0.01]).__next__

    # From row 0, the draws land on 13, 11 and 10; a centre at 11 leaves the least.
    assert list(twin.kmeans_plusplus(column(0, 10, 11, 13), 2, Scripted(), trials=3)) == [0, 2]


@given(tables(groups), st.integers(1, 6))
def test_the_cost_never_rises_and_labels_are_nearest(table, k):
    points, weights, _ = table
    fit, costs = fast.Lloyd(points, points[:k], weights), []
    for _ in range(6):
        costs.append(fit.partition().inertia)
        fit.update()
        fit.assign()
        assert fit.labels.tolist() == fast.nearest_centres(points, fit.centres).tolist()
    assert (np.diff(costs) <= 1e-12 * costs[0]).all()


SSE_FROM_TRUE_MEANS = {
    "s1": 8.91765e12,
    "s2": 1.327919e13,
    "s3": 1.68896e13,
    "s4": 1.570557e13,
    "a1": 1.214626e10,
    "a2": 2.028674e10,
    "a3": 2.893742e10,
    "unbalance": 2.144921e11,
    "birch1": 9.277286e13,
    "birch2": 4.567245e11,
    "d31": 3393.316,
}


@pytest.mark.parametrize("name", SSE_FROM_TRUE_MEANS)
def test_known_sse_from_the_true_class_means(shared, name):
    X, classes = (np.loadtxt(shared / "shapes" / f"{name}.{part}.gz") for part in ("data", "labels0"))
    means = [X[classes == label].mean(axis=0) for label in np.unique(classes)]
    assert fast.lloyd(X, means).inertia == pytest.approx(SSE_FROM_TRUE_MEANS[name], rel=5e-7)
