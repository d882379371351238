import numpy as np
import pytest
from hypothesis import given, settings
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import make_moons

from tests.awkward_metrics import ON_ROWS, rows_for
from tests.optics.test_optics import ANY_TABLE
from tests.routes import EXACT_ROUTES, assert_same_bits
from twinclust import KMeans, dbcv_score, silhouette_score

X, MOONS = make_moons(160, noise=0.04, random_state=0)


@pytest.mark.parametrize("metric", ON_ROWS)
@settings(max_examples=8)
@given(table=ANY_TABLE)
def test_twins_agree(metric, table):
    points, _, rng = table
    points, labels = rows_for(metric, points), rng.integers(-1, min(4, len(points)), size=len(points))
    assert_same_bits(
        lambda twin: twin.density_validities(points, labels, points.shape[1], metric),
        EXACT_ROUTES,
        may_refuse=True,
    )


def test_the_score_is_the_papers_formula_on_whole_matrices(backend):
    distances, cores, interiors, sparseness = cdist(X, X), np.empty(len(X)), [], []
    for rows in (np.flatnonzero(MOONS == 0), np.flatnonzero(MOONS == 1)):
        own = distances[np.ix_(rows, rows)]
        cores[rows] = (((own + np.diag([np.inf] * len(rows))) ** -2.0).sum(axis=1) / (len(rows) - 1)) ** -0.5
        reaches = np.maximum(own, np.maximum.outer(cores[rows], cores[rows]))
        tree = minimum_spanning_tree(np.triu(reaches + 1e-11 * own, 1)).toarray()
        inner = np.count_nonzero(tree + tree.T, axis=1) > 1
        interiors.append(rows[inner])
        sparseness.append(tree[np.ix_(inner, inner)].max())
    separation = np.maximum(distances, np.maximum.outer(cores, cores))[np.ix_(*interiors)].min()
    expected = [(separation - each) / max(separation, each) for each in sparseness]
    score, each = dbcv_score(X, MOONS, per_cluster_scores=True, backend=backend)
    assert (score, *each) == pytest.approx([np.mean(expected), *expected])
    assert dbcv_score(distances, MOONS, metric="precomputed", d=2, backend=backend) == pytest.approx(score)


def test_it_prefers_the_moons_where_the_silhouette_prefers_halves():
    halves = KMeans(2, random_state=0).fit_predict(X)
    assert dbcv_score(X, MOONS) > 0 > dbcv_score(X, halves)
    assert silhouette_score(X, MOONS) < silhouette_score(X, halves)


def test_noise_counts_as_zero_and_neither_names_nor_order_nor_units_matter():
    score, order = dbcv_score(X, MOONS), np.random.default_rng(0).permutation(len(X))
    assert dbcv_score(np.vstack([X, X + 9]), [*MOONS, *[-1] * len(X)]) == pytest.approx(score / 2)
    assert dbcv_score(1e-9 * X[order], np.array(["b", "a"])[MOONS[order]]) == pytest.approx(score)


def test_copies_wide_rows_and_lone_clusters_score_finitely():
    wide = (
        np.random.default_rng(0).normal(size=(20, 900)).repeat(3, axis=0) + 9 * (np.arange(60) // 30)[:, None]
    )
    assert 0.5 < dbcv_score(wide, np.arange(60) // 30) < 1
    assert dbcv_score(X, [0] * len(X)) == dbcv_score(X, [-1] * len(X)) == dbcv_score(X, range(len(X))) == 0


def test_sparse_rows_and_any_form_of_distances_give_the_dense_score(backend):
    expected = pytest.approx(dbcv_score(X, MOONS))
    assert dbcv_score(csr_array(X), MOONS, backend=backend) == expected
    for distances in csr_array(cdist(X, X)), pdist(X):
        assert dbcv_score(distances, MOONS, metric="precomputed", d=2, backend=backend) == expected


def test_labels_are_read_as_the_other_scores_read_them():
    rows = [[0], [1], [10], [12], [50]]
    for labels in ["b", "b", "a", "a", -1], [[7], [7], [-5], [-5], [-1]]:
        assert dbcv_score(rows, labels, per_cluster_scores=True)[1] == pytest.approx([7 / 9, 8 / 9])
    with pytest.raises(ValueError, match="labels has missing values"):
        dbcv_score(rows, [0, 0, 1, 1, np.nan])
