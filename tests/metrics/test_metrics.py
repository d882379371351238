import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

from tests import awkward
from tests.awkward_metrics import ON_ROWS, outside_distances, rows_for
from tests.routes import EXACT_ROUTES, assert_routes_agree, assert_same_bits, routes_taken
from twinclust.contract import metrics
from twinclust.reference.metric_formulas import FORMULAS


@pytest.mark.parametrize("metric", ON_ROWS)
@settings(max_examples=15)
@given(table=st.sampled_from(awkward.MAKERS).flatmap(lambda maker: awkward.tables(maker, 70, (1, 3, 9))))
def test_twins_agree(metric, table):
    points, rng = rows_for(metric, table[0]), table[2]
    if metrics.METRICS[metric].allows_gaps:
        points[rng.random(points.shape) < 0.3] = np.nan
    for options in ({}, {"condensed": True}, {"others": points[::2]}):
        assert_same_bits(
            lambda twin, options=options: twin.pairwise_distances(points, metric=metric, **options),
            EXACT_ROUTES,
            may_refuse=True,
        )


@pytest.mark.parametrize("metric", ON_ROWS)
def test_distances_match_scikit_learn_and_its_rounding_is_forgiven(twin, metric):
    points = rows_for(metric, np.random.default_rng(0).normal(size=(270, 4)))
    if metrics.METRICS[metric].allows_gaps:
        points[::3, 1] = np.nan
    theirs = outside_distances(metric, points)
    upper = squareform(theirs, checks=False)
    assert np.allclose(twin.pairwise_distances(points, metric=metric, condensed=True), upper)
    assert np.array_equal(twin.pairwise_distances(theirs, metric="precomputed"), squareform(upper))


def test_rows_that_share_no_column_are_infinitely_far_apart(twin):
    distances = twin.pairwise_distances([[1, np.nan], [np.nan, np.nan]], metric="nan_euclidean")
    assert np.array_equal(distances, [[0, np.inf], [np.inf, 0]])
    assert np.array_equal(twin.pairwise_distances(distances, metric="precomputed"), distances)


@pytest.mark.parametrize("form", [np.float32, np.float64, np.int16, list, squareform])
def test_precomputed_distances_come_in_any_form(form):
    condensed = pdist(np.arange(50)[:, None] ** 2)
    found = assert_same_bits(
        lambda twin: twin.pairwise_distances(form(condensed), metric="precomputed"), EXACT_ROUTES
    )
    assert found == squareform(condensed).tolist()


@pytest.mark.parametrize(
    ("distances", "message"),
    [
        ([], "empty"),
        ([1, 2], "which 2 is not"),
        ([1, -2, 3], "row 0 to row 2 is -2"),
        ([[0, 1], [np.nan, 0]], "row 1 to row 0 is NaN"),
        ([[0, "1"], [1, 0]], "row 0 to row 1 is '1'"),
        ([[0, 1, 2], [1, 0, 3]], "not 2 by 3"),
        ([[0, 1], [2, 0]], "not symmetric"),
        ([[0, 1], [np.inf, 0]], "not symmetric"),
        ([[1, 0.5], [0.5, 1]], "not similarities"),
    ],
)
def test_bad_distances_are_refused_alike(distances, message):
    assert message in assert_same_bits(
        lambda twin: twin.pairwise_distances(distances, metric="precomputed"), EXACT_ROUTES, may_refuse=True
    )


@pytest.mark.parametrize("value", [-1e-4, np.nan, np.inf, -np.inf, 1e130, 0.5])
@pytest.mark.parametrize("place", [(0, 36), (36, 35), (33, 2), (17, 17), (36, 36), ([3, 20], [20, 3])])
def test_one_odd_distance_is_found_wherever_it_is(value, place):
    distances = 1 - np.eye(37)
    distances[place] = value
    found = assert_same_bits(
        lambda twin: twin.pairwise_distances(distances, metric="precomputed"), EXACT_ROUTES, may_refuse=True
    )
    assert isinstance(found, str) != (isinstance(place[0], list) and value in (0.5, np.inf))


def test_a_matrix_larger_than_memory_is_refused_with_its_size(twin, monkeypatch):
    monkeypatch.setattr("twinclust.contract.metrics.memory_size", lambda: 1e9)
    with pytest.raises(MemoryError, match=r"20,000 rows would take (3\.2|12\.8) GB"):
        twin.pairwise_distances(np.zeros((20_000, 1)))


@pytest.mark.parametrize("d", [255, 256, 411])
@pytest.mark.parametrize("metric", ON_ROWS)
def test_wide_rows_are_added_up_in_runs_and_in_order(d, metric):
    points = rows_for(metric, awkward.groups(np.random.default_rng(d), 139, d))
    for options in ({"condensed": True}, {"others": points[:37]}):
        assert_routes_agree(
            lambda twin, options=options: twin.pairwise_distances(points, metric=metric, **options),
            EXACT_ROUTES,
        )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("largest", [0, 0.8])
