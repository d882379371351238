"""Twin against twin, with `==`, on every route."""

from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.datasets import load_digits, load_iris

from tests.awkward import MAKERS, WEIGHTS, as_float32, groups, tables
from tests.routes import ROUTES, assert_routes_agree, assert_same_bits
from twinclust import fast, reference
from twinclust.contract import kmeans

METRICS = st.sampled_from(kmeans.METRICS)
each_maker = pytest.mark.parametrize("maker", MAKERS)


def assert_same_or_refused(call):
    """For generated tables, which may have no spread, or a row with no direction."""
    return assert_same_bits(call, may_refuse=True)


def some_rows(points, rng, most=20):
    """With repeats, so that some clusters start empty."""
    return points[rng.integers(len(points), size=rng.integers(1, min(most, len(points)) + 1))]


@each_maker
@settings(max_examples=15)
@given(data=st.data(), metric=METRICS, tol=st.sampled_from([0, 1e-4, 0.3]))
def test_lloyd_is_identical(maker, data, metric, tol):
    points, weights, rng = data.draw(tables(maker))
    centres = some_rows(points, rng)
    assert_same_or_refused(lambda twin: twin.lloyd(points, centres, weights, metric, 8, tol))


@each_maker
@settings(max_examples=15)
@given(data=st.data(), metric=METRICS, trials=st.sampled_from([None, None, 1, 11]))
def test_seeding_is_identical(maker, data, metric, trials):
    points, weights, rng = data.draw(tables(maker))
    k = len(some_rows(points, rng, most=10))
    assert_same_or_refused(lambda twin: twin.kmeans_plusplus(points, k, Random(k), weights, metric, trials))


@each_maker
@settings(max_examples=15)
@given(data=st.data(), metric=METRICS, other_maker=st.sampled_from(MAKERS))
def test_new_rows_get_identical_labels_and_distances(maker, data, metric, other_maker):
    points, weights, rng = data.draw(tables(maker))
    centres = np.vstack([some_rows(points, rng, most=40), other_maker(rng, 2, points.shape[1])])
    assert_same_or_refused(lambda twin: twin.nearest_centres(points, centres, metric))
    assert_same_or_refused(lambda twin: twin.centre_distances(points, centres, metric))
    assert_same_or_refused(lambda twin: twin.inertia(points, centres, weights, metric))


@given(arrays(float, st.tuples(st.integers(3, 12), st.integers(1, 3)), elements=st.floats(-1e100, 1e100)))
def test_any_floats_give_the_same_result_or_the_same_error(points):
    assert_same_or_refused(lambda twin: twin.lloyd(points, points[:3], max_iter=5))
    assert_same_or_refused(lambda twin: twin.kmeans_plusplus(points, 3, Random(0)))


@each_maker
@pytest.mark.parametrize(("n", "d", "k"), [(5000, 2, 9), (9000, 3, 24), (1500, 20, 3), (500, 70, 40)])
def test_routes_agree_on_sizes_that_reach_bounds_shards_and_stored_codes(maker, n, d, k):
    rng = np.random.default_rng([n, MAKERS.index(maker)])
    points, weights = maker(rng, n, d), WEIGHTS[rng.integers(len(WEIGHTS))](rng, n)
    points = as_float32(points) if rng.random() < 0.3 else points

    def fit(twin):
        chosen = twin.kmeans_plusplus(points, k, Random(0), weights)
        return chosen, twin.lloyd(points, points[chosen], weights, max_iter=12)

    assert_routes_agree(fit, [route for route in ROUTES if route.get("threads") != 2])


@pytest.mark.parametrize("load", [load_digits, load_iris])
@pytest.mark.parametrize("metric", kmeans.METRICS)
def test_real_data_is_identical(load, metric):
    points = load().data[:400]

    def fit(twin):
        chosen = twin.kmeans_plusplus(points, 10, Random(1), metric=metric)
        return chosen, twin.lloyd(points, points[chosen], metric=metric)

    assert_same_bits(fit)


@pytest.mark.parametrize("d", [1, 2, 7, 40])
@pytest.mark.parametrize("offset", [0, 30, 1e4])
def test_rows_on_the_border_between_two_centres(d, offset):
    rng = np.random.default_rng(d)
    centres = rng.normal(size=(2, d)) + offset
    across, along = centres[1] - centres[0], rng.normal(size=(600, d))
    along -= np.outer(along @ across / (across @ across), across)
    nudges = rng.choice([-1, 1], size=(600, 1)) * 10.0 ** rng.uniform(-17, -1, size=(600, 1))
    border = centres.mean(axis=0) + along + nudges * across
    points = np.vstack([border, rng.normal(size=(900, d))])  # most rows, and so the origin, are elsewhere
    labels = assert_same_bits(lambda twin: twin.nearest_centres(points, centres))
    assert set(labels[:600]) == {0, 1}


