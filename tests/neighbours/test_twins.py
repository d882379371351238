"""Twin against twin, on every route."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.awkward import MAKERS, WEIGHTS, as_float32, duplicates, groups, lattice, tables, tight_and_far
from tests.awkward_metrics import rows_for
from tests.routes import ROUTES, assert_routes_agree, assert_same_bits
from twinclust import fast
from twinclust.contract.metrics import METRICS

each_maker = pytest.mark.parametrize("maker", MAKERS)
FEW_ROUTES = [route for route in ROUTES if route.get("threads", 2) == 2 and route.get("simd", True)]


def seen_by(metric, points, queries, rng):
    """The points and queries as that metric takes them: with gaps, or as distances."""
    if metric == "precomputed":
        return fast.pairwise_distances(points), fast.pairwise_distances(queries, points)
    points, queries = rows_for(metric, points), rows_for(metric, queries)
    if METRICS[metric].allows_gaps:
        return [np.where(rng.random(rows.shape) < 0.2, np.nan, rows) for rows in (points, queries)]
    return points, queries


def queries_for(maker, points, rng):
    """New rows, some of the points, and midpoints, which are tied between two points."""
    some, others = points[rng.integers(len(points), size=(2, 12))]
    return np.vstack([maker(rng, 12, points.shape[1]), some, some / 2 + others / 2])


def on_a_boundary(points, metric, rng):
    """An eps that is some row's distance to a neighbour, or the float just below."""
    distances = fast.k_distances(points, min(4, len(points) - 1), metric) if len(points) > 1 else [1]
    eps = min(rng.choice(distances), 1e120)
    return np.nextafter(eps, 0) if rng.random() < 0.3 else eps


def cases(maker):
    return given(table=tables(maker, most_rows=80), metric=st.sampled_from(("euclidean", *METRICS)))


def accepted(points, metric):
    """Whether the rows are allowed. If not, both twins must refuse them alike."""
    metric = "euclidean" if metric == "precomputed" else metric
    points = rows_for(metric, points)
    found = assert_same_bits(
        lambda t: t.nearest_neighbors(points, 1, points[:1], metric), [{}], may_refuse=True
    )
    return not isinstance(found, str)


@each_maker
def test_neighbours(maker):
    @settings(max_examples=6)
    @cases(maker)
    def check(table, metric):
        points, _, rng = table
        queries = queries_for(maker, points, rng)
        if len(points) > 1 and accepted(points, metric) and accepted(queries, metric):
            points, queries = seen_by(metric, points, queries, rng)
            k = int(min(rng.choice([1, 2, 5, 9, 45]), len(points) - 1))
            assert_same_bits(lambda twin: twin.nearest_neighbors(points, k, queries, metric))
            assert_same_bits(lambda twin: twin.nearest_neighbors(points, k, None, metric))
            assert_same_bits(lambda twin: twin.k_distances(points, k, metric), ROUTES[:5])
            radius = on_a_boundary(points, metric, rng)
            assert_same_bits(lambda twin: twin.radius_neighbors(points, radius, queries, metric), ROUTES[:8])
            assert_same_bits(lambda twin: twin.radius_neighbors(points, radius, None, metric), FEW_ROUTES)

    check()


@each_maker
def test_dbscan(maker):
    @settings(max_examples=6)
    @cases(maker)
    def check(table, metric):
        points, weights, rng = table
        queries = queries_for(maker, points, rng)
        if accepted(points, metric) and accepted(queries, metric):
            points, queries = seen_by(metric, points, queries, rng)
            eps, least = on_a_boundary(points, metric, rng), int(rng.choice([1, 2, 5, 5, 12]))
            labels = rng.integers(6, size=len(points))
            assert_same_bits(lambda twin: twin.dbscan(points, eps, least, weights, metric))
            assert_same_bits(lambda twin: twin.dbscan_predict(points, labels, queries, eps, metric))

    check()


