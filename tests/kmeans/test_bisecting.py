"""BisectingKMeans against cases worked by hand, scikit-learn, and its own other backend."""

import numpy as np
import pytest
import sklearn.cluster
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.awkward import MAKERS, groups, tables
from tests.routes import ROUTES, assert_same_bits
from twinclust import BisectingKMeans

X = groups(np.random.default_rng(0), 300, 3)


def column(*values):
    return np.array(values, float)[:, None]


@parametrize_with_checks(
    [BisectingKMeans(2)],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": "a random start depends on the order of the rows"
        for kind in ("dense", "sparse")
    },
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X has only")
@pytest.mark.parametrize("maker", MAKERS)
@settings(max_examples=5)
@given(data=st.data(), metric=st.sampled_from(["euclidean", "cosine"]))
def test_both_backends_give_the_same_bits(maker, data, metric):
    points, weights, rng = data.draw(tables(maker, most_rows=50, widths=(1, 2, 9)))
    k = int(rng.integers(1, min(8, len(points)) + 1))

    def fit(twin):
        model = BisectingKMeans(k, metric=metric, random_state=0, backend=twin.__name__.rpartition(".")[2])
        labels = model.fit_predict(points, sample_weight=weights)
        assert np.array_equal(model.predict(points), labels)
        return model.cluster_centers_, labels, model.inertia_, model.splits_, model.score(points)

    assert_same_bits(fit, ROUTES[::5], may_refuse=True)


@pytest.mark.parametrize(
    ("strategy", "sizes"),
    [("biggest_gain", [1, 1, 3, 6]), ("biggest_inertia", [1, 2, 2, 6]), ("largest_cluster", [2, 3, 3, 3])],
)
def test_the_strategy_picks_the_cluster_to_split(backend, strategy, sizes):
    # Inertias 180.5, 200 and 1.5; a split gains 180.5, 150 and 1.5.
    points = column(-5000, -4981, 1000, 1010, 1020, 3000, 3000, 3000, 3001, 3001, 3001)
    model = BisectingKMeans(4, bisecting_strategy=strategy, n_init=9, random_state=0, backend=backend).fit(
        points
    )
    assert sorted(np.bincount(model.labels_)) == sizes


def test_it_agrees_with_scikit_learn_where_every_split_is_clear():
    rng = np.random.default_rng(0)
    points = rng.choice([0, 10, 100, 130, 1000, 1050], (600, 1)) + rng.normal(size=(600, 2))
    for k in (2, 4, 6):
        ours = BisectingKMeans(k, bisecting_strategy="biggest_inertia", n_init=5, random_state=0).fit(points)
        theirs = sklearn.cluster.BisectingKMeans(k, n_init=5, random_state=0).fit(points)
        assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1
        assert ours.inertia_ == pytest.approx(theirs.inertia_)


def test_more_clusters_only_divide_fewer():
    fewer, more = (BisectingKMeans(k, random_state=0).fit_predict(X) for k in (4, 9))
    assert len(set(zip(fewer, more, strict=True))) == 9


def test_predict_follows_the_splits_even_past_a_nearer_centre(backend):
    model = BisectingKMeans(3, n_init=5, random_state=0, backend=backend).fit(column(0, 0, 20, 20, 100, 100))
    assert model.cluster_centers_[model.predict([[57]])] == 100
    assert model.score([[57]]) == -(43**2)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_the_score_of_the_training_rows_is_minus_the_inertia(metric):
    weights = np.arange(len(X)) % 3
    model = BisectingKMeans(6, metric=metric, random_state=0).fit(X, sample_weight=weights)
    assert model.score(X, sample_weight=weights) == pytest.approx(-model.inertia_, rel=1e-12)


def test_the_best_start_of_a_split_is_kept():
    starts = iter([[[5, 0], [5, 1]], [[0, 0], [10, 0]], [[5, 0], [5, 1]]])
    model = BisectingKMeans(2, init=lambda *_, **__: next(starts), n_init=3)
    assert model.fit([[0, 0], [0, 1], [10, 0], [10, 1]]).inertia_ == 1


def test_fewer_distinct_rows_than_clusters_give_one_warning(backend):
    with pytest.warns(ConvergenceWarning, match="only 2 distinct") as caught:
        model = BisectingKMeans(4, backend=backend).fit(column(3, 3, 3, 8, 8))
    assert (len(caught), model.inertia_, len(model.cluster_centers_)) == (1, 0, 4)


def test_rows_without_weight_or_too_close_to_square_do_not_stop_a_fit(backend):
    model = BisectingKMeans(3, random_state=0, backend=backend)
    model.fit(column(0, 1e-120, 6, 8, 900), sample_weight=[1, 1, 1, 1, 0])
    assert sorted(model.cluster_centers_.ravel()) == [5e-121, 6, 8]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_clusters": 301}, "too few rows"),
        ({"init": X[:2]}, "every split needs its own"),
        ({"init": "best", "n_clusters": 1}, "init must be one of"),
        ({"n_init": 0}, "n_init"),
        ({"bisecting_strategy": "widest"}, "bisecting_strategy must be one of"),
        ({"tol": -1}, "tol"),
    ],
)
def test_a_bad_parameter_is_refused_by_name(options, cause):
    with pytest.raises(ValueError, match=cause):
        BisectingKMeans(**options).fit(X)
