"""The neighbour index: which route runs when, the radius graph, and what must not grow or hang."""

import platform
import subprocess
import sys
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from scipy.sparse import csr_array
from twinclust.fast.engine.exact.integer_weights import split_into_limbs

from tests.awkward import MAKERS, groups, lattice
from tests.awkward_metrics import rows_for
from tests.routes import assert_routes_agree, assert_same_bits
from twinclust import fast
from twinclust.contract.metrics import METRICS, TooLargeError

WITH_BOXES = [name for name, metric in METRICS.items() if metric.has_box_bound]


def routes_of(call, **settings):
    tally = fast.Tally()
    with fast.settings(tally=tally, **settings):
        call()
    return tally.routes


@pytest.mark.parametrize(
    ("shape", "settings", "expected"),
    [
        ((10, 2), {}, ["plain loop"]),
        ((2000, 2), {"simd": False}, ["plain loop"]),
        ((2000, 2), {}, ["k-d tree"]),
        ((2000, 16), {}, ["k-d tree", "float32 screen"]),
        ((2000, 20), {}, ["float32 screen"]),
        ((2000, 20), {"screen": "int8"}, ["int8 screen"]),
        ((2000, 20), {"screen": "off", "pruning": False}, ["brute force"]),
    ],
)
def test_the_route_is_named(shape, settings, expected):
    points = np.random.default_rng(0).normal(size=shape)
    assert routes_of(lambda: fast.nearest_neighbors(points, 1), **settings) == expected
    assert routes_of(lambda: fast.dbscan(points, 2.5), **settings) == expected
    assert routes_of(lambda: fast.radius_neighbors(points, 0.1), **settings)[0] == expected[0]


@pytest.mark.parametrize("metric", WITH_BOXES)
@pytest.mark.parametrize("maker", [groups, lattice])
def test_the_tree_serves_every_metric_with_a_box_bound(metric, maker):
    rng = np.random.default_rng(0)
    points, weights = rows_for(metric, maker(rng, 700, 3) + 0.5 + rng.permutation(3) / 8), rng.random(700)
    eps = float(np.median(fast.k_distances(points, 8, metric)))
    for call in (
        lambda twin: twin.nearest_neighbors(points, 7, None, metric),
        lambda twin: twin.radius_neighbors(points, eps, None, metric),
        lambda twin: twin.dbscan(points, eps, 5, weights, metric),
        lambda twin: twin.dbscan(points, 5 * eps, 200, None, metric),
    ):
        assert routes_of(lambda call=call: call(fast)) == ["k-d tree"]
        assert_routes_agree(call, [{}, {"pruning": False}, {"threads": 3, "grain": 1}])


def test_the_radius_graph_is_the_near_part_of_the_distance_matrix():
    points, queries = np.split(np.random.default_rng(0).random((500, 3)), [400])
    matrix = fast.pairwise_distances(queries, points)
    graph = csr_array(tuple(fast.radius_neighbors(points, 0.2, queries)), shape=matrix.shape)
    assert graph.has_canonical_format
    assert (graph.toarray() == np.where(matrix <= 0.2, matrix, 0)).all()


def test_a_copy_is_a_neighbour_but_the_row_itself_is_not():
    graph = assert_same_bits(lambda twin: twin.radius_neighbors([[1], [5], [1]], 0))
    assert list(graph) == [[0, 0], [2, 0], [0, 1, 1, 2]]
    assert list(assert_same_bits(lambda twin: twin.radius_neighbors([[1], [5]], 1))) == [[], [], [0, 0, 0]]


@pytest.mark.parametrize("radius", [-1, np.nan, True, "1"])
def test_a_bad_radius_is_refused(twin, radius):
    with pytest.raises((TypeError, ValueError), match="radius"):
        twin.radius_neighbors([[0], [1]], radius)


def test_a_graph_too_large_for_memory_is_refused_before_it_is_listed():
    with pytest.raises(TooLargeError, match="neighbours of 400,000 rows"):
        fast.radius_neighbors(np.random.default_rng(0).random((400_000, 1)), 2)


@pytest.mark.parametrize("screen", ["off", "float32"])
def test_dbscan_lists_no_neighbours_under_a_wide_eps(screen):
    points = np.random.default_rng(0).random((30_000, 3))
    tracemalloc.start()
    with fast.settings(screen=screen):
        labels = fast.dbscan(points, 2).labels
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert not labels.any()
    assert peak < 10 * points.nbytes


def test_limbs_add_up_to_the_weights_exactly():
    weights = [0, 1, 0.1, 1e-100, 1e15]
    limbs, unit = split_into_limbs(weights, 1e15)
    whole = [sum(limb << 31 * j for j, limb in enumerate(row)) for row in limbs.T.tolist()]
    assert [number * Fraction(2) ** unit for number in whole] == weights


FLUSHED = """
import ctypes, ctypes.util
from twinclust import DBSCAN

libm, environment = ctypes.CDLL(ctypes.util.find_library("m")), (ctypes.c_uint32 * 8)()
libm.fegetenv(environment)
environment[7] |= 0x8040  # MXCSR: flush to zero, and denormals are zero
libm.fesetenv(environment)
smallest = float("2.3e-308")
assert smallest / 4 == 0
labels = DBSCAN(eps=0, min_samples=2).fit([[row // 2, 0] for row in range(400)]).labels_
assert labels.tolist() == [row // 2 for row in range(400)]
"""


@pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="sets an x86 register")
def test_eps_zero_finishes_when_another_library_has_set_flush_to_zero():
    subprocess.run([sys.executable, "-c", FLUSHED], check=True, timeout=120)


@pytest.mark.parametrize("maker", MAKERS)
@pytest.mark.parametrize("d", [5, 41])
def test_the_byte_screen_loses_no_neighbour(maker, d):
    rng = np.random.default_rng(d)
    points = maker(rng, 400, d)
    queries = np.vstack([points[:20], points[:20] / 2, maker(rng, 20, d)])
    eps = float(np.median(fast.k_distances(points, 4, "manhattan")))
    routes = [{"screen": "int8", "target": target} for target in fast.TARGETS]
    for call in (
        lambda twin: twin.nearest_neighbors(points, 4, queries, "manhattan"),
        lambda twin: twin.dbscan(points, eps, 5, None, "manhattan"),
    ):
        assert routes_of(lambda call=call: call(fast), screen="int8") == ["byte screen"]
        assert_routes_agree(call, [{}, *routes])


@pytest.mark.parametrize("maker", MAKERS)
@pytest.mark.parametrize("k", [1, 14, 127])
def test_a_capped_radius_loses_no_neighbour(maker, k):
    points = maker(np.random.default_rng(k), 203, 9)
    routes = [
        {"target": target, "screen": screen} for target in fast.TARGETS for screen in ("float32", "int8")
    ]
    for queries in None, points[:40] * np.geomspace(1, 1e-30, 40)[:, None]:
        assert_routes_agree(lambda twin, rows=queries: twin.nearest_neighbors(points, k, rows), routes, True)
