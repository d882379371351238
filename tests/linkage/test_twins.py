"""The fast twins return the reference's bits on every route, ties and copies included."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform
from scipy.special import expit

from tests import awkward
from tests.awkward_metrics import rows_for
from tests.routes import assert_routes_agree, assert_same_bits, routes_taken
from twinclust import fast
from twinclust.contract.linkage import CENTRE_METHODS, METHODS
from twinclust.contract.metrics import METRICS

THREADS = [{"threads": 1}, *({"threads": count, "grain": 1, "shortcuts": False} for count in (2, 7))]
ROUTES = [
    {},
    THREADS[1],
    {"simd": False},
    {"screen": "off", "shortcuts": False},
    {"screen": "off", "pruning": False},
    {"screen": "float32", "pruning": False, "threads": 1},
    {"screen": "float32", "pruning": False, **THREADS[2]},
    *({"screen": "float32", **threads} for threads in THREADS[1:]),
    *({"target": target, "screen": "off"} for target in fast.TARGETS[:-1]),
    *({"target": target, "screen": "float32", "threads": 1, "shortcuts": False} for target in fast.TARGETS),
    *({"target": target, "pruning": False, **THREADS[1]} for target in fast.TARGETS[:1]),
]
each_maker = pytest.mark.parametrize("maker", awkward.MAKERS)


def building(method, points, metric="euclidean"):
    if method == "diana":
        return lambda twin: twin.diana(points, metric)
    return lambda twin: twin.linkage(points, method, metric)


def assert_agrees_with(oracle, call, routes):
    """For tables that are too large for the reference."""
    with fast.settings(**oracle):
        expected = call(fast)
    for route in routes:
        with fast.settings(**route):
            assert np.array_equal(call(fast), expected), route


@each_maker
@settings(max_examples=3)
@given(data=st.data())
def test_every_method_on_awkward_rows(maker, data):
    points, _, _ = data.draw(awkward.tables(maker, most_rows=45))
    for method in [*METHODS, "diana"]:
        assert_same_bits(building(method, points), ROUTES, may_refuse=True)


@pytest.mark.parametrize("metric", [name for name in METRICS if name not in ("euclidean", "precomputed")])
@settings(max_examples=12)
@given(data=st.data())
def test_other_metrics(metric, data):
    points, _, rng = data.draw(awkward.tables(data.draw(st.sampled_from(awkward.MAKERS)), most_rows=40))
    points = rows_for(metric, points)
    if METRICS[metric].allows_gaps:
        points[rng.random(points.shape) < rng.choice([0.05, 0.3])] = np.nan
    for method in ["single", "complete", "average", "weighted", "diana"]:
        assert_same_bits(building(method, points, metric), ROUTES, may_refuse=True)


@settings(max_examples=15)
@given(seed=st.integers(0, 2**32), square=st.booleans(), dtype=st.sampled_from(["f4", "f8"]))
def test_precomputed_distances_that_obey_no_geometry(seed, square, dtype):
    rng = np.random.default_rng(seed)
    n = rng.integers(2, 35)
    values = [[0, 1, 2, 3], [1, 1.1, 1.3], [1, 2, np.inf], 10 ** rng.uniform(-20, 20, 99), [0, 1e-120, 1]]
    distances = rng.choice(values[rng.integers(len(values))], n * (n - 1) // 2).astype(dtype)
    for method in [*METHODS, "diana"]:
        assert_same_bits(
            building(method, squareform(distances) if square else distances, "precomputed"),
            ROUTES,
            may_refuse=True,
        )


@each_maker
@pytest.mark.parametrize("method", CENTRE_METHODS)
def test_boxes_and_the_screen_never_hide_a_partner(maker, method):
    rng = np.random.default_rng(len(method))
    points = maker(rng, 1100, rng.choice([2, 3, 6]))
    routes = [{}, {"screen": "float32"}, {"screen": "float32", "target": fast.TARGETS[0], **THREADS[1]}]
    assert_agrees_with({"screen": "off", "pruning": False}, building(method, points), routes)


@pytest.mark.parametrize("maker", [awkward.groups, awkward.lattice, awkward.near_ties])
@pytest.mark.parametrize("method", ["ward", "centroid", "average", "complete", "diana"])
def test_a_few_hundred_rows_equal_the_plain_loop(maker, method):
    points = maker(np.random.default_rng(1), 150 if method == "diana" else 300, 4)
    assert_agrees_with({"simd": False}, building(method, points), [{}, {"screen": "float32", **THREADS[1]}])


@each_maker
@pytest.mark.parametrize(
    ("metric", "d"), [("euclidean", 1), ("euclidean", 2), ("euclidean", 5), ("cosine", 3)]
)
def test_the_spanning_tree_is_the_same_by_every_algorithm(maker, metric, d):
    points = maker(np.random.default_rng(d), 1300, d)
    points[np.abs(points).max(axis=1) < 1e-100, 0] = 1
    routes = [{}, THREADS[2], {"target": fast.TARGETS[0]}, {"pruning": False}]
    assert_agrees_with({"simd": False}, building("single", points, metric), routes)


@pytest.mark.parametrize("step", [1, 0.1, 1 / 3])
@pytest.mark.parametrize("shape", [(45, 45), (13, 13, 13)])
def test_a_shuffled_grid_with_holes_is_all_ties_and_near_ties(step, shape):
    grid = np.random.default_rng(0).permutation(np.argwhere(np.ones(shape)))[:1200] * step
    assert_agrees_with({"simd": False}, building("single", grid), [{}, THREADS[1], {"pruning": False}])
    assert_agrees_with({"screen": "off", "pruning": False}, building("ward", grid), [{}])


def test_unequal_squares_with_one_root_are_a_tie():
    # The rungs of a ladder have squares a few bits apart, and its rails are long enough to span many leaves.
    rng = np.random.default_rng(0)
    for _ in range(30):
        along = np.arange(150) / 2
        rails = [np.c_[along, np.full(150, 1.25 * side), rng.random(150) * 3e-8] for side in range(3)]
        points = rng.permutation(np.vstack(rails))
        assert_agrees_with({"simd": False}, building("single", points), [{}, {"pruning": False}])


@pytest.mark.parametrize("seed", range(4))
def test_a_grid_shaken_by_a_few_bits_has_near_ties_at_every_limit(seed):
    rng = np.random.default_rng(seed)
    flat = rng.permutation(np.argwhere(np.ones((40, 40)))) * 1.25
    points = np.c_[flat, rng.random(1600) * 10 ** rng.uniform(-7.3, -6.3)]
    assert_agrees_with({"simd": False}, building("single", points), [{}, THREADS[1]])


def test_a_partner_on_the_horizon_is_not_kept_since_it_may_tie_with_one_just_beyond():
    # Row 2's edge to row 1 bounds row 3's search, 10 last bits further on. Rows 4 and 5 are equally far from
    # row 3, but their squares fall on either side of that. Among many copies, some straddle several leaves.
    flat = [[-50, 0], [-45, 0], [-20, 0], [0, 0], [24, 7], [24, -7], [44, 7], [50, 7]]
    fork = np.c_[flat, np.sqrt(np.array([0, 3, 0, 0, 12, 13, 0, 0]) * np.spacing(25.0**2))]
    for seed in range(10):
        rng = np.random.default_rng(seed)
        places = np.argwhere(np.ones((6, 20, 1))) * [140, 45, 0] + rng.integers([10, 5, 1], size=(120, 3))
        points = rng.permutation((places[:, None] + fork).reshape(-1, 3))
        assert_agrees_with({"simd": False}, building("single", points), [{"threads": 1}])


@pytest.mark.parametrize("levels", [3, 300, 10**9])
@pytest.mark.parametrize("islands", [1, 3])
def test_precomputed_single_linkage_by_rounds_and_then_a_table(levels, islands):
    rng = np.random.default_rng(levels)
    distances = np.ceil(pdist(rng.random((400, 2))) * levels)
    distances[pdist(rng.integers(islands, size=(400, 1))) > 0] = np.inf
    assert_routes_agree(building("single", distances), [{}, THREADS[2]], may_refuse=islands > 1)


def test_routes_that_are_given_up_leave_no_trace():
    rng = np.random.default_rng(0)
    curve = np.sort(rng.random((400, 20)), axis=0)
    assert_agrees_with({"simd": False}, building("single", np.vstack([curve, curve[::9]])), [{}])
    far_apart = rng.integers(3, size=(300, 1)) * 1e9 + rng.normal(size=(300, 12))
    assert_agrees_with({"simd": False}, building("ward", np.vstack([far_apart, far_apart[::9]])), [{}])


def test_a_new_gap_that_ties_with_an_old_one_goes_to_the_lower_row():
    # Rows 1 and 2 merge first. Their midpoint is then 12 from row 0, and so is row 3.
    Z = assert_same_bits(building("median", [13, 13, 12, 10, 30, 30], "precomputed"), ROUTES)
    assert Z[1] == [0, 4, 12, 3]


def test_rows_that_differ_by_less_than_a_square_can_hold_tie_with_copies():
    points = [[0.0], [1e-200], [0.0], [5.0], [-0.0], [1e-200], [5.0]]
    for method in METHODS:
        assert_same_bits(building(method, points), ROUTES)


def test_sums_of_distances_that_do_not_fit_two_limbs_are_still_exact():
    rng = np.random.default_rng(0)
    for _ in range(40):
        distances = rng.choice([0, 1e-30, 2e-30, 2.0**-53, 1], pdist(np.eye(9)).size)
        assert_same_bits(building("diana", distances, "precomputed"), [{"shortcuts": False}])


@given(seed=st.integers(0, 2**32), method=st.sampled_from(["average", "centroid"]))
def test_cuts(seed, method):
    rng = np.random.default_rng(seed)
    Z = fast.linkage(awkward.lattice(rng, rng.integers(1, 30), 3), method, "euclidean")
    for cut in [
        {},
        {"n_clusters": rng.integers(1, 5, 3)},
        {"height": [*Z[:, 2], -1, np.inf]},
        {"height": []},
    ]:
        assert_same_bits(lambda twin, cut=cut: twin.cut_tree(Z, **cut), [{}], may_refuse=len(Z) < 3)


@pytest.mark.parametrize("method", ["single", "ward", "centroid"])
def test_wide_rows_are_screened_in_stages(method):
    points = awkward.groups(np.random.default_rng(0), 2100, 67) * np.linspace(2, 0, 67) ** 4
    assert_agrees_with(
        {"screen": "off", "pruning": False}, building(method, points), [{}, {"pruning": False}]
    )


def test_heights_beyond_a_float_keep_their_sign():
    cut = assert_same_bits(lambda twin: twin.cut_tree([[0, 1, 1, 2]], height=[-(10**400), 10**400]), [{}])
    assert cut == [[0, 0], [1, 0]]


def test_narrow_numpy_numbers_cut_as_pythons_do():
    Z = fast.linkage(np.arange(300.0)[:, None] ** 2 / 10)
    for cut, same in [("n_clusters", np.int8(2)), ("height", np.float16(0.3)), ("height", np.float32(0.1))]:
        labels = assert_same_bits(lambda twin, cut=cut, same=same: twin.cut_tree(Z, **{cut: [same]}), [{}])
        assert labels == fast.cut_tree(Z, **{cut: same.item()}).tolist()


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("target", fast.TARGETS)
def test_a_bad_condensed_distance_is_found_wherever_it_is(dtype, target):
    too_large = np.nextafter(1e120, np.inf) if dtype == "f8" else -np.inf
    for place in [0, 7, 8, 400, 815, 816, 819]:
        for bad in [np.nan, -1e-3, too_large]:
            distances = np.ones(820, dtype)
            distances[place] = bad
            with fast.settings(target=target), pytest.raises(ValueError, match="the distance from row"):
                fast.linkage(distances)


def test_several_threads_may_build_trees_over_one_table():
    points = fast.prepare(awkward.groups(np.random.default_rng(0), 700, 4))
    calls = [building(method, points) for method in [*METHODS, "diana"]]
    expected = [call(fast) for call in calls]
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(lambda call: call(fast), calls * 3)), expected * 3)


@each_maker
@pytest.mark.parametrize("n", [8 * 16, 8 * 16 + 1])
def test_tables_on_either_side_of_wide(maker, n):
    points = maker(np.random.default_rng(0), n, 16)
    for method in CENTRE_METHODS:
        assert_agrees_with({"simd": False}, building(method, points), [{}, THREADS[1]])


@pytest.mark.parametrize("maker", [awkward.groups, awkward.near_ties])
def test_the_screen_gives_up_early_on_many_columns_and_hides_nothing(maker):
    points = maker(np.random.default_rng(0), 600, 70)
    for method in ("single", "ward"):
        assert_agrees_with({"screen": "off", "pruning": False}, building(method, points), ROUTES[5:8])


def test_columns_of_zeros_change_no_bit_of_the_references_answer(twin):
    points = awkward.groups(np.random.default_rng(0), 30, 3)
    for method in CENTRE_METHODS:
        assert np.array_equal(
            twin.linkage(np.c_[points, np.zeros((30, 40))], method), twin.linkage(points, method)
        )


@pytest.mark.parametrize("spread", [5, 40, 140])
def test_diana_on_saturated_probabilities(spread):
    p = expit(np.random.default_rng(0).normal(scale=spread, size=130))
    assert_routes_agree(building("diana", np.c_[p, 1 - p]), [{}])


@pytest.mark.parametrize("placeholder", [-999999, -3.4e38])
@pytest.mark.parametrize("method", CENTRE_METHODS)
def test_placeholders_far_from_the_data_hide_no_partner(placeholder, method):
    rng = np.random.default_rng(0)
    points = np.where(rng.random((700, 2)) < 0.3, placeholder, rng.normal(size=(700, 2)))
    assert "centroid index in float64" in routes_taken(building(method, points))
    assert_routes_agree(building(method, points), [{}, THREADS[1]])


@pytest.mark.parametrize(
    ("method", "shape", "route"),
    [
        ("ward", (5, 2), "plain loop"),
        ("ward", (300, 2), "centroid index"),
        ("ward", (100, 50), "matrix of lower bounds"),
        ("average", (100, 2), "Lance-Williams matrix"),
        ("diana", (5, 2), "plain loop"),
        ("diana", (100, 2), "running sums"),
    ],
)
def test_each_route_runs(method, shape, route):
    assert routes_taken(building(method, np.random.default_rng(0).random(shape))) == [route]