def test_a_distance_that_rounding_put_below_zero_is_zero(dtype, largest):
    distances = np.full((40, 40), largest, dtype)
    np.fill_diagonal(distances, 0)
    distances[3, 30] = distances[30, 3] = -2.2e-16

    def call(twin):
        square, condensed = (
            twin.pairwise_distances(form, metric="precomputed") for form in (distances, squareform(distances))
        )
        nearest = twin.nearest_neighbors(None, 1, distances[3:4, 4:], "precomputed").distances
        return square[3][30], condensed[30][3], nearest[0][0]

    assert assert_same_bits(call, EXACT_ROUTES) == [0, 0, 0]
    assert distances[3, 30] < 0


def test_every_metric_has_a_formula_and_each_route_gives_its_own_distance():
    assert list(FORMULAS) == ON_ROWS
    for metric, expected in {"euclidean": 5, "manhattan": 7}.items():
        found = assert_same_bits(lambda twin, m=metric: twin.pairwise_distances([[0, 0]], [[3, 4]], m))
        assert found == [[expected]]


def test_a_metric_that_the_kernels_lack_is_an_error_and_not_some_other_distance(twin, monkeypatch):
    monkeypatch.setitem(metrics.METRICS, "canberra", metrics.Metric("canberra", "ratios"))
    with pytest.raises(KeyError):
        twin.pairwise_distances([[0, 0], [3, 4]], metric="canberra")


def test_the_tally_names_the_route():
    def call(twin):
        return twin.pairwise_distances(np.eye(40))

    assert (routes_taken(call), routes_taken(call, simd=False)) == (["SIMD blocks"], ["plain loop"])


@pytest.mark.parametrize(("truth", "found"), [(0.0, -0.0), (1.0, 1 + 2**-52)])
def test_the_twin_check_sees_the_last_bit_and_the_sign_of_zero(truth, found):
    with pytest.raises(AssertionError):
        assert_same_bits(lambda twin: [found if twin.__name__.endswith("fast") else truth])


def test_the_twin_check_does_not_take_two_refusals_for_a_result():
    with pytest.raises(AssertionError, match="empty"):
        assert_same_bits(lambda twin: twin.pairwise_distances([]))


@pytest.mark.parametrize("p", [0.1, 0.5, 1.5, 3, 100])
@pytest.mark.parametrize("maker", [awkward.groups, awkward.lattice, awkward.near_ties])
def test_any_power_gives_the_same_bits_on_every_route(p, maker):
    points, metric = maker(np.random.default_rng(0), 70, 3), metrics.minkowski(p)
    points /= abs(points).max()
    found = assert_same_bits(lambda twin: twin.pairwise_distances(points, None, metric, True), EXACT_ROUTES)
    assert found == pytest.approx(pdist(points, "minkowski", p=p))
    assert_same_bits(lambda twin: twin.nearest_neighbors(points, 9, None, metric), EXACT_ROUTES)
    assert_same_bits(lambda twin: twin.linkage(points, "single", metric), EXACT_ROUTES)


@pytest.mark.parametrize(("metric", "blank"), [("cosine", 0), ("correlation", 0.1)])
def test_a_row_with_no_direction_is_at_distance_one_even_from_its_copy(metric, blank):
    points = awkward.groups(np.random.default_rng(0), 60, 3)
    points[[3, 4, 50]] = blank
    found = assert_same_bits(lambda twin: twin.pairwise_distances(points, metric=metric))
    assert found[3] == [1] * 3 + [0] + [1] * 56
    for call in (
        lambda twin: twin.nearest_neighbors(points, 40, None, metric),
        lambda twin: twin.nearest_neighbors(points[5:50], 3, points, metric),
        lambda twin: twin.silhouette_samples(points, np.arange(60) // 30, metric),
        lambda twin: twin.linkage(points, "single", metric),
        lambda twin: twin.linkage(points, "average", metric),
    ):
        assert_same_bits(call, EXACT_ROUTES)


def test_haversine_crosses_the_date_line_and_reaches_the_antipodes():
    places = np.radians(np.tile([[0, 179.5], [0, -179.5], [0, -0.5], [90, 7], [-90, 0]], (20, 1)))
    found = assert_same_bits(lambda twin: twin.pairwise_distances(places, metric="haversine"))
    assert np.degrees(found[0][:5]) == pytest.approx([0, 1, 180, 90, 90])
    assert_same_bits(lambda twin: twin.nearest_neighbors(places, 90, None, "haversine"))
    assert_same_bits(lambda twin: twin.radius_neighbors(places, np.pi, None, "haversine"))


@pytest.mark.parametrize("metric", [metrics.minkowski(100), "jaccard", "correlation"])
def test_rows_that_differ_may_be_at_distance_zero(metric):
    rng = np.random.default_rng(0)
    points = rng.integers(2, size=(150, 3)) * (1 + 1e-5 * rng.integers(3, size=(150, 1)))
    for method in ("single", "average"):
        assert_same_bits(lambda twin, method=method: twin.linkage(points, method, metric), EXACT_ROUTES)
    assert_same_bits(lambda twin: twin.nearest_neighbors(points, 5, None, metric), EXACT_ROUTES)
