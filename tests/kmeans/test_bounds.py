"""Inputs built so that one term of a bound, and no other, stands between the fast twin and a wrong bit."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from tests.routes import ROUTES, assert_routes_agree, assert_same_bits
from twinclust.contract.refinement import MODULUS, STRIDE

ONE_THREAD = [route for route in ROUTES if route.get("threads", 1) == 1]


def padded(rows):
    """These rows, after a row of ones and before many of zeros: the screens neither move nor magnify them."""
    return np.vstack([np.ones_like(rows[:1]), rows, np.zeros_like(rows).repeat(12, axis=0)])


def test_roundings_that_all_lean_one_way():
    # Adding one number over and over loses the same bits each time. Both centres are all but equally long.
    d = 4096
    for value, nudge in product(np.random.default_rng(0).uniform(1, 2, size=12), [1 - 1e-9, 1 + 1e-9]):
        centres = np.array([np.full(d, value), np.eye(1, d)[0] * value * 64 * nudge])
        labels = assert_routes_agree(lambda twin, c=centres: twin.nearest_centres(np.zeros((2, d)), c))
        assert labels == [int(nudge < 1)] * 2


@pytest.mark.parametrize("size", [1e-21, 1e-22, 1e-23])
def test_squares_that_underflow_in_float32(size):
    rows = np.random.default_rng(0).normal(size=(200, 3)) * size
    assert_routes_agree(lambda twin: twin.nearest_centres(padded(rows), rows[:9]), ONE_THREAD)


def test_a_screen_labels_no_row_that_is_out_of_range():
    points = np.random.default_rng(0).choice([-1e99, 1e99], size=(100, 1))
    points[50] = 2e100
    found = assert_same_bits(lambda twin: twin.nearest_centres(points, [[-1e99], [1e99]]), may_refuse=True)
    assert "rescale" in found


def labels_along(twin, points, path):
    fit, seen = twin.Lloyd(points, path[0]), []
    for centres in path[1:]:
        fit.place(centres)
        seen.append(fit.labels.tobytes())
    return seen


@pytest.mark.parametrize(("unit", "step"), [(1, 1e-8), (1, 1e-3), (1e-43, 1e-3)])
def test_a_centre_that_creeps_up_on_rows(unit, step):
    # Float32 cannot see the smallest steps.
    points = padded((0.5 - np.linspace(0, 30 * step, 100))[:, None] * unit)
    path = [np.array([[-0.2], [-0.1], [0], [1 - taken * step]]) * unit for taken in range(60)]
    seen = assert_routes_agree(lambda twin: labels_along(twin, points, path), ONE_THREAD)
    assert len(set(seen)) > 50


def test_a_centre_that_int8_ruled_out_can_still_come_nearest():
    # Three centres all but tie. Each edges closer in turn, after a leap that has every row screened anew.
    rng = np.random.default_rng(5)
    start, rows = 2 + np.eye(3) + rng.normal(size=(3, 3)) * 0.05, 2 + rng.normal(size=(500, 3)) * 0.1
    path = [start]
    for axis, step in product(np.eye(3), np.arange(1, 13) / 50):
        path += [start - np.diag(axis) * step, start + 9, start]
    routes = [route for route in ONE_THREAD if route.get("screen") == "int8"]
    assert_routes_agree(lambda twin: labels_along(twin, padded(rows), path), routes)


def test_a_row_that_refilled_a_cluster_can_go_back():
    def labels(twin):
        fit = twin.Lloyd([[0], [1], [2]], [[0], [50]])
        fit.update()
        fit.place([[0], [50]])
        return fit.labels

    assert assert_same_bits(labels) == [0, 0, 0]


def test_means_near_underflow():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(7, 200)) * 10.0 ** rng.uniform(-309, -305, size=200)
    points[0, 0] = 1
    assert_same_bits(lambda twin: twin.lloyd(points, points[:1]), ONE_THREAD)


def test_draws_that_rough_running_sums_would_misplace():
    points, weights = np.arange(100.0)[:, None], np.full(100, 0.1)
    rngs = [SimpleNamespace(random=lambda row=row: row / 100) for row in range(0, 100, 9)]
    assert_same_bits(lambda twin: [twin.kmeans_plusplus(points, 1, rng, weights) for rng in rngs], ONE_THREAD)


def test_a_draw_tied_among_many_threads_goes_to_the_lowest_row():
    # Rows from the middle on are 1 from the centre, and weigh what their random numbers take away.
    n = 200_000
    points, weights = np.zeros((n, 1)), 1.0 + np.arange(n) * STRIDE % MODULUS
    points[n // 2], points[n // 2 + 1 :] = 1, -1

    def drawn(twin):
        fit = twin.RefinableLloyd(points, [[0]], weights)
        return [fit.survey(0).drawn for _ in range(10)]

    assert assert_routes_agree(drawn, [{"threads": 7, "grain": 64}]) == [[[1]]] * 10
