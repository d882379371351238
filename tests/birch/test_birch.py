import pickle
from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from tests import awkward
from tests.routes import EXACT_ROUTES, assert_same_bits, routes_taken
from twinclust import Birch, KMeans
from twinclust.models.birch import subclusters
from twinclust.study.arguments import radius

X = awkward.groups(np.random.default_rng(0), 400, 3)


@pytest.mark.parametrize("maker", awkward.MAKERS)
@settings(max_examples=5)
@given(data=st.data(), branching=st.sampled_from([2, 3, 9, 50]))
def test_twins_agree(maker, data, branching):
    points, _, rng = data.draw(awkward.tables(maker, 70, (1, 2, 9)))
    threshold = radius(points.astype(float), 1) * rng.choice([0, 0.3, 1])

    def call(twin):
        tree = twin.birch(points, threshold, branching)
        return tree, twin.birch(points[::-2], threshold / 2, 4, tree)

    assert_same_bits(call, EXACT_ROUTES[:8])


def test_every_row_is_in_one_subcluster_within_the_threshold(twin):
    found = list(subclusters(twin.birch(X, 0.4, 4)))
    assert sum(feature.size for feature in found) == len(X)
    assert max(feature.scatter / feature.size for feature in found) <= 0.4 * 0.4
    np.testing.assert_allclose(
        sum(np.multiply(feature.size, feature.mean) for feature in found), X.sum(axis=0)
    )


def test_an_earlier_tree_is_left_as_it_was(twin):
    tree = twin.birch(X[:99], 0.4, 4)
    before = deepcopy(tree)
    assert twin.birch(X[99:], 0.4, 4, tree) == twin.birch(X, 0.4, 4)
    assert tree == before


def test_each_route_runs_where_the_plan_says():
    def call(twin):
        return twin.birch(X)

    assert (routes_taken(call), routes_taken(call, simd=False)) == (["SIMD loop"], ["plain loop"])


@pytest.mark.parametrize("branching_factor", [4, 50])
def test_the_answer_is_scikit_learns(backend, branching_factor):
    ours = Birch(branching_factor=branching_factor, backend=backend).fit(X)
    theirs = cluster.Birch(branching_factor=branching_factor).fit(X)
    np.testing.assert_allclose(*(sorted(model.subcluster_centers_.tolist()) for model in (ours, theirs)))
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1


def test_rows_far_from_the_origin_are_clustered_as_near_it():
    assert np.array_equal(Birch(n_clusters=None).fit_predict(X + 1e8), Birch(n_clusters=None).fit_predict(X))


def test_batches_across_a_pickle_give_the_fit_of_all_the_rows():
    model = pickle.loads(pickle.dumps(Birch(n_clusters=None).partial_fit(X[:150])))
    model.partial_fit(sparse.csr_array(X[150:])).set_params(n_clusters=5).partial_fit()
    assert np.array_equal(model.predict(X), Birch(n_clusters=5).fit_predict(X))


def test_any_estimator_may_join_the_subclusters():
    assert len(set(Birch(n_clusters=KMeans(4, random_state=0)).fit_predict(X))) == 4


def test_too_few_subclusters_are_left_as_they_are():
    with pytest.warns(ConvergenceWarning, match="lower the threshold"):
        assert not Birch(threshold=1e4).fit_predict(X).any()


def test_fit_predict_needs_no_stored_labels():
    model = Birch().fit(X)
    expected = model.labels_.tolist()
    assert model.set_params(compute_labels=False).fit_predict(X).tolist() == expected
    assert not hasattr(model, "labels_")
