from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.awkward import MAKERS
from tests.routes import assert_same_bits

ROUTES = [{}, {"simd": False}]


def test_a_bin_holds_its_lower_edge_only(twin):
    assert list(twin.count_along([[-0.5], [0], [1], [1.5], [2]], [0], [1], 2)) == [1, 2]


def test_a_draw_on_an_edge_goes_up_and_one_past_the_total_goes_last(twin):
    assert list(twin.draw_labels([[0, 0.5, 0.25]] * 3, [[0], [0.5], [0.9]])) == [1, 2, 2]


def test_densities_too_small_to_hold_are_pooled(twin):
    assert twin.pooled_log_likelihood([[-5000, -5000 + log(3)]]) == pytest.approx(-5000 + log(2))


@given(st.sampled_from(list(MAKERS)), st.integers(1, 40), st.integers(1, 9), st.integers(0, 99))
def test_the_twins_give_the_same_bits(maker, n, d, seed):
    rng = np.random.default_rng(seed)
    rows, draws, direction = maker(rng, n, d), rng.random((n, 1)), rng.normal(size=d)
    assert_same_bits(lambda twin: twin.count_along(rows, rows[0], direction, 5), ROUTES)
    assert_same_bits(lambda twin: twin.draw_labels(np.asfortranarray(rows), draws), ROUTES)
    assert_same_bits(lambda twin: twin.pooled_log_likelihood(rows), ROUTES)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("count_along", ([[1, 2]], [0], [1], 3)),
        ("count_along", ([[1]], [0], [1, 2], 3)),
        ("count_along", ([[1]], [0], [np.nan], 3)),
        ("count_along", ([[1]], [0], [1], 0)),
        ("count_along", ([[1]], [0], [1], 10**12)),
        ("draw_labels", ([[1], [1]], [[0.5]])),
        ("draw_labels", ([[1]], [[0.5, 0.5]])),
        ("pooled_log_likelihood", ([[np.inf]],)),
    ],
)
def test_bad_input_is_refused_alike(name, arguments):
    refusal = assert_same_bits(lambda twin: getattr(twin, name)(*arguments), ROUTES, may_refuse=True)
    assert refusal.startswith("ValueError")
