"""Merging along a graph: against scikit-learn, twin against twin, and what `connectivity` accepts."""

from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist, squareform
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

from tests import awkward
from tests.awkward_metrics import ON_ROWS, rows_for
from tests.routes import assert_same_bits
from twinclust import AgglomerativeClustering
from twinclust.contract.linkage import METHODS

X = np.random.default_rng(0).normal(size=(60, 3))
GRAPH = kneighbors_graph(X[:, :2], 5)
SHARED_METHODS = ["ward", "single", "complete", "average"]


def random_edges(rng, n):
    """A random tree and as many edges again, with loops and repeats."""
    tree = [(row, rng.integers(row)) for row in range(1, n)]
    return np.vstack([np.reshape(tree, (-1, 2)), rng.integers(n, size=(n, 2))]).astype(int)


@pytest.mark.parametrize("method", SHARED_METHODS)
def test_the_tree_is_scikit_learns(method, backend):
    options = {"connectivity": GRAPH, "linkage": method, "compute_distances": True}
    theirs = cluster.AgglomerativeClustering(4, **options).fit(X)
    ours = AgglomerativeClustering(4, backend=backend, **options).fit(X)
    assert np.array_equal(ours.children_, np.sort(theirs.children_))
    assert ours.distances_ == pytest.approx(theirs.distances_)


@pytest.mark.parametrize("method", METHODS)
def test_every_cluster_is_contiguous(method):
    labels = AgglomerativeClustering(7, connectivity=GRAPH, linkage=method).fit_predict(X)
    assert [connected_components(GRAPH[labels == c][:, labels == c], False)[0] for c in range(7)] == [1] * 7


@pytest.mark.parametrize("method", METHODS)
def test_a_complete_graph_constrains_nothing(twin, method):
    found = twin.connected_linkage(X[:20], list(combinations(range(20), 2)), method)
    assert np.array_equal(found, twin.linkage(X[:20], method))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [1, 2, 9, 70])
def test_twins_agree_on_awkward_tables(method, n):
    rng = np.random.default_rng(n)
    for maker in awkward.MAKERS:
        rows, edges = maker(rng, n, 2), random_edges(rng, n)
        assert_same_bits(lambda twin: twin.connected_linkage(rows, edges, method, "euclidean"), [{}])  # noqa: B023


@pytest.mark.parametrize("metric", ON_ROWS)
def test_twins_agree_under_every_metric(metric):
    rows, edges = rows_for(metric, 2 * X), random_edges(np.random.default_rng(1), len(X))
    assert_same_bits(lambda twin: twin.connected_linkage(rows, edges, "average", metric), [{}])


@pytest.mark.parametrize("method", SHARED_METHODS)
def test_separate_components_are_joined_where_they_are_closest(method):
    rows = X + 4 * (np.arange(60) % 3)[:, None]
    graph = sparse.csr_array(np.equal.outer(np.arange(60) % 3, np.arange(60) % 3))
    options = {"connectivity": graph, "linkage": method}
    with pytest.warns(UserWarning, match="3 separate components"):
        ours = AgglomerativeClustering(5, **options).fit(rows)
    with pytest.warns(UserWarning, match="3"):
        theirs = cluster.AgglomerativeClustering(5, **options).fit(rows)
    assert ours.n_connected_components_ == 3
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1


@pytest.mark.filterwarnings("ignore:connectivity has")
@pytest.mark.parametrize("graph", [GRAPH, kneighbors_graph(X, 1)])
def test_every_form_of_graph_and_of_distance_gives_one_tree(graph):
    def tree(rows=X, connectivity=graph, **options):
        model = AgglomerativeClustering(connectivity=connectivity, linkage="average", **options)
        return model.fit(rows).children_.tolist()

    for form in [
        graph.toarray(),
        graph.toarray().tolist(),
        graph.tolil(),
        graph.tobsr((2, 2)),
        lambda _: graph.T,
    ]:
        assert tree(connectivity=form) == tree()
    assert tree(pdist(X), metric="precomputed") == tree(squareform(pdist(X)), metric="precomputed") == tree()
    assert tree(metric=lambda a, b: np.linalg.norm(a - b)) == tree()


@pytest.mark.parametrize(
    ("edges", "message"),
    [([(0, 1)], "2 separate"), ([], "3 separate"), (np.array([(0, 3)]), "edge 0"), ([(0, 1, 2)], "a pair")],
)
def test_bad_edges_are_refused(twin, edges, message):
    with pytest.raises(ValueError, match=message):
        twin.connected_linkage([[0], [1], [2]], edges)


def test_a_graph_of_other_rows_is_refused():
    with pytest.raises(ValueError, match="each of 10 rows"):
        AgglomerativeClustering(connectivity=GRAPH).fit(X[:10])
