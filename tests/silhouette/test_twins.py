from math import fsum

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

from tests import awkward
from tests.awkward_metrics import rows_for
from tests.routes import EXACT_ROUTES, assert_routes_agree, assert_same_bits, routes_taken
from twinclust import fast
from twinclust.contract.metrics import METRICS


def scores(points, labellings, metric="euclidean"):
    """A call for `assert_same_bits`. Noise scores 2, since NaN equals nothing."""
    return lambda twin: np.nan_to_num(twin.silhouettes(points, labellings, metric), nan=2)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("maker", awkward.MAKERS)
@settings(max_examples=3)
@given(data=st.data())
def test_twins_agree(metric, maker, data):
    points, _, rng = data.draw(awkward.tables(maker, 140, (1, 2, 5, 9)))
    points, n = rows_for(metric, points), len(points)
    if METRICS[metric].allows_gaps:
        points[:, 1:][rng.random(points[:, 1:].shape) < 0.3] = np.nan
    if metric == "precomputed":
        points = pdist(points) if n % 2 else squareform(pdist(points))
    labellings = [rng.integers(-1, min(k, n), size=n) for k in (3, n)]
    assert_same_bits(scores(points, labellings, metric), EXACT_ROUTES, may_refuse=True)


@pytest.mark.parametrize("maker", [awkward.groups, awkward.lattice, awkward.every_size])
def test_routes_agree_on_many_blocks(maker):
    rng = np.random.default_rng(1)
    points = maker(rng, 1100, 5)
    labellings = [rng.integers(-1, k, size=1100) for k in (2, 40)]
    assert_routes_agree(scores(points, labellings), [*EXACT_ROUTES, {"threads": 2, "grain": 3}])


def test_threads_that_take_groups_of_blocks_agree_with_bands_of_one_block():
    rng = np.random.default_rng(2)
    call = scores(rng.normal(size=(4500, 2)), [rng.integers(5, size=4500)])
    with fast.settings(threads=1, grain=1):
        assert_same_bits(call, [{"threads": 1}, {"threads": 2}], truth=fast)


@pytest.mark.parametrize("last", [0.0, 2.0**-120])
def test_a_sum_on_the_edge_of_rounding_is_added_up_again(last):
    # Two doubles cannot hold the last term, which alone decides whether the sum rounds up.
    terms = [1.0, 2.0**-53, last, 0.0]
    distances = 1 - np.eye(6)
    distances[0, 1:] = distances[1:, 0] = [*terms, 0.5]
    found = assert_same_bits(scores(distances, [[0, 0, 0, 0, 0, 1]], "precomputed"), EXACT_ROUTES)
    assert found[0][0] == (0.5 - fsum(terms) / 4) / 0.5


def test_the_nearest_cluster_is_chosen_by_exact_sums():
    # Ordinary sums put cluster 1 at exactly 1, and so nearer than cluster 2.
    distances = 1 - np.eye(14)
    distances[0, 2:] = distances[2:, 0] = [1, *[2.0**-53] * 7, 0.5 + 2.0**-53, 0, 0, 0]
    labels = [0, 0, *[1] * 8, *[2] * 4]
    found = assert_same_bits(scores(distances, [labels], "precomputed"), EXACT_ROUTES)
    assert found[0][0] == (0.5 + 2.0**-53) / 4 - 1


def test_the_nearest_cluster_is_found_among_subnormal_distances():
    distances = np.random.default_rng(0).integers(1, 9, size=66) * 5e-324
    assert_same_bits(scores(distances, [np.arange(12) % 3], "precomputed"), EXACT_ROUTES)


def test_a_row_with_copies_counts_exactly_that_often():
    points = np.random.default_rng(0).normal(size=(12, 2)).repeat(7, axis=0)
    assert_same_bits(scores(points, [np.arange(84) // 42]), EXACT_ROUTES)


def test_identical_rows_cost_one_distance():
    points, labels = np.ones((1_000_000, 2)), np.arange(1_000_000) % 3
    with fast.settings(tally=fast.Tally()) as settings:
        assert not fast.silhouette_samples(points, labels).any()
    assert (settings.tally.needed, settings.tally.exact) == (10**12, 9)


def test_rows_with_no_column_in_common_are_named():
    points = [[1, 1], [np.nan, 5], [2, 2], [7, np.nan], [np.nan, np.nan]]
    message = assert_same_bits(
        scores(points, [[0, 0, 1, 1, -1]], "nan_euclidean"), EXACT_ROUTES, may_refuse=True
    )
    assert "rows 1 and 3 are infinitely far apart" in message


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 1], "2 labels for 3 rows"),
        ([0, 1, 3], "row 2 is 3"),
        (np.array([0, -2, 1]), "row 1 is -2"),
        (np.array([0, 1, 2**32], np.uint64), "row 2 is 4294967296"),
        ([0, 1, 0.5], "row 2 is 0.5"),
        (["a", "b", "a"], "row 0 is 'a'"),
        ([[0], [1], [1]], "row 0 is [0]"),
        (None, "not a sequence"),
        ([1, 1, -1], "at least 2 clusters"),
        ([-1, -1, -1], "at least 2 clusters"),
    ],
)
def test_bad_labels_are_refused_alike(labels, message):
    assert message in assert_same_bits(scores([[0], [1], [2]], [labels]), EXACT_ROUTES, may_refuse=True)


def test_no_labellings_have_no_scores(twin):
    assert twin.silhouettes([[0], [1]], []) == []


@pytest.mark.parametrize(
    ("metric", "switches", "route"),
    [
        ("manhattan", {}, "compensated blocks"),
        ("euclidean", {"simd": False}, "plain loop"),
        ("cosine", {}, "cluster means"),
    ],
)
def test_each_route_runs_where_the_plan_says(metric, switches, route):
    call = scores(awkward.groups(np.random.default_rng(0), 90, 3), [np.arange(90) % 3], metric)
    assert routes_taken(call, **switches) == [route]
    assert_same_bits(call, EXACT_ROUTES)
