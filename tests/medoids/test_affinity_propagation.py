"""Affinity propagation: the twins, ties, and the estimator."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning

from tests.awkward import groups
from tests.routes import EXACT_ROUTES, assert_routes_agree, assert_same_bits, routes_taken
from twinclust import AffinityPropagation
from twinclust.contract.metrics import TooLargeError

X = groups(np.random.default_rng(0), 40, 2)
unsettled = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@given(st.integers(0, 2**32), st.integers(1, 20), st.sampled_from([0.5, 0.7]), st.sampled_from([0, 1, 9]))
@settings(max_examples=30)
def test_the_twins_agree_on_any_matrix(seed, n, damping, digits):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(n, n)).round(digits) - np.eye(n) * rng.integers(0, 5)
    matrix = matrix.astype(rng.choice(["f4", "f8"]))
    assert_same_bits(lambda twin: twin.affinity_propagation(matrix, damping, 25, 5), EXACT_ROUTES)


def test_every_route_agrees_over_several_batches():
    matrix = np.random.default_rng(0).random((301, 301)) - 3 * np.eye(301)

    def call(twin):
        return twin.affinity_propagation(matrix, max_iter=4)

    assert_routes_agree(call, EXACT_ROUTES)
    assert routes_taken(call) == ["fused SIMD pass"] and routes_taken(call, simd=False) == ["plain loop"]


@pytest.mark.parametrize("options", [{}, {"damping": 0.8}, {"preference": -np.arange(40.0) - 30}])
def test_it_gives_scikit_learns_answer(backend, options):
    ours = AffinityPropagation(backend=backend, **options).fit(X)
    peers = cluster.AffinityPropagation(random_state=0, **options).fit(X)
    assert np.array_equal(ours.cluster_centers_indices_, peers.cluster_centers_indices_)
    assert np.array_equal(ours.labels_, peers.labels_) and ours.n_iter_ == peers.n_iter_
    assert ours.affinity_matrix_ == pytest.approx(peers.affinity_matrix_)
    assert np.array_equal(ours.predict(X + 0.1), peers.predict(X + 0.1))


@unsettled
@pytest.mark.parametrize("sizes", [(2, 2), (3, 3, 3), (5, 4, 3), (10, 10), (30, 20, 10), (20, 3)])
def test_blocks_of_ones_are_the_clusters(sizes):
    blocks = np.repeat(range(len(sizes)), sizes)
    matrix = (blocks[:, None] == blocks).astype(float)
    for seed in (0, 1):
        model = AffinityPropagation(affinity="precomputed", preference=0, random_state=seed).fit(matrix)
        assert np.array_equal(model.labels_, blocks)
    assert matrix.diagonal().all(), "the preferences were written into X"


@unsettled
@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ([0, 1, 10, 11, 20, 21], [0, 0, 1, 1, 2, 2]),
        ([0, 0, 0, 5, 5], [0, 0, 0, 1, 1]),
        ([7] * 4, [0] * 4),
        ([7], [0]),
    ],
)
def test_rows_that_tie_get_one_exemplar(backend, rows, labels):
    assert AffinityPropagation(backend=backend).fit_predict(np.c_[rows]).tolist() == labels


def test_messages_that_do_not_settle_bring_a_warning_and_still_an_answer():
    with pytest.warns(ConvergenceWarning, match="after 1 iterations"):
        model = AffinityPropagation(max_iter=1).fit(X)
    assert np.array_equal(model.labels_, model.predict(X))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"damping": 1}, "damping"),
        ({"preference": [1, 2]}, "2 preferences for 40 rows"),
        ({"preference": np.nan}, "preference contains NaN"),
        ({"affinity": "precomputed"}, "square"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        AffinityPropagation(**options).fit(X)


def test_matrices_that_cannot_fit_are_refused(backend):
    with pytest.raises(TooLargeError, match="2,000,000 rows"):
        AffinityPropagation(backend=backend).fit(np.zeros((2_000_000, 1)))


def test_a_refit_on_similarities_forgets_the_centres():
    model = AffinityPropagation().fit(X)
    assert not hasattr(
        model.set_params(affinity="precomputed").fit(model.affinity_matrix_), "cluster_centers_"
    )
