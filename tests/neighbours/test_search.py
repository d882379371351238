"""`NearestNeighbors` and the graphs, against scikit-learn."""

import numpy as np
import pytest
from sklearn import neighbors

import twinclust
from tests.awkward import groups
from twinclust import NearestNeighbors

X, QUERIES = np.split(groups(np.random.default_rng(0), 70, 3), [60])


@pytest.mark.parametrize("queries", [None, QUERIES])
@pytest.mark.parametrize("radius", [1e-9, 1.5, np.inf])
def test_neighbours_within_a_radius(backend, queries, radius):
    ours = NearestNeighbors(radius=radius, backend=backend).fit(X)
    theirs = neighbors.NearestNeighbors(radius=radius).fit(X)
    distances, indices = ours.radius_neighbors(queries, sort_results=True)
    expected = theirs.radius_neighbors(queries, sort_results=True)
    assert (distances.dtype, distances.shape) == (object, expected[0].shape)
    assert list(map(list, indices)) == list(map(list, expected[1]))
    assert np.concatenate(distances) == pytest.approx(np.concatenate(expected[0]))
    assert list(map(list, ours.radius_neighbors(queries, None, False))) == list(map(sorted, indices))


def test_each_row_may_have_its_own_radius():
    model = NearestNeighbors().fit([[0], [1], [3]])
    assert list(map(list, model.radius_neighbors(None, [3, 0.5, 2], False))) == [[1, 2], [], [1]]
    with pytest.raises(ValueError, match="each of the 3 rows"):
        model.radius_neighbors(None, [1, 2])


@pytest.mark.parametrize(("name", "size"), [("kneighbors_graph", 4), ("radius_neighbors_graph", 2.0)])
@pytest.mark.parametrize("mode", ["connectivity", "distance"])
@pytest.mark.parametrize("include_self", [False, True, "auto"])
def test_graphs_are_scikit_learns(name, size, mode, include_self):
    ours, theirs = (
        getattr(library, name)(X, size, mode=mode, include_self=include_self, p=1)
        for library in (twinclust, neighbors)
    )
    assert ours.nnz == theirs.nnz
    assert ours.toarray() == pytest.approx(theirs.toarray())


@pytest.mark.parametrize("include_self", [False, True])
def test_a_fitted_search_can_stand_for_its_rows(include_self):
    rows = np.array([[0, "a"], [1, "b"], [9, "c"], [10, "a"]], object)
    model = NearestNeighbors(metric="gower").fit(rows)
    graphs = [
        twinclust.kneighbors_graph(given, 3, mode="distance", metric="gower", include_self=include_self)
        for given in (rows, model)
    ]
    assert graphs[0].toarray().tolist() == graphs[1].toarray().tolist()
    with pytest.raises(ValueError, match="fitted with 'gower'"):
        twinclust.kneighbors_graph(model, 3, metric="cosine")
