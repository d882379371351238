"""HDBSCAN's and Genie's twins: against each other, against the definitions, and on shuffled rows."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist

from tests import awkward
from tests.awkward_metrics import ON_ROWS, rows_for
from tests.routes import ROUTES, assert_routes_agree, assert_same_bits, routes_taken
from twinclust import fast
from twinclust.contract.hdbscan import Hierarchy

SELECTIONS = list(product(["eom", "leaf"], [0, 1.5], [None, 12], [False, True]))
SOME_ROUTES = ROUTES[:5] + ROUTES[5::5]


def on_a_grid(rng, n, d):
    """Few values, so that most distances tie and many rows are copies."""
    return rng.integers(1, 2 + round(2 * n ** (1 / d)), (n, d)) * 1.0


def reachability(points, min_samples):
    distances = cdist(points, points)
    cores = np.sort(distances)[:, min_samples - 1]
    return np.maximum(distances, np.maximum.outer(cores, cores))


def same_partition(a, b):
    pairs = set(zip(a, b, strict=True))
    return len(pairs) == len(set(a)) == len(set(b)) and all((x < 0) == (y < 0) for x, y in pairs)


@pytest.mark.parametrize("maker", [*awkward.MAKERS, on_a_grid])
@settings(max_examples=4)
@given(data=st.data())
def test_twins_agree(maker, data):
    points, _, rng = data.draw(awkward.tables(maker, 70))
    min_samples, alpha = min(len(points), int(rng.integers(1, 7))), rng.choice([1, 1, 1.3])
    threshold = rng.choice([0, 0.1, 0.3, 0.7, 1])

    def call(twin):
        merges = twin.density_hierarchy(points, min_samples, alpha=alpha)
        return merges, twin.stable_clusters(twin.condense(merges, 3)), twin.genie(points, threshold)

    assert_same_bits(call, SOME_ROUTES, may_refuse=True)


@pytest.mark.parametrize("metric", [*ON_ROWS, "precomputed"])
def test_twins_agree_in_every_metric(metric):
    points = awkward.groups(np.random.default_rng(0), 50, 4)[np.arange(60) % 50]
    points = cdist(points, points) if metric == "precomputed" else rows_for(metric, points)
    assert_same_bits(lambda twin: (twin.hdbscan(points, 4, 3, metric), twin.genie(points, 0.3, metric)))


@given(st.integers(0, 2**32), st.integers(2, 6))
@settings(max_examples=15)
def test_twins_agree_on_every_selection(seed, min_cluster_size):
    merges = fast.density_hierarchy(on_a_grid(np.random.default_rng(seed), 120, 2), 1 + seed % 4)

    def call(twin):
        tree = twin.condense(merges, min_cluster_size)
        return tree, [twin.stable_clusters(tree, *selection) for selection in SELECTIONS]

    assert_same_bits(call, [{}])


@pytest.mark.parametrize(
    ("maker", "d"), list(product([awkward.groups, awkward.duplicates, on_a_grid], [2, 12, 70]))
)
def test_routes_agree_on_more_rows(maker, d):
    points = maker(np.random.default_rng(d), 700, d)
    assert_routes_agree(lambda twin: (twin.density_hierarchy(points, 6), twin.genie(points)), SOME_ROUTES)


@pytest.mark.parametrize("maker", awkward.MAKERS)
def test_basins_survive_awkward_tables(maker):
    points = maker(np.random.default_rng(0), 250, 18)
    assert_routes_agree(lambda twin: twin.density_hierarchy(points, 12), SOME_ROUTES, may_refuse=True)


@pytest.mark.parametrize(("metric", "alpha"), [*product(ON_ROWS, [1]), ("euclidean", 0.9), ("cosine", 1.2)])
def test_basins_give_the_plain_loops_hierarchy(metric, alpha):
    points = rows_for(metric, awkward.groups(np.random.default_rng(0), 400, 20))

    def call(twin):
        return twin.density_hierarchy(points, 25, metric, alpha)

    assert_routes_agree(call, SOME_ROUTES)
    assert alpha < 1 or "Prim on basins" in routes_taken(call, pruning=False)


def test_basins_larger_than_a_block_are_taken_in_whole():
    points = np.random.default_rng(0).normal(size=(2600, 20)) + np.arange(2600)[:, None] % 2 * 3
    assert_routes_agree(lambda twin: twin.density_hierarchy(points, 16), [{}, {"threads": 3, "grain": 1}])


@pytest.mark.parametrize(
    ("d", "min_samples", "route"),
    [(2, 10, "Borůvka on a k-d tree"), (40, 10, "Prim on basins"), (40, 1, "screened Prim")],
)
def test_each_route_runs_where_the_plan_says(d, min_samples, route):
    points = np.random.default_rng(0).normal(size=(600, d))
    assert routes_taken(lambda twin: twin.hdbscan(points, 5, min_samples))[-1] == route
    assert set(routes_taken(lambda twin: twin.hdbscan(points, 5, min_samples), simd=False)) == {"plain loop"}


@pytest.mark.parametrize("maker", [on_a_grid, awkward.duplicates, awkward.lattice, awkward.groups])
@settings(max_examples=25)
@given(st.integers(0, 2**32), st.sampled_from(ON_ROWS), st.sampled_from(SELECTIONS), st.sampled_from(ROUTES))
def test_no_shuffle_changes_hdbscans_clusters_or_scores(maker, seed, metric, selection, route):
    rng = np.random.default_rng(seed)
    points, order = rows_for(metric, maker(rng, 150, 2 + seed % 3)), rng.permutation(150)

    def fit(rows):
        merges = fast.density_hierarchy(rows, 1 + seed % 5, metric)
        return fast.stable_clusters(fast.condense(merges, 4), *selection)

    before = fit(points)
    with fast.settings(**route):
        after = fit(points[order])
    assert same_partition(before.labels[order], after.labels)
    assert np.array_equal(before.probabilities[order], after.probabilities)
    assert np.array_equal(before.outlier_scores[order], after.outlier_scores)


@pytest.mark.parametrize(("d", "min_samples"), list(product([2, 20], [1, 5, 30])))
def test_the_tree_weighs_what_scipys_does(d, min_samples):
    points = awkward.groups(np.random.default_rng(d), 400, d)
    theirs = np.sort(minimum_spanning_tree(reachability(points, min_samples)).data)
    np.testing.assert_allclose(fast.density_hierarchy(points, min_samples).heights, theirs, rtol=1e-12)


def test_the_hierarchy_has_the_components_of_the_whole_graph_at_every_height(twin):
    points = on_a_grid(np.random.default_rng(0), 80, 2)
    weights = reachability(points, 3)
    heights, components, parts = map(np.array, twin.density_hierarchy(points, 3))
    for height in set(heights):
        merged = np.zeros_like(weights)
        merged[components, parts] = heights <= height
        expected = connected_components(weights <= height, directed=False)[1]
        assert same_partition(connected_components(merged, directed=False)[1], expected)


def test_a_cluster_splits_in_three_worked_by_hand(twin):
    points = [[0], [1], [5], [6], [10], [11], [13], [21]]
    tree = twin.condense(twin.density_hierarchy(points, 1), 2)
    assert list(tree.parents) == [-1, 0, 0, 0]
    assert sorted(tree.stabilities) == [1.5, 1.5, 1.75, 1.875]  # the root has 1/8 + 7/4
    found = twin.stable_clusters(tree)
    assert list(found.labels) == [0, 0, 1, 1, 2, 2, 2, -1]
    assert list(found.probabilities) == [1, 1, 1, 1, 1, 1, 0.5, 0]
    assert list(found.outlier_scores) == [0, 0, 0, 0, 0, 0, 0.5, 0.875]


def test_distances_too_small_to_invert_leave_every_number_finite():
    points = np.array([[0], [1], [2], [9], [10], [12]]) * 5e-324
    found = assert_same_bits(lambda twin: twin.hdbscan(points, 2, 2, "manhattan"), SOME_ROUTES)
    assert np.isfinite(found[:3]).all()


def test_merges_that_name_no_row_are_refused(twin):
    with pytest.raises(IndexError):
        twin.condense(Hierarchy([1.0], [0], [7]))


def test_genie_at_a_threshold_of_one_is_single_linkage(twin):
    points = awkward.groups(np.random.default_rng(0), 60, 3)
    np.testing.assert_allclose(twin.genie(points, 1), hierarchy.linkage(points, "single"))


def test_genie_merges_an_outlier_before_two_groups(twin):
    points = [[0], [1], [2], [3], [7], [8], [9], [10], [30]]
    assert np.ravel(twin.cut_tree(twin.genie(points, 0.3), 2)).tolist() == [0] * 4 + [1] * 5
    assert np.ravel(twin.cut_tree(twin.genie(points, 1), 2)).tolist() == [0] * 8 + [1]
