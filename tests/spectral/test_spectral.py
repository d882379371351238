"""Spectral clustering: its graph, its eigenvectors and its labels."""

import numpy as np
import pytest
from scipy import linalg, sparse
from sklearn import cluster, datasets
from sklearn.metrics import adjusted_rand_score, pairwise_distances
from sklearn.neighbors import kneighbors_graph

from tests.awkward_metrics import ON_ROWS, outside_distances, rows_for
from tests.routes import assert_same_bits
from twinclust import SpectralClustering, fast
from twinclust.contract.metrics import TooLargeError
from twinclust.models import eigenvectors
from twinclust.models.spectral_embedding import ASSIGNMENTS, Embedding, symmetric_graph

BLOBS, TRUTH = datasets.make_blobs(300, centers=[[0, 0], [4.5, 0], [0, 4.5]], random_state=0)


def labels_of(X, k, **options):
    return SpectralClustering(k, random_state=0, **options).fit_predict(X)


def graph_of(rows, k=10):
    return symmetric_graph(*fast.neighbour_graph(rows, k))


@pytest.mark.parametrize("metric", ON_ROWS)
def test_the_twins_make_the_same_graph(metric):
    rows = rows_for(metric, np.random.default_rng(0).integers(1, 6, (70, 3)) / 2)
    assert_same_bits(lambda twin: twin.neighbour_graph(rows, 4, metric))


def test_weights_worked_by_hand(twin):
    graph = twin.neighbour_graph([[0], [1], [3], [1e6]], 2)  # the first three scales are 2, 1.5 and 2.5
    assert -np.log(graph.weights[0]) == pytest.approx([1 / 3, 9 / 5])
    assert -np.log(graph.weights[3]) == pytest.approx([20, 20])


@pytest.mark.parametrize(
    ("n", "thin", "is_dense"),
    [(90, 0, False), (250, 0, False), (300, 0, False), (300, 1e9, False), (300, 0, True)],
    ids=["direct", "plain", "polynomial", "sparse factors", "dense factors"],
)
def test_every_method_finds_the_laplacians_eigenvectors(monkeypatch, n, thin, is_dense):
    monkeypatch.setattr(eigenvectors, "THIN", thin)
    monkeypatch.setattr(eigenvectors, "MEDIUM", 280)
    graph = graph_of(np.vstack([BLOBS[:n], BLOBS[:30] + 100]))
    weights = graph.toarray()
    degrees = np.diag(weights.sum(axis=1))
    expected, vectors = linalg.eigh(degrees - weights, degrees, subset_by_index=(0, 7))
    values, coordinates = Embedding(weights if is_dense else graph, 8).spectrum
    assert values == pytest.approx(expected, abs=1e-8)
    assert linalg.subspace_angles(coordinates, vectors).max() < 1e-3


@pytest.mark.parametrize("assign", ASSIGNMENTS)
@pytest.mark.parametrize("affinity", ["rbf", "nearest_neighbors", "laplacian"])
def test_it_gives_scikit_learns_graph_and_clusters(affinity, assign):
    options = {"affinity": affinity, "assign_labels": assign, "random_state": 0}
    ours, peers = SpectralClustering(3, **options), cluster.SpectralClustering(3, **options)
    assert adjusted_rand_score(ours.fit_predict(BLOBS), peers.fit_predict(BLOBS)) == 1
    assert abs(ours.affinity_matrix_ - peers.affinity_matrix_).max() < 1e-12


@pytest.mark.parametrize("affinity", ["auto", "rbf", "nearest_neighbors"])
def test_both_backends_give_the_same_labels(affinity):
    found = [labels_of(BLOBS[:220], 4, affinity=affinity, backend=name) for name in ("fast", "reference")]
    assert np.array_equal(*found)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_the_default_parts_moons_in_any_units_and_despite_an_outlier(unit):
    rows, truth = datasets.make_moons(400, noise=0.06, random_state=0)
    assert adjusted_rand_score(truth, labels_of(np.vstack([rows, [[500, 500]]]) * unit, 2)[:-1]) > 0.98


def test_a_faint_row_goes_with_its_neighbours():
    labels = labels_of(np.vstack([BLOBS, [[25, 0]]]), 3, gamma=1)
    assert adjusted_rand_score(TRUTH, labels[:-1]) > 0.85 and labels[-1] == labels[BLOBS[:, 0].argmax()]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("k", "expected"), [(1, [0, 0, 0]), (2, [0, 1, 1]), (3, [0, 1, 2])])
