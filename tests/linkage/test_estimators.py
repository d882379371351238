"""The two estimators: where they stop, cutting again, and scikit-learn's conventions."""

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn import cluster
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score

from tests import awkward
from twinclust import AgglomerativeClustering, DivisiveClustering, fast, linkage

X = awkward.groups(np.random.default_rng(0), 50, 3)
each_estimator = pytest.mark.parametrize("estimator", [AgglomerativeClustering, DivisiveClustering])


@pytest.mark.parametrize("linkage", ["ward", "single", "complete", "average"])
@pytest.mark.parametrize("stop", [{"n_clusters": 5}, {"n_clusters": None, "distance_threshold": 2.5}])
def test_a_script_only_changes_its_import(linkage, stop, backend):
    theirs = cluster.AgglomerativeClustering(linkage=linkage, compute_distances=True, **stop).fit(X)
    ours = AgglomerativeClustering(linkage=linkage, compute_distances=True, backend=backend, **stop).fit(X)
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1
    assert (ours.n_clusters_, ours.n_leaves_) == (theirs.n_clusters_, theirs.n_leaves_)
    assert np.array_equal(ours.children_, np.sort(theirs.children_))
    assert ours.distances_ == pytest.approx(theirs.distances_)


@each_estimator
@pytest.mark.parametrize(("fraction", "count"), [(0.1, 5), (0.001, 1), (0.58, 29), (np.float32(0.5), 25)])
def test_a_fraction_is_a_share_of_the_rows(estimator, fraction, count):
    assert estimator(fraction).fit(X).n_clusters_ == count


@each_estimator
def test_cutting_again_equals_fitting_again(estimator, backend):
    model = estimator(2, backend=backend).fit(X)
    for stop in [{"n_clusters": 6}, {"n_clusters": 0.2}, {"n_clusters": None, "distance_threshold": 4}]:
        assert np.array_equal(model.cut(**stop), estimator(**stop).fit_predict(X))
    assert set(model.labels_) == {0, 1}
    with pytest.raises(NotFittedError):
        estimator().cut(2)


def test_every_divided_cluster_is_narrower_than_the_threshold():
    labels = DivisiveClustering(None, distance_threshold=5).fit_predict(X)
    assert 1 < labels.max() < 30
    assert squareform(pdist(X))[labels[:, None] == labels].max() < 5


@each_estimator
def test_distances_may_be_square_or_condensed(estimator):
    for distances in [pdist(X), squareform(pdist(X))]:
        assert np.array_equal(
            estimator(4, metric="precomputed").fit_predict(distances), estimator(4).fit_predict(X)
        )


@each_estimator
@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"distance_threshold": 1}, "set n_clusters=None"),
        ({"n_clusters": None}, "give n_clusters or"),
        ({"n_clusters": None, "distance_threshold": -1}, "at least 0"),
        ({"n_clusters": 1.0}, "fraction below 1"),
        ({"n_clusters": 51}, "too few rows"),
        ({"n_clusters": "2"}, "whole number"),
        ({"backend": "gpu"}, "backend must be"),
    ],
)
def test_a_bad_parameter_is_named(estimator, parameters, message):
    with pytest.raises(ValueError, match=message):
        estimator(**parameters).fit(X)


@each_estimator
@pytest.mark.parametrize(
    ("metric", "options"),
    [("minkowski", {"p": 3}), ("canberra", {}), ("cityblock", {}), (lambda a, b: abs(a - b).max(), {})],
)
def test_any_metric_gives_the_tree_of_its_distances(estimator, metric, options, backend):
    method = {"linkage": "average"} if estimator is AgglomerativeClustering else {}
    ours = estimator(metric=metric, backend=backend, **options, **method).fit(X)
    given = estimator(metric="precomputed", **method).fit(pdist(X, metric, **options))
    assert ours.linkage_matrix_ == pytest.approx(given.linkage_matrix_)
    assert linkage(X, "average", metric, **options) == pytest.approx(
        linkage(pdist(X, metric, **options), "average")
    )


def test_gower_takes_a_mixed_frame():
    frame = pd.DataFrame({"age": [20, 22, 60, None], "town": ["Ayr", "Ayr", "Rye", "Rye"]})
    assert AgglomerativeClustering(metric="gower", linkage="average").fit_predict(frame).tolist() == [
        0,
        0,
        1,
        1,
    ]


def test_ward_refuses_a_foreign_metric():
    with pytest.raises(ValueError, match="needs Euclidean"):
        AgglomerativeClustering(metric="canberra").fit(X)


@pytest.mark.parametrize("y", [X, pdist(X)])
def test_optimal_ordering_is_scipys(y, backend):
    expected = hierarchy.linkage(y, "average", "euclidean", True)
    assert linkage(y, "average", "euclidean", True, backend=backend) == pytest.approx(expected)


def test_memory_spares_the_second_fit_its_tree(tmp_path, monkeypatch):
    first = AgglomerativeClustering(2, memory=str(tmp_path)).fit(X)
    monkeypatch.delattr(fast, "linkage")
    assert np.array_equal(AgglomerativeClustering(5, memory=str(tmp_path)).fit_predict(X), first.cut(5))
