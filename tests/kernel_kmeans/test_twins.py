from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import pairwise_kernels

from tests import awkward
from tests.routes import EXACT_ROUTES, assert_routes_agree, assert_same_bits, routes_taken
from twinclust import fast
from twinclust.contract.kernel_kmeans import KERNELS


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("maker", awkward.MAKERS)
@settings(max_examples=3)
@given(data=st.data())
def test_twins_agree(kernel, maker, data):
    points, weights, rng = data.draw(awkward.tables(maker, 80, (1, 2, 9)))
    members = rng.integers(-1, min(6, len(points)), size=len(points))
    formula = {"kernel": kernel, "gamma": 10.0 ** rng.integers(-2, 3)}

    def call(twin):
        gram, across = (twin.kernel_matrix(points, others, **formula) for others in (None, points[::3] / 2))
        fit = twin.kernel_kmeans(gram, members, weights, max_iter=8)
        return gram, across, fit, twin.nearest_kernel_centres(across, fit.members, fit.squares, weights)

    assert_same_bits(call, EXACT_ROUTES, may_refuse=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_twins_agree_on_any_matrix_however_its_sums_cancel(dtype):
    rng = np.random.default_rng(0)
    gram = (rng.normal(size=(45, 45)) * 10.0 ** rng.choice([-40, 0, 30], size=(45, 1))).astype(dtype)
    members = rng.integers(4, size=45)
    assert_same_bits(lambda twin: twin.kernel_kmeans(gram, members, max_iter=20), EXACT_ROUTES)


def test_routes_agree_over_many_blocks_and_iterations():
    points = awkward.groups(np.random.default_rng(0), 530, 3)
    members = np.arange(530) % 5
    assert_routes_agree(lambda twin: twin.kernel_kmeans(twin.kernel_matrix(points), members), EXACT_ROUTES)


def test_a_sum_on_the_edge_of_rounding_is_added_up_again():
    # Two doubles lose the third term, which alone puts the second cluster ahead.
    gram = [[1.0], [0.0], [0.0], [0.0], [1.0], [2.0**-53], [2.0**-120], [0.0]]
    members = [0, 0, 0, 0, 1, 1, 1, 1]
    assert assert_same_bits(lambda twin: twin.nearest_kernel_centres(gram, members, [0, 0])) == [1]
    square = np.pad(gram[4:], ((0, 0), (0, 3)))
    assert assert_same_bits(lambda twin: twin.kernel_kmeans(square, [0] * 4).squares) == [(1 + 2.0**-52) / 16]


def test_a_loss_is_remembered_after_the_sum_has_cancelled():
    gram = np.array([[0, 1, 2.0**-60, 2.0**-130, -(2.0**-60), -1]]).T
    assert assert_same_bits(lambda twin: twin.nearest_kernel_centres(gram, [0, *[1] * 5], [0, 0])) == [1]


def test_a_tie_goes_to_the_lowest_cluster():
    gram = np.outer([-1, 0, 1], [-1, 0, 1])
    assert assert_same_bits(lambda twin: twin.kernel_kmeans(gram, [1, -1, 0], None, 0).labels) == [1, 0, 0]


def test_an_empty_cluster_takes_the_first_of_the_farthest_rows():
    gram = np.outer([-3, -1, 1, 3], [-3, -1, 1, 3])
    assert assert_same_bits(lambda twin: twin.kernel_kmeans(gram, [0, 1, 1, 0], None, 1).members) == [
        1,
        0,
        0,
        0,
    ]


@pytest.mark.parametrize("kernel", KERNELS)
def test_kernels_match_scikit_learn(twin, kernel):
    points = np.random.default_rng(0).normal(size=(70, 3))
    formula = {"gamma": 0.3, "degree": 4, "coef0": 2}
    theirs = pairwise_kernels(points, metric=kernel, filter_params=True, **formula)
    assert np.allclose(twin.kernel_matrix(points, kernel=kernel, **formula), theirs)


@pytest.mark.parametrize("seed", range(4))
def test_a_linear_kernel_gives_lloyds_partition(twin, seed):
    points = awkward.groups(np.random.default_rng(seed), 120, 3)
    theirs = twin.lloyd(points, points[:6])
    ours = twin.kernel_kmeans(twin.kernel_matrix(points, kernel="linear"), [*range(6), *[-1] * 114])
    assert (list(ours.labels), ours.iterations) == (list(theirs.labels), theirs.iterations)
    assert ours.inertia == pytest.approx(theirs.inertia)


def test_the_inertia_never_rises():
    gram = fast.kernel_matrix(awkward.groups(np.random.default_rng(0), 200, 2), gamma=0.2)
    costs = [fast.kernel_kmeans(gram, np.arange(200) % 5, None, steps).inertia for steps in range(8)]
    assert all(later <= earlier for earlier, later in pairwise(costs))
    assert costs[-1] < costs[0]


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("kernel_kmeans", (np.ones((2, 3)), [0, 1]), "not 2 by 3"),
        ("kernel_kmeans", (np.eye(2), [0, 2]), "row 1 is 2"),
        ("kernel_kmeans", (np.eye(2), [-1, -1]), "no row is in a cluster"),
        ("kernel_kmeans", (np.eye(2) * np.nan, [0, 1]), "NaN"),
        ("kernel_kmeans", (np.eye(2), [0, 1], None, -1), "max_iter"),
        ("kernel_kmeans", (np.eye(2), [0, -1], [0, 1]), "at least one that has weight"),
        ("kernel_kmeans", (np.eye(2), [0, 1], [1]), "1 weights for 2 rows"),
        ("nearest_kernel_centres", (np.eye(2), [0, 1], [1]), "each of 2 clusters"),
        ("nearest_kernel_centres", (np.eye(2), [0, 1], [1, np.nan]), "each of 2 clusters"),
        ("nearest_kernel_centres", (np.eye(2), [0], [1]), "1 labels for 2 rows"),
        ("kernel_matrix", (np.eye(2), np.eye(3)), "3 columns"),
        ("kernel_matrix", (np.eye(2), None, "sigmoid"), "kernel must be one of"),
        ("kernel_matrix", (np.eye(2), None, "rbf", -1), "gamma"),
        ("kernel_matrix", (np.eye(2), None, "polynomial", 1, 10**20), "at most 100"),
    ],
)
def test_bad_input_is_refused_alike(name, arguments, message):
    assert message in assert_same_bits(
        lambda twin: getattr(twin, name)(*arguments), EXACT_ROUTES, may_refuse=True
    )


def test_each_route_runs_where_the_plan_says():
    def call(twin):
        return twin.kernel_kmeans(twin.kernel_matrix(np.eye(30)), np.arange(30) % 3)

    assert routes_taken(call) == ["SIMD blocks", "incremental sums"]
    assert routes_taken(call, simd=False) == ["plain loop"]
