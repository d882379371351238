import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn import metrics
from sklearn.datasets import load_iris

from twinclust import KMeans, silhouette_samples, silhouette_score, silhouette_scores

IRIS, SPECIES = load_iris(return_X_y=True)
LINE = np.array([[0], [1], [10], [11], [500]])


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "nan_euclidean", "precomputed"])
def test_iris_matches_scikit_learn(backend, metric):
    X = squareform(pdist(IRIS)) if metric == "precomputed" else IRIS.copy()
    if metric == "nan_euclidean":
        X[::4, 1] = np.nan
    distances = metrics.pairwise_distances(X, metric=metric)
    theirs = metrics.silhouette_samples(distances, SPECIES, metric="precomputed")
    assert silhouette_samples(X, SPECIES, metric=metric, backend=backend) == pytest.approx(theirs, abs=1e-7)


def test_ruspini(backend, shared):
    X = pd.read_csv(shared / "classic" / "ruspini.csv")[["x", "y"]]
    labels = KMeans(4, n_init=5, random_state=0).fit_predict(X)
    assert silhouette_score(X, labels, backend=backend) == pytest.approx(0.737657, abs=1e-6)


def test_a_row_alone_scores_zero(backend):
    assert silhouette_score([[0], [2], [10]], [0, 0, 1], backend=backend) == pytest.approx(31 / 60)


@pytest.mark.parametrize(
    ("labels", "noise"),
    [
        ([0, 0, 1, 1, -1], -1),
        (["a", "a", "b", "b", -1], -1),
        (np.array([7.5, 7.5, 1e9, 1e9, -1]), -1),
        (pd.Series(["a", "a", "b", "b", "?"], dtype="category"), "?"),
        (np.array([[-1], [-1], [5], [5], [0]]), 0),
    ],
)
def test_noise_rows_count_as_zero_when_their_label_is_named(backend, labels, noise):
    score = silhouette_score(LINE, labels, noise_label=noise, backend=backend)
    assert score == pytest.approx(359 / 399 * 4 / 5)
    assert silhouette_samples(LINE, labels, noise_label=noise, backend=backend)[4] == 0


@pytest.mark.parametrize("names", [(-1, 0, 1), (-1, 0, 0), (-1, 1, 1)])
def test_by_default_minus_one_is_a_cluster_as_in_scikit_learn(backend, names):
    labels = np.take(names, SPECIES)
    expected = metrics.silhouette_score(IRIS, labels)
    assert silhouette_score(IRIS, labels, backend=backend) == pytest.approx(expected)


def test_calling_the_hard_rows_noise_does_not_raise_the_score():
    labels = KMeans(3, random_state=0).fit_predict(IRIS)
    widths = silhouette_samples(IRIS, labels)
    cherry_picked = np.where(widths > np.quantile(widths, 0.5), labels, -1)
    for noise in None, -1:
        assert silhouette_score(IRIS, cherry_picked, noise_label=noise) < widths.mean()


def test_a_row_alone_scores_zero_in_the_mean(backend):
    score = silhouette_score(LINE, [0, 0, 1, 1, -1], backend=backend)
    assert score == pytest.approx(359 / 399 * 4 / 5)


def test_far_from_the_origin_nothing_changes(backend):
    near, far = (silhouette_score(LINE + shift, [0, 0, 1, 1, 1], backend=backend) for shift in (0, 1.7e9))
    assert near == far


def test_a_sample_is_the_same_rows_in_every_form(backend):
    options = {"sample_size": 40, "random_state": 3, "backend": backend}
    score = silhouette_score(IRIS, SPECIES, **options)
    assert 0 < abs(score - silhouette_score(IRIS, SPECIES)) < 0.1
    for distances in (pdist(IRIS), squareform(pdist(IRIS))):
        assert silhouette_score(distances, SPECIES, metric="precomputed", **options) == pytest.approx(score)
    assert silhouette_score(IRIS, SPECIES, sample_size=999) == silhouette_score(IRIS, SPECIES)


def test_several_labellings_score_as_each_does_alone():
    labellings = [KMeans(k, random_state=0).fit_predict(IRIS) for k in range(2, 16)]
    assert silhouette_scores(IRIS, iter(labellings)) == [silhouette_score(IRIS, each) for each in labellings]


def test_the_order_of_the_rows_changes_no_bit():
    order = np.random.default_rng(0).permutation(150)
    assert silhouette_score(IRIS[order], SPECIES[order]) == silhouette_score(IRIS, SPECIES)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"labels": [0, 1]}, "one for each of 5 rows"),
        ({"labels": [0, 0, 1, 1, np.nan]}, "missing values"),
        ({"labels": ["a", "a", "b", "b", None]}, "missing values"),
        ({"labels": pd.array(["a", "a", "b", "b", None], "string")}, "missing values"),
        ({"labels": [3] * 5}, "at least 2 clusters"),
        ({"metric": "hamilton"}, "metric must be one of"),
        ({"metric": "precomputed", "sample_size": 3}, "square"),
        ({"sample_size": 0.5}, "sample_size"),
        ({"X": LINE * np.nan}, "NaN"),
    ],
)
def test_bad_input_gets_a_clear_error(backend, changes, message):
    with pytest.raises(ValueError, match=message):
        silhouette_score(**{"X": LINE, "labels": [0, 0, 1, 1, 1], "backend": backend} | changes)


def test_memory_does_not_grow_with_rows_times_clusters():
    X = np.random.default_rng(0).normal(size=(8000, 2))
    tracemalloc.start()
    silhouette_score(X, np.arange(8000) // 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 80e6


def test_a_masked_label_is_missing():
    with pytest.raises(ValueError, match="missing values"):
        silhouette_score([[0], [1], [5], [6]], np.ma.masked_equal([0, 0, 1, 2], 2))
