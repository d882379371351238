import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from tests import awkward
from tests.routes import EXACT_ROUTES, assert_routes_agree, assert_same_bits, routes_taken
from twinclust import KMeansConstrained, fast

X = awkward.groups(np.random.default_rng(0), 120, 3)


def random_limits(rng, n, k):
    return int(rng.integers(0, n // k + 1)), -(-n // k) + int(rng.choice([0, 1, 5, n]))


@pytest.mark.parametrize("maker", awkward.MAKERS)
@settings(max_examples=6)
@given(data=st.data())
def test_twins_agree(maker, data):
    points, _, rng = data.draw(awkward.tables(maker, 45, (1, 2, 9)))
    k = int(rng.integers(1, min(len(points), 6) + 1))
    centres, limits = points[rng.integers(len(points), size=k)], random_limits(rng, len(points), k)
    assert_same_bits(
        lambda twin: twin.constrained_kmeans(points, centres, *limits, 5, 1e-3), EXACT_ROUTES, may_refuse=True
    )


@pytest.mark.parametrize("maker", [awkward.groups, awkward.lattice])
def test_the_heaps_agree_with_the_plain_loop(maker):
    points = maker(np.random.default_rng(1), 2000, 3)
    assert_routes_agree(lambda twin: twin.constrained_kmeans(points, points[:17], 110, 125, 6), [{}])


def least_cost(costs, low, high):
    """By the Hungarian method: a cluster has `high` seats, and spare rows may take all but `low`."""
    n, k = costs.shape
    spare = np.tile(np.where(np.arange(high) < low, np.inf, 0), (k * high - n, k))
    seats = np.vstack([costs.repeat(high, axis=1), spare])
    return seats[linear_sum_assignment(seats)].sum()


@pytest.mark.parametrize("seed", range(30))
def test_each_assignment_is_the_cheapest_within_the_limits(seed):
    rng = np.random.default_rng(seed)
    k, points = int(rng.integers(2, 9)), X.round(seed % 3)
    low, high = random_limits(rng, len(X), k)
    start = points[:k] * [1, 1, 1e30 if seed % 5 == 4 else 1]
    fit = fast.constrained_kmeans(points, start, low, high, max_iter=seed % 5 * 2)
    sizes = np.bincount(fit.labels, minlength=k)
    assert max(low, 1) <= sizes.min() and sizes.max() <= high
    least = least_cost(cdist(points, fit.centres, "sqeuclidean"), max(low, 1), high)
    assert fit.inertia == pytest.approx(least, rel=1e-12)


def test_each_route_runs_where_the_plan_says():
    def call(twin):
        return twin.constrained_kmeans(X, X[:8], 15)

    assert routes_taken(call) == ["binary heaps"]
    assert routes_taken(call, simd=False) == ["plain loop"]


@pytest.mark.parametrize("limits", [(24, 24), (22, None), (None, 26), (20, 30), (None, None)])
def test_limits_hold_and_the_territories_hold_their_own_rows(limits):
    model = KMeansConstrained(5, *limits, random_state=0).fit(X)
    sizes = np.bincount(model.labels_)
    assert (limits[0] or 1) <= sizes.min() and sizes.max() <= (limits[1] or len(X))
    assert model.predict(X).tolist() == model.labels_.tolist()
    assert limits != (None, None) or not model.prices_.any()


@pytest.mark.parametrize("unit", [1e-5, 1e7, 1e-60, 1e60])
def test_the_labels_are_the_same_in_any_units(unit):
    model = KMeansConstrained(5, 22, 26, random_state=0)
    assert model.fit_predict(X * unit).tolist() == model.fit_predict(X).tolist()


def test_backends_give_the_same_fit():
    fits = [
        KMeansConstrained(3, 13, n_init=2, random_state=0, backend=name) for name in ("fast", "reference")
    ]
    first, second = (model.fit(X[:40]) for model in fits)
    for name in "cluster_centers_", "labels_", "prices_":
        assert getattr(first, name).tolist() == getattr(second, name).tolist()


def test_copies_of_one_row_are_shared_out(backend):
    labels = KMeansConstrained(3, size_max=4, backend=backend).fit_predict(np.ones((12, 2)))
    assert np.bincount(labels).tolist() == [4, 4, 4]


def test_new_rows_can_be_given_limits_of_their_own():
    model = KMeansConstrained(4, 30, random_state=0).fit(X)
    assert np.bincount(model.predict(X[model.labels_ == 0][:8], size_max=2)).tolist() == [2] * 4


@pytest.mark.parametrize(
    ("limits", "message"),
    [((25, None), "need 125 rows"), ((None, 23), "hold 115 rows"), ((0.1, None), "size_min must be a whole")],
)
def test_limits_that_cannot_hold_are_refused(limits, message):
    with pytest.raises(ValueError, match=message):
        KMeansConstrained(5, *limits).fit(X)


def test_it_transforms_and_scores_as_k_means_does(backend):
    model = KMeansConstrained(2, size_min=2, init=[[0], [9]], copy_x=False, backend=backend)
    assert model.fit_transform([[0], [2], [4], [20]]).tolist() == [[1, 12], [1, 10], [3, 8], [19, 8]]
    assert model.score([[0], [14]]) == -5