def test_a_tie_made_by_rounding_goes_to_the_lower_centre():
    assert assert_same_bits(lambda twin: twin.nearest_centres([[1e9, 0]], [[0, -1], [0, 0]])) == [0]


@pytest.mark.parametrize("draw", [0.0, 0.25, 0.5, 1 - 2**-53])
def test_draws_that_land_on_a_boundary(draw):
    class Always:
        def random(self):
            return draw

    points = np.arange(1024.0).reshape(-1, 1) % 4
    assert_same_bits(lambda twin: twin.kmeans_plusplus(points, 3, Always()))


@pytest.mark.parametrize("third", [2.0**-53, 2.0**-53 + 2.0**-105, 3 * 2.0**-53])
@pytest.mark.parametrize("last", [0.0, 5e-324, -1e-200])
@pytest.mark.parametrize("weights", [None, [0.1] * 4, [3, 3, 3, 3]])
def test_means_on_a_rounding_boundary(third, last, weights):
    points = [[0.5], [0.5], [third], [last]]
    assert_same_bits(lambda twin: twin.lloyd(points, [[0]], weights))


def test_each_step_is_identical():
    points = groups(np.random.default_rng(0), 200, 3)

    def steps(twin):
        fit, seen = twin.Lloyd(points, points[[0, 0, 1, 2, 3]]), []
        for step in [fit.update, fit.assign, fit.assign, fit.update, fit.update, fit.assign]:
            step()
            seen.append((fit.partition(), fit.changed, fit.shift, fit.converged(0.01)))
        return seen

    assert_same_bits(steps)


@pytest.mark.parametrize(
    ("changes", "fitting", "predicting", "seeding"),
    [
        ({"simd": False}, ["plain loop"], ["plain loop"], ["plain loop"]),
        ({"screen": "off", "pruning": False}, ["SIMD loop"], ["SIMD loop"], ["SIMD loop"]),
        (
            {},
            ["Hamerly bounds", "float32 screen", "SIMD loop"],
            ["float32 screen", "SIMD loop"],
            ["float32 screen", "SIMD loop"],
        ),
        (
            {"screen": "int8"},
            ["Hamerly bounds", "int8 screen", "float32 screen", "SIMD loop"],
            ["int8 screen", "float32 screen", "SIMD loop"],
            ["int8 screen", "SIMD loop"],
        ),
    ],
)
def test_each_route_is_taken_and_named(changes, fitting, predicting, seeding):
    points = groups(np.random.default_rng(0), 1000, 4)

    def routes(function, *arguments):
        with fast.settings(tally=(tally := fast.Tally()), **changes):
            function(points, *arguments)
        assert bool(tally.screened) == any("screen" in route for route in tally.routes)
        return tally.routes

    assert routes(fast.lloyd, points[:8]) == fitting
    assert routes(fast.nearest_centres, points[:8]) == predicting
    assert routes(fast.kmeans_plusplus, 8, Random(0)) == seeding
    assert routes(fast.farthest_first, 8) == routes(fast.centre_distances, points[:8]) == seeding[-1:]


def test_stepping_a_fit_gives_what_lloyd_does():
    points = groups(np.random.default_rng(0), 60, 2)
    fit = reference.Lloyd(points, points[[0, 0, 1, 2]])
    while not fit.converged():
        fit.update()
        fit.assign()
    assert fit.partition() == reference.lloyd(points, points[[0, 0, 1, 2]])


def test_the_comparison_catches_one_wrong_bit():
    points = groups(np.random.default_rng(0), 50, 2)
    right, result = reference.lloyd(points, points[:3]), fast.lloyd(points, points[:3])
    assert right == result
    assert right != result._replace(inertia=np.nextafter(result.inertia, 0))
    result.centres[2, 1] = np.nextafter(result.centres[2, 1], 0)
    assert right != result
    with pytest.raises(AssertionError):
        assert_same_bits(lambda twin: result if twin is fast else right)


@pytest.mark.parametrize("d", [3, 64])
def test_screens_and_pruning_do_avoid_distances(d):
    points = groups(np.random.default_rng(0), 20_000, d)
    points[0] = 1e15  # one outlier must not send every row to the recheck
    tally = fast.Tally()
    with fast.settings(tally=tally):
        fast.lloyd(points, points[:20], max_iter=30)
    assert tally.avoided > 0.9
    assert 0 < tally.screened < 0.9 * tally.needed
