import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_wine, make_blobs, make_moons
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from benchmarks import shapes
from twinclust import fast
from twinclust.selection.autocluster import AutoCluster
from twinclust.selection.bottlenecks import Links

pytestmark = pytest.mark.filterwarnings("error")

X, TRUTH = make_blobs(150, centers=[(1, 9), (12, 0), (14, 14)], random_state=0)


def fit(rows, *arguments, **options):
    return AutoCluster(*arguments, **{"random_state": 0} | options).fit(rows)


def words(model):
    return " ".join(model.account_.split())


@pytest.mark.parametrize("family", [shapes.rings, shapes.moons, shapes.grid, shapes.bridges, shapes.shells])
def test_shapes_are_found_with_k_and_without(family):
    rows, truth = shapes.shape(family, 0)
    for k in (None, truth.max() + 1):
        assert adjusted_rand_score(truth, fit(rows, k).labels_) > 0.9


@pytest.mark.parametrize("draw", ["uniform", "normal", "exponential", "lognormal"])
@pytest.mark.parametrize("columns", [1, 2, 30])
def test_a_cloud_is_one_cluster(draw, columns):
    model = fit(getattr(np.random.default_rng(0), draw)(size=(400, columns)))
    assert (model.n_clusters_, model.labels_.any(), model.estimator_.n_clusters) == (1, False, 1)
    assert "clearer than chance" in words(model)


def test_ratings_and_copies_make_no_clusters():
    rng = np.random.default_rng(0)
    assert fit(rng.integers(1, 6, (400, 2))).n_clusters_ == 1
    assert fit(np.repeat(rng.normal(size=(150, 2)), 12, axis=0)).n_clusters_ == 1


@pytest.mark.parametrize(("load", "k"), [(load_wine, 3), (load_breast_cancer, 2)])
def test_real_tables_get_their_count_from_any_seed(load, k):
    assert {fit(scale(load().data), random_state=seed).n_clusters_ for seed in range(3)} == {k}


def test_clear_data_gets_the_same_labels_from_any_seed():
    rows, _ = make_moons(400, noise=0.05, random_state=0)
    assert len({fit(rows, random_state=seed).labels_.tobytes() for seed in range(4)}) == 1


def test_both_backends_give_the_same_result():
    first, second = (fit(X[:45], backend=name) for name in ("fast", "reference"))
    assert (first.trials_, first.account_) == (second.trials_, second.account_)
    assert (first.labels_ == second.labels_).all()


AWKWARD = {
    "tiny": X * 1e-60,
    "huge": X * 1e60,
    "far": X + 1e9,
    "float32": X.astype(np.float32),
    "integers": X.round().astype(int),
    "constant column": np.c_[X, np.ones(150)],
    "wide": np.c_[X, np.random.default_rng(0).normal(size=(150, 200))],
    "three distinct rows": np.array([[0, 0], [5, 0], [0, 9]])[TRUTH],
    "strays": np.vstack([X, [[500, 0], [0, -900]]]),
    "few rows": X[:24],
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tables(name):
    labels = fit(AWKWARD[name]).labels_
    assert labels.max() == 2
    assert adjusted_rand_score(TRUTH[: len(labels)], labels[:150]) == 1


@pytest.mark.parametrize("n", [1, 2, 3, 4, 7, 11])
def test_a_handful_of_rows(n):
    assert fit(X[:n]).n_clusters_ <= 3
    assert len(set(fit(X[:n], n).labels_)) == n


def test_more_clusters_than_distinct_rows_is_a_warning():
    with pytest.warns(ConvergenceWarning, match="found 1"):
        fit(np.ones((9, 12)), 2)


def test_cosine_ignores_length():
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(3, 60))[TRUTH] + rng.normal(size=(150, 60))) * 100 ** rng.random((150, 1))
    model = fit(rows, metric="cosine")
    assert adjusted_rand_score(TRUTH, model.labels_) == 1
    assert adjusted_rand_score(TRUTH, model.estimator_.predict(7 * rows)) == 1


def test_a_sample_labels_every_row_and_new_ones():
    rows, truth = make_moons(20_000, noise=0.05, random_state=0)
    model = pickle.loads(pickle.dumps(fit(rows, sample_size=600)))
    assert adjusted_rand_score(truth, model.labels_) > 0.999
    assert (model.predict(rows[:500]) == model.labels_[:500]).all()
    assert "600 of 20,000 rows" in words(model)


def test_confidence_falls_at_a_border():
    rows, _ = make_blobs(600, centers=[(-2.3, 0), (2.3, 0)], random_state=0)
    model = fit(rows)
    assert model.confidence_[abs(rows[:, 0]) > 2].min() == 1
    assert model.confidence([[0, 0]])[0] < 0.9


def test_the_normalised_cut_counts_the_links_that_leave():
    links = Links(fast, X, X)
    assert links.normalised_cut(TRUTH) == 0
    assert links.normalised_cut(np.arange(150) % 2) == pytest.approx(1, abs=0.1)


def test_a_border_through_a_cluster_has_no_depth():
    labels = np.where((TRUTH == 0) & (X[:, 0] > 1), 3, TRUTH)
    assert (Links(fast, X, X).depths(labels) > 0).tolist() == [False, True, True, False]


@pytest.mark.parametrize("k", [None, 1, 3])
def test_the_plot_holds_every_trial(k):
    model = fit(X, k)
    _, ax = model.plot()
    assert sorted(y for line in ax.lines for y in line.get_ydata()) == sorted(t.score for t in model.trials_)
    plt.close(ax.figure)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (X, {"metric": "manhattan"}, "metric"),
        (X, {"n_clusters": 151}, "151"),
        (X, {"n_clusters": 0}, "at least 1"),
        (X, {"sample_size": 0.5}, "sample_size"),
        (np.vstack([X, [0, np.nan]]), {"sample_size": 9}, "NaN at row 150"),
        (np.vstack([X, [0, 0]]), {"metric": "cosine"}, "150"),
    ],
)
def test_bad_input_is_refused(rows, options, message):
    with pytest.raises(ValueError, match=message):
        fit(rows, **options)


def test_predict_needs_a_fit_and_its_columns():
    with pytest.raises(NotFittedError):
        AutoCluster().predict(X)
    with pytest.raises(ValueError, match="features"):
        fit(X).predict(X[:, :1])


@pytest.mark.parametrize("sizes", [(950, 50), (85, 15), (12,) * 25], ids=["rare", "few", "many"])
def test_small_clusters_outweigh_chance(sizes):
    centres = [(12 * (i % 5), 12 * (i // 5)) for i in range(len(sizes))]
    assert fit(make_blobs(sizes, centers=centres, random_state=0)[0]).n_clusters_ == len(sizes)


def test_two_long_parallel_lines_are_not_taken_for_one():
    rng, side = np.random.default_rng(0), np.arange(500) % 2
    rows = np.c_[rng.uniform(0, 9, 500), rng.normal(side, 0.02)]
    assert adjusted_rand_score(side, fit(rows).labels_) == 1
