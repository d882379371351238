"""The HDBSCAN estimator and its plot."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn import clone, cluster
from sklearn.datasets import make_blobs
from sklearn.neighbors import kneighbors_graph

from tests.awkward_metrics import ON_ROWS, outside_distances, rows_for
from tests.hdbscan.test_twins import same_partition
from twinclust import DBSCAN, HDBSCAN, OPTICS, plots

X = make_blobs(160, centers=5, random_state=2)[0]
COPIES = np.vstack([X, *[X[:40]] * 3])
CUTS = [
    {},
    {"cluster_selection_method": "leaf"},
    {"max_cluster_size": 25},
    {"allow_single_cluster": True, "min_cluster_size": 90},
    {"allow_single_cluster": True, "min_cluster_size": 90, "cluster_selection_epsilon": 0.8},
]
EPSILONS = [
    {"cluster_selection_epsilon": epsilon, "cluster_selection_method": method}
    for epsilon in (0.6, 1.0, 50.0)
    for method in ("eom", "leaf")
]


@pytest.mark.parametrize("cut", CUTS, ids=str)
@pytest.mark.parametrize("min_samples", [1, 2])
def test_where_no_edges_tie_the_answer_is_scikit_learns(backend, min_samples, cut):
    ours = HDBSCAN(min_samples=min_samples, backend=backend, **cut).fit(X)
    theirs = cluster.HDBSCAN(min_samples=min_samples, copy=True, **cut).fit(X)
    assert same_partition(ours.labels_, theirs.labels_)
    np.testing.assert_allclose(ours.probabilities_, theirs.probabilities_)


@pytest.mark.parametrize("cut", EPSILONS, ids=str)
def test_with_an_epsilon_the_answer_is_the_hdbscan_packages(cut):
    theirs = pytest.importorskip("hdbscan").HDBSCAN(min_samples=1, approx_min_span_tree=False, **cut).fit(X)
    assert same_partition(HDBSCAN(min_samples=2, **cut).fit_predict(X), theirs.labels_)


def test_clusters_closer_than_epsilon_are_one(backend):
    model = HDBSCAN(2, backend=backend).fit([[0], [1], [5], [6], [30], [31]])
    assert model.labels_.tolist() == [0, 0, 1, 1, 2, 2]
    assert model.recut(cluster_selection_epsilon=4.5).labels_.tolist() == [0, 0, 0, 0, 1, 1]


@pytest.mark.parametrize(("seed", "alpha"), [(0, 1), (1, 1), (2, 1), (3, 1.4), (4, 0.8)])
def test_only_rows_that_leave_as_a_cluster_splits_differ_from_scikit_learns(seed, alpha):
    rows = make_blobs(500, centers=6, random_state=seed)[0]
    ours, theirs = HDBSCAN(15, alpha=alpha).fit(rows), cluster.HDBSCAN(15, alpha=alpha, copy=True).fit(rows)
    untied = ~np.isin(ours.condensed_tree_.heights, ours.condensed_tree_.births)
    assert untied.mean() > 0.97
    assert same_partition(ours.labels_[untied], theirs.labels_[untied])


@pytest.mark.parametrize("metric", [*ON_ROWS, "canberra"])
def test_a_metric_gives_what_its_distances_give(metric):
    rows = np.hstack([X, X[::-1], X**2])
    rows = rows_for(metric, rows) if metric in ON_ROWS else rows
    ours, distances = HDBSCAN(metric=metric).fit(rows), outside_distances(metric, rows)
    given = HDBSCAN(metric="precomputed").fit(distances)
    np.testing.assert_allclose(ours.outlier_scores_, given.outlier_scores_, atol=1e-6)
    assert np.array_equal(ours.labels_, given.labels_)
    assert np.array_equal(ours.predict(rows), ours.labels_)
    assert np.array_equal(given.predict(distances), ours.labels_)


@pytest.mark.parametrize("cut", CUTS + EPSILONS, ids=str)
@pytest.mark.parametrize("rows", [X, COPIES, X.round()], ids=["plain", "copies", "rounded"])
def test_the_fitted_rows_are_predicted_as_they_were_labelled(rows, cut):
    model = HDBSCAN(min_samples=4, **cut).fit(rows)
    labels, strengths = model.approximate_predict(rows)
    assert np.array_equal(labels, model.labels_)
    assert np.array_equal(strengths, model.probabilities_)


def test_a_new_row_joins_a_near_cluster_or_is_noise(backend):
    rows = np.array([[0], [1], [2], [3], [20], [21], [22], [23.0]])
    model = HDBSCAN(3, backend=backend).fit(rows)
    rows[:] = 0
    labels, strengths = pickle.loads(pickle.dumps(model)).approximate_predict([[1.5], [26], [90], [np.nan]])
    assert labels.tolist() == [0, 1, -1, -3]
    np.testing.assert_array_equal(strengths, [1, 0.4, 0, np.nan])


@pytest.mark.parametrize("cut", CUTS, ids=str)
def test_a_recut_is_a_fit_and_leaves_the_first_model_alone(cut):
    model = HDBSCAN(4, store_centers="both").fit(X)
    before, other = model.labels_.copy(), model.recut(store_centers=None, **cut)
    assert np.array_equal(other.labels_, HDBSCAN(4, 4).set_params(**cut).fit(X).labels_)
    assert np.array_equal(other.labels_, clone(other).fit(X).labels_)
    assert np.array_equal(model.labels_, before)
    assert hasattr(model, "medoids_") and not hasattr(other, "medoids_")


def test_a_recut_cannot_change_the_tree():
    with pytest.raises(ValueError, match="without another fit"):
        HDBSCAN().fit(X).recut(min_samples=3)


def test_a_level_cut_is_dbscan_without_its_border_rows():
    flat = DBSCAN(0.7, min_samples=5).fit(X)
    expected = np.where(np.isin(range(len(X)), flat.core_sample_indices_), flat.labels_, -1)
    labels, is_alone = HDBSCAN().fit(X).dbscan_clustering(0.7, 2), np.bincount(expected + 1)[expected + 1] < 2
    assert same_partition(labels, np.where(is_alone, -1, expected))


@pytest.mark.parametrize("min_samples", [1, 4, 5])
def test_copies_share_a_label_and_swamp_no_score(min_samples):
    model = HDBSCAN(8, min_samples).fit(COPIES)
    assert (model.labels_[160:].reshape(3, 40) == model.labels_[:40]).all()
    assert model.probabilities_[model.labels_ >= 0].min() > 0
    assert 0 <= model.outlier_scores_.min() <= model.outlier_scores_.max() < 1


def test_the_farthest_row_has_the_highest_outlier_score():
    scores = HDBSCAN().fit(np.vstack([X, [[60, 60]]])).outlier_scores_
    assert scores[-1] > 0.99 > scores[:-1].max()


def test_rows_that_are_not_finite_get_scikit_learns_labels():
    rows = np.vstack([[[np.inf, 0], [np.nan, np.inf]], X])
    model, clean = HDBSCAN().fit(rows), HDBSCAN().fit(X)
    assert model.labels_.tolist() == model.predict(rows).tolist() == [-2, -3, *clean.labels_]
    assert model.dbscan_clustering(1).tolist() == [-2, -3, *clean.dbscan_clustering(1)]
    np.testing.assert_array_equal(model.probabilities_, [0, np.nan, *clean.probabilities_])


def test_groups_infinitely_far_apart_are_clusters(backend):
    groups = np.arange(21) // 10
    distances = np.where(groups[:, None] == groups, cdist(X[:21], X[:21]), np.inf)
    model = HDBSCAN(8, 2, metric="precomputed", backend=backend).fit(distances)
    assert model.labels_.tolist() == model.predict(distances).tolist() == [0] * 10 + [1] * 10 + [-1]
    assert model.outlier_scores_[-1] == 1


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_sparse_rows_give_the_dense_answer(backend, metric):
    model = HDBSCAN(metric=metric, store_centers="both", backend=backend)
    dense, sparse = clone(model).fit(X[:70]), model.fit(csr_array(X[:70]))
    assert sparse.labels_.tolist() == sparse.predict(csr_array(X[:70])).tolist() == dense.labels_.tolist()
    np.testing.assert_allclose([sparse.centroids_, sparse.medoids_], [dense.centroids_, dense.medoids_])


def test_a_graph_of_enough_neighbours_gives_the_rows_answer():
    graph = kneighbors_graph(X, 40, mode="distance")
    assert np.array_equal(HDBSCAN(metric="precomputed").fit_predict(graph), HDBSCAN().fit_predict(X))


def test_the_centres_are_scikit_learns(backend):
    ours = HDBSCAN(min_samples=2, store_centers="both", backend=backend).fit(X)
    theirs = cluster.HDBSCAN(min_samples=2, store_centers="both", copy=True).fit(X)
    theirs_for_ours = [theirs.labels_[ours.labels_ == label][0] for label in range(len(ours.medoids_))]
    np.testing.assert_allclose(ours.centroids_, theirs.centroids_[theirs_for_ours])
    np.testing.assert_array_equal(ours.medoids_, theirs.medoids_[theirs_for_ours])


def test_a_model_restored_from_its_attributes_predicts():
    fitted, restored = HDBSCAN().fit(X), HDBSCAN()
    for name in "labels_", "selected_clusters_", "min_samples_", "X_fit_":
        setattr(restored, name, np.asarray(getattr(fitted, name)).tolist())
    restored.condensed_tree_ = [field.tolist() for field in fitted.condensed_tree_]
    assert np.array_equal(restored.predict(X + 0.3), fitted.predict(X + 0.3))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_cluster_size": 1}, "min_cluster_size"),
        ({"min_samples": 0}, "min_samples"),
        ({"min_cluster_size": 161}, "too few rows"),
        ({"alpha": 0}, "alpha"),
        ({"cluster_selection_method": "best"}, "cluster_selection_method"),
        ({"cluster_selection_epsilon": -1}, "cluster_selection_epsilon"),
        ({"max_cluster_size": 2.5}, "max_cluster_size"),
        ({"allow_single_cluster": "no"}, "allow_single_cluster"),
        ({"store_centers": "both", "metric": "precomputed"}, "needs the rows"),
    ],
)
def test_a_bad_parameter_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        HDBSCAN(**options).fit(X)


def test_a_bad_value_is_reported_in_its_own_row():
    with pytest.raises(ValueError, match="row 161"):
        HDBSCAN().fit(np.vstack([[[np.nan, 0]], X, [[1e200, 0]]]))


def test_an_icicles_area_is_its_stability():
    model = HDBSCAN().fit(X)
    ax = plots.condensed_tree(model)
    corners = [path.vertices.T for path in ax.collections[0].get_paths()]
    areas = [abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 for x, y in corners]
    np.testing.assert_allclose(areas, plots.condensed.FILL * model.condensed_tree_.stabilities, atol=1e-9)
    assert len(ax.get_legend().get_texts()) == model.labels_.max() + 1
    plt.close(ax.figure)


@pytest.mark.parametrize(
    ("form", "metric"), [(csr_array, "euclidean"), (np.array, "canberra"), (np.array, "mahalanobis")]
)
def test_rows_that_are_not_finite_are_set_aside_in_any_form_and_metric(form, metric, backend):
    rows = np.vstack([[[np.nan, 1], [2, np.inf]], X[:60]])
    model = HDBSCAN(metric=metric, backend=backend).fit(form(rows))
    expected = [-3, -2, *HDBSCAN(metric=metric).fit_predict(X[:60])]
    assert model.labels_.tolist() == model.predict(form(rows)).tolist() == expected
    assert model.predict(rows).tolist() == expected


def test_a_table_with_a_gap_in_every_row_is_refused_for_that():
    with pytest.raises(ValueError, match="X contains NaN at row 0, column 1"):
        HDBSCAN().fit(X * [1, np.nan])


@pytest.mark.parametrize("estimator", [HDBSCAN, OPTICS])
def test_a_graph_of_too_few_neighbours_is_refused(estimator):
    model = estimator(min_samples=5, metric="precomputed")
    model.fit(kneighbors_graph(X, 4, mode="distance"))
    with pytest.raises(ValueError, match=r"needs 4 neighbours, but no row .* more than 3"):
        model.fit(kneighbors_graph(X, 3, mode="distance"))
