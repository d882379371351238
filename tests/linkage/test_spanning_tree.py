"""The minimum spanning tree, plain and under mutual reachability, by every route and in every metric."""

import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from twinclust.fast.engine.metric.space import Space
from twinclust.fast.spanning_tree import spanning_tree

from tests import awkward
from tests.awkward_metrics import rows_for
from tests.routes import THREADS, routes_taken
from twinclust import fast
from twinclust.contract.metrics import METRICS
from twinclust.reference import metrics as reference_metrics
from twinclust.reference import spanning_tree as reference_tree

ROUTES = [
    {},
    {"simd": False},
    {"pruning": False},
    {"pruning": False, "screen": "off", "shortcuts": False, **THREADS[1]},
    {"pruning": False, "target": fast.TARGETS[0], "shortcuts": False, **THREADS[2]},
    *({"target": target, "shortcuts": False, **THREADS[1]} for target in fast.TARGETS),
]


def table(maker, n, d, metric):
    """The input for a metric, and its square matrix of distances."""
    points = rows_for(metric, maker(np.random.default_rng(n), n, d))
    points[np.abs(points).max(axis=1) < 1e-100, 0] = 1
    if METRICS[metric].allows_gaps:
        points[::5, 0] = np.nan
    if METRICS[metric].is_precomputed:
        points = fast.pairwise_distances(points)
    return points, fast.pairwise_distances(points, metric=metric)


def assert_trees_agree(points, metric):
    expected = reference_tree.spanning_tree(reference_metrics.Space(points, metric))
    for route in ROUTES:
        with fast.settings(**route):
            assert spanning_tree(Space(points, metric)).tolist() == expected, route


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("maker", [awkward.groups, awkward.lattice, awkward.near_ties])
def test_the_plain_tree_is_the_references(metric, maker):
    points, _ = table(maker, 120, 2, metric)
    assert_trees_agree(points, metric)


@pytest.mark.parametrize("metric", [name for name in METRICS if name not in ("haversine", "precomputed")])
@pytest.mark.parametrize("maker", [awkward.groups, awkward.lattice, awkward.near_ties])
@pytest.mark.parametrize("n", [1, 2, 50])
def test_a_wide_tables_tree_is_the_references(metric, maker, n):
    points, _ = table(maker, 50, 17, metric)
    assert_trees_agree(points[:n], metric)


def test_a_wide_table_may_have_distances_past_the_limit_on_precomputed_ones():
    assert_trees_agree(np.random.default_rng(0).random((50, 17)) * 1e90, "sqeuclidean")


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("maker", [awkward.groups, awkward.lattice, awkward.near_ties])
@pytest.mark.parametrize(("n", "k"), [(90, 1), (400, 7)])
def test_mutual_reachability_gives_a_tree_with_the_references_weights(metric, maker, n, k):
    points, distances = table(maker, n, 2, metric)
    cores = np.sort(distances)[:, k]
    reach = np.maximum(distances, np.maximum.outer(cores, cores))
    np.fill_diagonal(reach, 0)
    expected = reference_tree.spanning_tree(reference_metrics.Space(reach, "precomputed"))
    if n < 100:
        assert reference_tree.spanning_tree(reference_metrics.Space(points, metric), cores) == expected
    for route in ROUTES:
        with fast.settings(**route):
            tree = spanning_tree(Space(points, metric), cores)
        assert tree["weight"].tolist() == [weight for weight, _, _ in expected], route
        assert np.array_equal(tree["weight"], reach[tree["row"], tree["partner"]])
        joined = np.zeros((n, n))
        joined[tree["row"], tree["partner"]] = 1
        assert minimum_spanning_tree(joined).nnz == n - 1


@pytest.mark.parametrize("cores", [[2.0, 2.0, 2.0, 3.0], [2.0, 2.0, 2.0, np.inf], [1e-200, 1e-200, 2.0, 3.0]])
def test_copies_join_at_their_core_distance_whatever_it_is(cores):
    for route in ROUTES:
        with fast.settings(**route):
            assert spanning_tree(Space([[0], [0], [0], [3]]), cores)["weight"].tolist() == cores[1:], route


@pytest.mark.parametrize(
    ("shape", "metric", "routes"),
    [
        ((5, 2), "euclidean", ["plain loop"]),
        ((300, 2), "euclidean", ["Borůvka on a k-d tree"]),
        ((300, 2), "manhattan", ["Borůvka on a k-d tree"]),
        ((400, 40), "cosine", ["screened Prim"]),
        ((400, 40), "manhattan", ["Prim"]),
        ((600, 69), "manhattan", ["Prim"]),
        ((300, 40), "manhattan", ["Borůvka on a matrix"]),
        ((300 * 299 // 2,), "precomputed", ["Borůvka on a matrix"]),
    ],
)
def test_each_route_runs(shape, metric, routes):
    points = np.random.default_rng(0).random(shape)
    assert routes_taken(lambda twin: twin.linkage(points, "single", metric)) == routes


def test_prim_gives_way_to_the_tree_on_rows_along_a_curve():
    curve = np.sort(np.random.default_rng(0).random((400, 20)), axis=0)
    assert routes_taken(lambda twin: twin.linkage(curve)) == ["screened Prim", "Borůvka on a k-d tree"]


@pytest.mark.parametrize(("n", "d"), [(1500, 8), (500, 100), (900, 100)])
def test_mutual_reachability_in_more_columns_weighs_what_the_plain_loops_does(n, d):
    points, distances = table(awkward.groups, n, d, "euclidean")
    cores = np.sort(distances)[:, 9]
    weights = []
    for route in ROUTES[:3]:
        with fast.settings(**route):
            weights.append(spanning_tree(Space(points), cores)["weight"].tolist())
    assert weights[0] == weights[1] == weights[2]