def test_components_are_an_answer_and_a_spare_one_joins_the_nearest(k, expected):
    sizes = [40, 30, 20]
    rows = np.random.default_rng(0).random((90, 2)) + np.repeat([0, 100, 110], sizes)[:, None]
    model = SpectralClustering(k).fit(rows)
    assert model.labels_.tolist() == np.repeat(expected, sizes).tolist()
    assert model.n_connected_components_ == 3


def test_a_graph_with_no_small_eigenvalues_is_solved_too(monkeypatch):
    monkeypatch.setattr(eigenvectors, "MEDIUM", 0)
    graph = graph_of(np.random.default_rng(0).random((400, 60)))
    degrees = np.diag(graph.toarray().sum(axis=1))
    expected = linalg.eigvalsh(degrees - graph.toarray(), degrees, subset_by_index=(0, 7))
    assert Embedding(graph, 8).spectrum[0] == pytest.approx(expected, abs=1e-8)


def test_copies_change_nothing():
    repeats = np.where(np.arange(300) % 20, 1, 40)
    assert np.array_equal(labels_of(BLOBS.repeat(repeats, axis=0), 3), labels_of(BLOBS, 3).repeat(repeats))
    with pytest.warns(UserWarning, match="only 2 distinct rows"):
        assert labels_of([[0], [5], [0], [5]], 3).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("metric", ["manhattan", "gower", "canberra"])
def test_any_metric_gives_what_its_distances_give(metric):
    rows = np.random.default_rng(0).random((90, 2)) + np.repeat([1, 100, 140], [40, 30, 20])[:, None]
    for k in (2, 4):
        given = labels_of(outside_distances(metric, rows), k, metric="precomputed")
        assert np.array_equal(labels_of(rows, k, metric=metric), given)


def test_one_embedding_serves_several_k():
    graph = graph_of(BLOBS)
    embedding = Embedding(graph, 6)
    for k in (2, 3, 5):
        alone = labels_of(graph, k, affinity="precomputed")
        assert adjusted_rand_score(embedding.labels(k, random_state=0), alone) == 1


def test_distances_may_be_given_dense_or_sparse():
    expected = labels_of(BLOBS, 3, affinity="nearest_neighbors")
    for given in pairwise_distances(BLOBS), kneighbors_graph(BLOBS, 15, mode="distance"):
        assert np.array_equal(labels_of(given, 3, affinity="precomputed_nearest_neighbors"), expected)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (BLOBS, {"affinity": "precomputed"}, "square"),
        (-np.ones((3, 3)), {"affinity": "precomputed"}, "Negative"),
        (np.full((3, 3), np.nan), {"affinity": "precomputed"}, "NaN"),
        (sparse.csr_matrix(np.full((3, 3), np.inf)), {"affinity": "precomputed"}, "infinity"),
        (kneighbors_graph(BLOBS, 3), {"affinity": "precomputed_nearest_neighbors"}, "needs 9"),
        (BLOBS, {"affinity": "near"}, "affinity must be"),
        (BLOBS, {"n_neighbors": 1}, "at least 2"),
    ],
)
def test_bad_input_is_named(X, options, message):
    with pytest.raises(ValueError, match=message):
        labels_of(X, 2, **options)


def test_a_dense_graph_that_cannot_fit_is_refused():
    with pytest.raises(TooLargeError, match="sparse graph"):
        labels_of(np.zeros((2_000_000, 1)), 2, affinity="rbf")


@pytest.mark.parametrize("affinity", ["local_scaling", "nearest_neighbors"])
def test_sparse_rows_stay_sparse_and_give_the_dense_clusters(affinity, backend, monkeypatch):
    rows = np.vstack([BLOBS[:60], BLOBS[:20]])
    expected = labels_of(rows, 3, affinity=affinity)
    monkeypatch.setattr(sparse.csr_array, "toarray", None)
    assert (
        adjusted_rand_score(
            labels_of(sparse.csr_array(rows), 3, affinity=affinity, backend=backend), expected
        )
        == 1
    )


def test_it_warns_of_pieces_that_nothing_can_place():
    with pytest.warns(UserWarning, match="in 4 pieces"):
        labels = labels_of([[0], [1], [100], [101], [200], [300]], 2, affinity="rbf")
    assert labels.tolist() == [0, 0, 1, 1, 0, 0]
