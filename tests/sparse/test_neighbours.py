"""Neighbours, DBSCAN and the silhouette on sparse rows and on sparse graphs of distances."""

import tracemalloc
from copy import deepcopy

import numpy as np
import pytest
import sklearn.cluster
import sklearn.metrics
import sklearn.neighbors
from scipy import sparse

import twinclust
from tests.routes import assert_same_bits
from tests.sparse.tables import KINDS, ROUTES, documents, table
from twinclust.contract.metrics import METRICS
from twinclust.contract.sparse import SPARSE_METRICS
from twinclust.models import nearest

BACKENDS = pytest.mark.parametrize("backend", ["fast", "reference"])


def searches(points, queries, metric, radius):
    n = points.shape[0]
    return lambda twin: [
        twin.nearest_neighbors(points, 4, None, metric),
        twin.nearest_neighbors(points, n, queries, metric),
        twin.k_distances(points, n - 1, metric),
        twin.radius_neighbors(points, radius, None, metric),
        twin.radius_neighbors(points, radius, queries, metric),
        twin.dbscan(points, radius, 4, None, metric),
        twin.dbscan(points, radius, 2, np.arange(n) % 7 / 10, metric),
        twin.dbscan_predict(points, np.arange(n) % 5, queries, radius, metric),
    ]


@pytest.mark.parametrize("metric", SPARSE_METRICS)
@pytest.mark.parametrize("kind", KINDS)
def test_the_twins_agree_on_rows(kind, metric):
    X, queries = table(kind, 70, 12), table(kind, 8, 12, seed=1)
    distances = assert_same_bits(lambda twin: twin.pairwise_distances(X, None, metric, True), ROUTES)
    assert_same_bits(searches(X, queries, metric, sorted(distances)[200]), ROUTES[::3])
    labellings = [np.arange(36) % 3 * 2, np.arange(36) // 2]
    for rows in X[:36], table(kind, 36, 12, empty_rows=False):
        assert_same_bits(lambda twin, rows=rows: twin.silhouettes(rows, labellings, metric), ROUTES[::3])


def test_the_twins_agree_on_a_graph_that_is_not_symmetric():
    graph = table("counts", 30, 30).astype(float)
    graph.data[::5], graph.data[1::7], graph.data[2::9] = 0, np.inf, -1e-9
    assert_same_bits(searches(graph, graph[:9], "precomputed", 1), ROUTES[:2])


@pytest.mark.parametrize("metric", SPARSE_METRICS)
def test_either_table_may_be_dense_and_the_distances_are_the_dense_ones(metric):
    X, queries = table("positive", 20, 9), table("positive", 8, 9, seed=1)
    expected = twinclust.fast.pairwise_distances(X.toarray(), queries.toarray(), metric)
    for pair in (X, queries), (X.toarray(), queries), (X, queries.toarray()):
        found = assert_same_bits(lambda twin, pair=pair: twin.pairwise_distances(*pair, metric), ROUTES[:2])
        np.testing.assert_allclose(found, expected, atol=1e-15)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "l1", lambda a, b: abs(a - b).sum()])
def test_the_estimators_give_scikit_learns_answers(metric):
    X, topics = documents(16 if callable(metric) else 200, 300)
    ours, theirs = (home.NearestNeighbors(metric=metric).fit(X) for home in (nearest, sklearn.neighbors))
    distances = deepcopy(ours).kneighbors()[0]
    np.testing.assert_allclose(distances, theirs.kneighbors()[0])
    eps = np.median(distances) * 1.00001
    ours, theirs = (home.DBSCAN(eps, metric=metric).fit(X) for home in (twinclust, sklearn.cluster))
    np.testing.assert_equal(ours.labels_, theirs.labels_)
    np.testing.assert_equal(ours.predict(X), theirs.labels_)
    assert (ours.components_ != theirs.components_).nnz == 0
    ours, theirs = (
        home.silhouette_samples(X, topics, metric=metric) for home in (twinclust, sklearn.metrics)
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-12)


@BACKENDS
@pytest.mark.parametrize(
    "as_graph", [sklearn.neighbors.radius_neighbors_graph, sklearn.neighbors.kneighbors_graph]
)
def test_dbscan_on_a_graph_gives_scikit_learns_labels(backend, as_graph):
    points = np.random.default_rng(0).random((70, 2)) * 20
    graph = as_graph(np.vstack([points, points[:9]]), 3, mode="distance")  # copies are stored zeros
    ours = twinclust.DBSCAN(2, min_samples=4, metric="precomputed", backend=backend).fit(graph)
    theirs = sklearn.cluster.DBSCAN(2, min_samples=4, metric="precomputed").fit(graph)
    np.testing.assert_equal(ours.labels_, theirs.labels_)
    assert ours.labels_.max() > 1 and ours.predict(graph).shape == (79,)


def test_eps_is_chosen_as_for_the_dense_rows_even_if_all_are_repeated():
    X = sparse.vstack([documents(60, 100)[0]] * 6)
    assert 0 < twinclust.suggest_eps(X) == pytest.approx(twinclust.suggest_eps(X.toarray()))


@BACKENDS
def test_what_sparse_input_cannot_give_is_refused(backend):
    X, graph = sparse.csr_array(np.eye(3)), sparse.csr_array([[0, 1.0, 0], [1, 0, 2], [0, 2, 0]])
    for metric in {*METRICS, "canberra", "seuclidean", "mahalanobis"} - {*SPARSE_METRICS, "precomputed"}:
        with pytest.raises(ValueError, match=f"'{metric}' is not supported for sparse rows"):
            twinclust.DBSCAN(metric=metric, p=3, backend=backend).fit(X)
    with pytest.raises(ValueError, match="fewer than 2 neighbours"):
        nearest.NearestNeighbors(n_neighbors=2, metric="precomputed", backend=backend).fit(graph).kneighbors()
    with pytest.raises(ValueError, match="needs every distance"):
        twinclust.silhouette_score(graph, [0, 0, 1], metric="precomputed", backend=backend)
    for bad, message in (-graph, "row 0 to row 1 is -1"), (graph * np.nan, "NaN"), (graph[:2], "square"):
        with pytest.raises(ValueError, match=message):
            twinclust.DBSCAN(metric="precomputed", backend=backend).fit(bad)


def test_memory_follows_the_non_zeros():
    X, topics = documents(2000, 100_000, length=20)
    tracemalloc.start()
    twinclust.KNeighborsClassifier().fit(X, topics).predict(X)
    twinclust.DBSCAN(0.1).fit(X)
    twinclust.silhouette_score(X, topics)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 2000 * 8 / 2


def test_the_silhouette_takes_a_sparse_matrix_that_leaves_out_only_zeros():
    points, labels = np.array([[0.0], [0], [1], [5], [7]]), [0, 0, 0, 1, 1]
    found = twinclust.silhouette_score(sparse.coo_array(abs(points - points.T)), labels, metric="precomputed")
    assert found == twinclust.silhouette_score(points, labels)


def test_the_silhouette_adds_up_distances_that_are_larger_than_any_value_may_be():
    X = sparse.csr_array(np.array([[1, 1, 0], [1, 0, 1], [-1, -1, 0], [0, -1, -1], [0, 0, 1e-190]]) * 1e100)
    assert_same_bits(lambda twin: twin.silhouette_samples(X, [0, 0, 3, 3, 0]), ROUTES)
