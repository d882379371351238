"""Metrics as users meet them: by alias, with parameters, on mixed frames, and as functions."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import sklearn.cluster
import sklearn.metrics
from scipy.spatial.distance import cdist

from tests.awkward import groups
from twinclust import DBSCAN, KNeighborsClassifier, NearestNeighbors, k_distances, silhouette_samples
from twinclust.contract.metrics import ALIASES

X, QUERIES = np.split(groups(np.random.default_rng(0), 70, 3), [60])
LABELS = np.arange(60) % 3
PEOPLE = pd.DataFrame(
    {
        "age": [20, 30, 60, np.nan],
        "town": ["Leeds", "York", "Leeds", None],
        "pays": pd.array([True, True, None, False]),
        "year": [2020] * 4,
    }
)


def canberra(a, b, shift=0.0):
    return np.sum(abs(a - b) / (abs(a) + abs(b) + shift))


def distances_from(model, queries):
    return model.radius_neighbors_graph(queries, np.inf, "distance").toarray()


@pytest.mark.parametrize(
    ("options", "theirs"),
    [
        *(({"p": p}, {"metric": "minkowski", "p": p}) for p in (0.5, 1, 1.5, 2, 3, np.inf)),
        ({"metric": "cityblock", "p": 7}, {"metric": "cityblock"}),
        ({"metric_params": {"w": [1, 2, 0]}, "p": 3}, {"metric": "minkowski", "p": 3, "w": [1, 2, 0]}),
        ({"metric": "braycurtis"}, {"metric": "braycurtis"}),
        ({"metric": canberra, "metric_params": {"shift": 0}}, {"metric": "canberra"}),
        ({"metric": sklearn.metrics.DistanceMetric.get_metric("canberra")}, {"metric": "canberra"}),
        ({"metric": "seuclidean"}, {"metric": "seuclidean", "V": X.var(axis=0, ddof=1)}),
        ({"metric": "mahalanobis"}, {"metric": "mahalanobis", "VI": np.linalg.inv(np.cov(X.T))}),
    ],
)
def test_any_metric_serves_the_search_and_dbscan(backend, options, theirs, monkeypatch):
    monkeypatch.setattr("twinclust.models.remembered.BLOCK_VALUES", 400)
    model = pickle.loads(pickle.dumps(NearestNeighbors(backend=backend, **options).fit(X)))
    assert distances_from(model, QUERIES) == pytest.approx(cdist(QUERIES, X, **theirs))
    among = cdist(X, X, **theirs)
    assert distances_from(model, None) == pytest.approx(among)
    assert model.kneighbors()[1].tolist() == among.argsort()[:, 1:6].tolist()
    options, eps = {"metric": "minkowski"} | options, np.median(np.sort(among)[:, 3]) * 1.001
    assert k_distances(X, 3, backend=backend, **options) == pytest.approx(np.sort(among)[:, 3])
    weights = np.arange(60) % 4 * 0.75
    ours = DBSCAN(eps, backend=backend, **options).fit(X, sample_weight=weights)
    expected = sklearn.cluster.DBSCAN(eps, metric="precomputed").fit_predict(among, sample_weight=weights)
    assert ours.labels_.tolist() == ours.predict(X).tolist() == expected.tolist()


@pytest.mark.parametrize("options", [{"metric": "minkowski", "p": 3}, {"metric": canberra, "shift": 1}])
def test_the_silhouette_takes_a_metrics_parameters(backend, options, monkeypatch):
    monkeypatch.setattr("twinclust.models.remembered.BLOCK_VALUES", 400)
    labels = np.r_[7, LABELS[1:]]  # one row is alone
    theirs = sklearn.metrics.silhouette_samples(X, labels, **options)
    assert silhouette_samples(X, labels, backend=backend, **options) == pytest.approx(theirs)
    found = silhouette_samples(X, labels, noise_label=2, backend=backend, **options)
    theirs = sklearn.metrics.silhouette_samples(X[labels != 2], labels[labels != 2], **options)
    assert (found[labels != 2], found[labels == 2].any()) == (pytest.approx(theirs), False)


@pytest.mark.parametrize(
    "call",
    [
        lambda rows: k_distances(rows, metric="canberra"),
        lambda rows: silhouette_samples(rows, np.arange(len(rows)) % 3, metric="canberra"),
        lambda rows: DBSCAN(0.01, metric="canberra").fit(rows),
    ],
)
def test_a_foreign_metric_never_holds_every_distance(call, monkeypatch):
    monkeypatch.setattr("twinclust.models.remembered.BLOCK_VALUES", 50_000)
    rows = np.random.default_rng(0).random((1500, 2))
    tracemalloc.start()
    call(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1500**2 * 8 / 4


@pytest.mark.parametrize("alias", ALIASES)
def test_an_alias_is_its_metric(twin, alias):
    ours, named = (twin.k_distances(X, 2, metric) for metric in (alias, ALIASES[alias]))
    assert list(ours) == list(named)
    assert k_distances(X, 2, metric=alias) == pytest.approx(named)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_gower_on_a_mixed_frame_worked_by_hand(backend, library):
    frame = PEOPLE
    if library == "polars":
        cells = PEOPLE.astype(object).where(PEOPLE.notna(), None)
        frame = pytest.importorskip("polars").DataFrame(cells.to_dict("list"))
    model = NearestNeighbors(metric="gower", backend=backend).fit(frame)
    assert distances_from(model, None)[0] == pytest.approx([0, (0.25 + 1) / 4, 1 / 3, 1 / 2])
    assert list(model.feature_names_in_) == list(PEOPLE)


def test_gower_keeps_its_ranges_and_categories_for_new_rows(backend):
    model = pickle.loads(pickle.dumps(NearestNeighbors(metric="gower", backend=backend).fit(PEOPLE)))
    new = pd.DataFrame({"age": [40, 900], "town": ["Hull", "York"], "pays": [True] * 2, "year": [2020] * 2})
    assert distances_from(model, new)[:, 1] == pytest.approx([(0.25 + 1) / 4, 1 / 4])
    with pytest.raises(ValueError, match="feature names"):
        model.kneighbors(new.rename(columns={"age": "height"}), 1)


def test_gower_can_be_told_which_numbers_are_categories():
    rows = [[0, 101], [5, 102], [10, 900]]
    found = k_distances(rows, 1, metric="gower", metric_params={"categorical": [1]})
    assert found.tolist() == [0.75] * 3


def test_dbscan_and_knn_predict_the_mixed_rows_that_they_were_fitted_on(backend):
    model = DBSCAN(0.32, min_samples=2, metric="gower", backend=backend).fit(PEOPLE)
    assert model.labels_.tolist() == model.predict(PEOPLE).tolist() == [0, 0, 1, 1]
    knn = KNeighborsClassifier(1, metric="gower", backend=backend).fit(PEOPLE[:3], list("abc"))
    assert knn.predict(PEOPLE[:3]).tolist() == list("abc")


def test_empty_documents_are_noise_as_in_scikit_learn(backend):
    rows = np.vstack([X, np.zeros((6, 3))])
    ours, theirs = (
        model.fit_predict(rows)
        for model in (
            DBSCAN(0.02, metric="cosine", backend=backend),
            sklearn.cluster.DBSCAN(0.02, metric="cosine"),
        )
    )
    assert ours.tolist() == theirs.tolist()
    labels = np.arange(66) % 2
    theirs = sklearn.metrics.silhouette_samples(rows, labels, metric="cosine")
    assert silhouette_samples(rows, labels, metric="cosine", backend=backend) == pytest.approx(theirs)


@pytest.mark.parametrize(
    ("options", "rows", "message"),
    [
        ({"metric": "haversine"}, [[51.5, -0.1], [48.9, 2.4]], "latitude of size 51.5.*radians"),
        ({"metric": "haversine"}, [[1.3, 103.8], [1.4, 103.9]], "longitude of size 103.9"),
        ({"metric": "haversine"}, X, "takes 2 columns"),
        ({"metric": "manhatan"}, X, "metric must be one of .*'manhattan'"),
        ({"metric": "minkowski", "p": 500}, X, "p must be a number from 0.1 to 100"),
        ({"metric": "minkowski", "p": 50}, X * 1e6, "too large to raise to p=50"),
        ({"metric": "minkowski", "p": 50}, X * 1e-6, "powers of p=50 vanish"),
        ({"metric": "gower", "metric_params": {"weights": 1}}, X, "does not take"),
        ({"metric": "gower"}, [[1, np.inf], [2, 3]], "infinity"),
        ({"metric": "canberra"}, [[1, np.nan], [2, 3]], "NaN"),
        ({"metric": lambda a, b: -1}, X, "Negative"),
        ({"metric_params": 3}, X, "metric_params must be"),
        ({"algorithm": "quick"}, X, "algorithm must be"),
        ({"leaf_size": 0}, X, "leaf_size must be"),
    ],
)
def test_bad_metrics_are_refused(backend, options, rows, message):
    with pytest.raises(ValueError, match=message):
        DBSCAN(backend=backend, **options).fit(rows)


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_a_column_that_does_not_vary_adds_nothing_to_a_scaled_distance(metric):
    assert k_distances([[0, 7], [2, 7], [4, 7]], 1, metric=metric) == pytest.approx([1, 1, 1])
    model = NearestNeighbors(n_neighbors=1, metric=metric).fit([[0, 7]])
    assert model.kneighbors([[0, 7]])[0].tolist() == [[0]]


def test_a_mixed_frame_in_another_order_is_refused_for_that():
    with pytest.raises(ValueError, match="same order"):
        NearestNeighbors(n_neighbors=1, metric="gower").fit(PEOPLE).kneighbors(PEOPLE.iloc[:, ::-1])
