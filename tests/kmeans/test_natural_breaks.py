from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import awkward
from tests.routes import assert_routes_agree, assert_same_bits, routes_taken

ROUTES = [{}, {"simd": False}, {"shortcuts": False, "threads": 2, "grain": 1}]
SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "heavy tail": lambda rng, n: rng.pareto(0.7, n),
    "grid": lambda rng, n: np.arange(n, dtype=float),
    "rounded": lambda rng, n: rng.lognormal(3, 1, n).round(),
    "sentinels": lambda rng, n: np.r_[rng.random(n), 1e15, -1e30],
    "two far groups": lambda rng, n: rng.random(n) + 1e12 * (np.arange(n) % 2),
}


@pytest.mark.parametrize("maker", awkward.MAKERS)
@settings(max_examples=12)
@given(data=st.data())
def test_twins_agree(maker, data):
    points, weights, rng = data.draw(awkward.tables(maker, 50, (1,)))
    k = int(rng.integers(1, min(len(points), 7) + 1))
    assert_same_bits(lambda twin: twin.natural_breaks(points, k, weights), ROUTES, may_refuse=True)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("k", [3, 23])
def test_the_bounds_never_drop_the_best_breaks(shape, k):
    rng = np.random.default_rng(k)
    points = SHAPES[shape](rng, 4001)[:, None]
    for weights in None, rng.lognormal(0, 3, len(points)):
        assert_routes_agree(lambda twin, weights=weights: twin.natural_breaks(points, k, weights), [{}])


def exact_inertia(values, weights, labels):
    total = Fraction(0)
    for cluster in set(labels):
        rows = [(Fraction(x), w) for x, w, at in zip(values, weights, labels, strict=True) if at == cluster]
        mean = sum(w * x for x, w in rows) / sum(w for _, w in rows)
        total += sum(w * (x - mean) ** 2 for x, w in rows)
    return total


@pytest.mark.parametrize("seed", range(8))
def test_no_labelling_at_all_costs_less(seed):
    rng = np.random.default_rng(seed)
    values, weights = rng.normal(size=6).round(seed % 3) + 1e9 * (seed % 2), rng.integers(1, 9, 6).tolist()
    _, labels, _, _ = assert_same_bits(lambda twin: twin.natural_breaks(values[:, None], 3, weights), ROUTES)
    least = min(exact_inertia(values, weights, (0, *rest)) for rest in product(range(3), repeat=5))
    assert exact_inertia(values, weights, labels) == least


def test_a_tie_goes_to_the_lower_break():
    assert assert_same_bits(lambda twin: twin.natural_breaks([[0], [1], [2]], 2), ROUTES)[1] == [0, 1, 1]


def test_each_route_runs_where_the_plan_says():
    def call(twin):
        return twin.natural_breaks(np.arange(500.0)[:, None], 3)

    assert routes_taken(call)[0] == "branch and bound"
    assert routes_taken(call, simd=False)[0] == "plain loop"


def test_two_columns_are_refused():
    found = assert_same_bits(lambda twin: twin.natural_breaks([[0, 1]], 1), ROUTES, may_refuse=True)
    assert "need one column" in found
