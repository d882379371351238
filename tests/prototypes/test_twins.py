"""Twin against twin, with `==`, on every route; and both against cases worked by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.awkward import MAKERS, WEIGHTS, groups, tables
from tests.routes import THREADS, assert_routes_agree, assert_same_bits, routes_taken
from twinclust import fast, reference

KERNEL_ROUTES = [*({"target": target, "threads": 1} for target in fast.TARGETS), *THREADS[1:]]
ROUTES = [{}, {"simd": False}, *({**route, "shortcuts": False} for route in KERNEL_ROUTES)]
NAN = float("nan")


def mixed_table(numbers, rng, columns, levels, share_missing, k):
    """Points with gaps, and complete centres, some repeated and some with codes that no row has."""
    codes = rng.choice(np.unique(rng.integers(levels, size=6)), size=(len(numbers), columns))
    chosen = rng.integers(len(numbers), size=k)
    centres = numbers[chosen], codes[chosen] + 256 * (rng.random((k, columns)) < 0.1)
    numbers = np.where(rng.random(numbers.shape) < share_missing, np.nan, numbers)
    return (numbers, np.where(rng.random(codes.shape) < share_missing, -1, codes)), centres


@pytest.mark.parametrize("maker", MAKERS)
@settings(max_examples=8)
@given(
    data=st.data(),
    columns=st.sampled_from([3, 0, 1, 7]),
    levels=st.sampled_from([3, 255, 256, 70_000]),
    share_missing=st.sampled_from([0.2, 0, 0.8]),
    gamma=st.sampled_from([0.3, 0, 1, 1e9]),
    has_numbers=st.booleans(),
)
def test_twins_are_identical(maker, data, columns, levels, share_missing, gamma, has_numbers):
    numbers, weights, rng = data.draw(tables(maker, widths=(1, 2, 5)))
    numbers = numbers if has_numbers or not columns else numbers[:, :0]
    k = rng.integers(1, min(len(numbers), 7) + 1)
    points, centres = mixed_table(numbers, rng, columns, levels, share_missing, k)

    def everything(twin):
        return (
            twin.kprototypes(points, centres, gamma, weights, 5),
            twin.nearest_prototypes(points, centres, gamma),
            twin.prototype_distances(points, centres, gamma),
            twin.densities(points, weights),
        )

    assert_same_bits(everything, ROUTES, may_refuse=True)


@pytest.mark.parametrize("weigh", WEIGHTS)
@pytest.mark.parametrize(
    ("n", "numeric", "columns", "k"), [(5000, 3, 4, 9), (3000, 0, 9, 5), (400, 0, 300, 3), (700, 0, 6, 260)]
)
def test_routes_agree_on_larger_tables(n, numeric, columns, k, weigh):
    rng = np.random.default_rng(n)
    points, centres = mixed_table(groups(rng, n, 3)[:, :numeric], rng, columns, 9, 0.05, k)
    weights = weigh(rng, n)
    assert_routes_agree(lambda twin: twin.kprototypes(points, centres, 0.7, weights, 4), ROUTES)


@pytest.mark.parametrize("dtype", ["i1", "i2", ">i4", "u8", "f4", "f8", "?", "U1", "U3", "S7", "U20", "O"])
@pytest.mark.parametrize("levels", [5, 20_000])
def test_encodings_are_identical(dtype, levels):
    values = np.random.default_rng(0).integers(levels, size=3000).astype(dtype)[::-2]
    assert_same_bits(lambda twin: twin.encode(values, values[5:7].tolist()), ROUTES[:2])


def test_equal_values_share_a_code_and_gaps_have_none(twin):
    assert twin.encode(np.array([0.0, -0.0, NAN, 2])) == ([0, 0, -1, 1], [0, 2])
    assert twin.encode(np.array([None, 7, "7", 7.0, NAN], object), ["7"]) == ([-1, 1, 0, 1, -1], ["7", 7])


def test_a_tie_goes_to_the_lowest_centre_and_the_lowest_code(twin):
    for route in ROUTES:
        with fast.settings(**route):
            assert set(twin.nearest_prototypes((None, [[0, 1]] * 70), (None, [[0, 0], [1, 1]]))) == {0}
            assert set(twin.nearest_prototypes(([[1]] * 70, None), ([[0], [2]], None))) == {0}
            assert twin.kmodes([[2], [1]] * 40, [[2]]) == ([[1]], [0] * 80, 40, 1)


def test_a_vote_is_exact(twin):
    assert twin.kmodes([[0], [1], [1]], [[0]], weights=[1, 1, 1e-90]).centres[0][0] == 1


def test_a_gap_counts_in_neither_distance_nor_centre(twin):
    points = [[0], [NAN], [4], [NAN]], [[-1], [-1], [-1], [3]]
    assert twin.kprototypes(points, ([[9]], [[0]])) == (([[2]], [[3]]), [0] * 4, 8, 1)


def test_an_empty_cluster_takes_the_farthest_row_that_has_weight(twin):
    fit = twin.kprototypes(([[0], [1], [6], [900]], None), ([[0], [-50]], None), weights=[1, 1, 1, 0])
    assert np.ravel(fit.centres.numbers).tolist() == [0.5, 6]


def test_with_no_categories_and_no_gaps_it_is_lloyd(twin):
    rows = groups(np.random.default_rng(0), 80, 3)
    fit = twin.kprototypes((rows, None), (rows[:4], None))
    assert fit._replace(centres=fit.centres.numbers) == reference.lloyd(rows, rows[:4], tol=0)


@pytest.mark.parametrize(
    ("points", "centres"),
    [
        ([[1]], ([[1]], None)),
        ((None, None), (None, [[0]])),
        (([[1], [2]], [[0]]), ([[1]], [[0]])),
        ((None, np.array([[-2]])), (None, [[0]])),
        ((None, np.array([[2**40]])), (None, [[0]])),
        ((None, np.array([[0.5]])), (None, [[0]])),
        ((None, np.zeros(3, int)), (None, [[0]])),
        ((None, np.zeros((0, 1), int)), (None, [[0]])),
        ((None, [[0]]), (None, [[-1]])),
        ((None, [[0]]), (None, [[0, 0]])),
        ((None, [[0]]), ([[0]], None)),
        ((None, [[0]]), (None, [[0], [1]])),
        (([[np.inf]], None), ([[0]], None)),
        (([[0]], None), ([[NAN]], None)),
        (([[0], [1e-200]], None), ([[0]], None)),
    ],
)
def test_bad_tables_are_refused_alike(points, centres):
    assert "ValueError" in assert_same_bits(
        lambda twin: twin.kprototypes(points, centres), ROUTES[:2], may_refuse=True
    )


@pytest.mark.parametrize("options", [{"gamma": -1}, {"gamma": 1e300}, {"weights": [1]}, {"max_iter": -1}])
def test_bad_parameters_are_refused_alike(options):
    table = None, [[0], [1]]
    assert "ValueError" in assert_same_bits(
        lambda twin: twin.kprototypes(table, table, **options), ROUTES[:2], may_refuse=True
    )


def test_read_only_input_is_left_alone(twin):
    codes = np.asfortranarray([[0, 0], [0, 1], [0, 1], [2, 2]])
    codes.flags.writeable = False
    assert twin.kmodes(codes, codes[::3]) == ([[0, 1], [2, 2]], [0, 0, 0, 1], 1, 1)


@pytest.mark.parametrize("top", [253, 254, 255, 65_533, 65_534, 65_535])
def test_codes_at_the_edge_of_a_width_stay_apart(top):
    points, centres = (None, [[top], [0], [-1]] * 30), (None, [[top + 1], [top + 2], [top], [top + 257]])
    assert_same_bits(lambda twin: twin.prototype_distances(points, centres), ROUTES)
    assert_same_bits(lambda twin: twin.kprototypes(points, centres), ROUTES)


def test_each_route_runs_where_the_plan_says():
    def call(twin):
        codes = twin.encode(np.arange(3000) % 7).codes[:, None]
        return twin.kmodes(codes, codes[:3])

    assert routes_taken(call) == ["cached codes", "SIMD tiles"]
    assert routes_taken(call, simd=False) == ["plain loop"]