@each_maker
@pytest.mark.parametrize(("n", "d"), [(1100, 2), (400, 7), (290, 40)])
def test_taller_trees_and_longer_scans_agree_with_the_plain_loops(maker, n, d):
    rng = np.random.default_rng(n + MAKERS.index(maker))
    points = maker(rng, n, d)
    points = as_float32(points) if d == 7 else points
    queries, labels = queries_for(maker, points, rng), rng.integers(50, size=n)
    routes = [{}, *(FEW_ROUTES[i] for i in rng.choice(len(FEW_ROUTES), 3))]
    eps, weights = on_a_boundary(points, "euclidean", rng), WEIGHTS[rng.integers(4)](rng, n)
    assert_routes_agree(lambda twin: twin.nearest_neighbors(points, 6), routes)
    assert_routes_agree(lambda twin: twin.nearest_neighbors(points, 70, queries), routes)
    assert_routes_agree(lambda twin: twin.dbscan(points, eps, 5), routes)
    assert_routes_agree(lambda twin: twin.dbscan(points, 4 * eps, 40, weights), routes)
    assert_routes_agree(lambda twin: twin.dbscan_predict(points, labels, queries, 3 * eps), routes)


@pytest.mark.parametrize("maker", [groups, lattice])
@pytest.mark.parametrize(("eps", "least"), [(0.06, 1), (0.1, 4), (1, 300), (2, 1200), (99, 5), (99, 3001)])
def test_a_tall_tree_agrees_with_a_scan(maker, eps, least):
    points = maker(np.random.default_rng(0), 20_000 if least < 9 and maker is groups else 3000, 2)
    with fast.settings(screen="float32"):
        expected = fast.dbscan(points, eps, least)
    with fast.settings(threads=3, grain=7):
        assert fast.dbscan(points, eps, least) == expected


@pytest.mark.parametrize("maker", [groups, duplicates, tight_and_far])
@pytest.mark.parametrize("d", [12, 100])
def test_a_route_that_gives_up_leaves_no_trace(maker, d):
    rng = np.random.default_rng(d)
    points = maker(rng, 1500 if d == 12 else 800, d)
    eps, labels = float(np.median(fast.k_distances(points, 4))), rng.integers(50, size=len(points))
    routes = [{}, {"pruning": False}, {"grain": 1}]
    assert_routes_agree(lambda twin: twin.nearest_neighbors(points, 3), routes)
    assert_routes_agree(lambda twin: twin.dbscan(points, eps), routes)
    assert_routes_agree(lambda twin: twin.radius_neighbors(points, eps), routes[:2])
    assert_routes_agree(lambda twin: twin.dbscan_predict(points, labels, points + 0.1, eps), routes)


def test_many_queries_are_sorted_or_batched_and_come_back_in_order():
    rng = np.random.default_rng(0)
    points, queries = rng.random((40_000, 3)), rng.random((2200, 3))
    with fast.settings(screen="float32"):
        expected = fast.nearest_neighbors(points, 2, queries)
        batched = fast.k_distances(points[:1500], 1450)
    assert fast.nearest_neighbors(points, 2, queries) == expected
    assert (batched == np.sort(fast.pairwise_distances(points[:1500]))[:, 1450]).all()


def test_prepared_rows_can_be_asked_again_on_any_route():
    points, queries = np.split(groups(np.random.default_rng(0), 400, 30), [360])
    prepared = [fast.prepare(rows) for rows in (points, queries)]
    for first, second in ((0, 1), (1, 0)):
        expected = fast.nearest_neighbors((points, queries)[first], 3, (points, queries)[second])
        for route in ROUTES:
            with fast.settings(**route):
                assert fast.nearest_neighbors(prepared[first], 3, prepared[second]) == expected


@pytest.mark.parametrize("metric", ["euclidean", "nan_euclidean"])
def test_a_radius_guessed_from_a_misleading_sample_is_put_right(metric):
    points = lattice(np.random.default_rng(0), 600, 6)
    points[::12] /= 50  # the sampled rows are one tight group
    points[5, 0] = np.nan if metric == "nan_euclidean" else 0
    assert_routes_agree(lambda twin: twin.nearest_neighbors(points, 50, None, metric), ROUTES[:5])


def test_a_tied_box_is_searched_if_it_holds_a_lower_row():
    points = np.repeat([[1], [-1]], [64, 128], axis=0)  # the tree comes to the later rows first
    assert assert_same_bits(lambda twin: twin.nearest_neighbors(points, 2, [[0]]))[1] == [[0, 1]]


def test_a_box_one_bit_beyond_eps_is_not_counted_whole():
    points = np.repeat([[0], [0.5], [1]], [768, 100, 156], axis=0)
    is_core = assert_routes_agree(lambda twin: twin.dbscan(points, np.nextafter(1, 0), 1024), FEW_ROUTES)[1]
    assert is_core == (points.ravel() == 0.5).tolist()
