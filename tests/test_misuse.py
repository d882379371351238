"""Whatever a twin is handed, in any place, it answers as its partner does or refuses as its partner does."""

import inspect
from fractions import Fraction

import numpy as np
import pytest

from tests.awkward import groups
from twinclust import fast, reference
from twinclust.study.arguments import with_arrays_changed
from twinclust.study.differences import first_difference
from twinclust.study.pairs import all_pairs

PAIRS = {pair.name: pair for pair in all_pairs()}
ROWS = groups(np.random.default_rng(0), 12, 2)
# Forced threads and screens take even twelve rows to the kernels.
SWITCHES = {"screen": "int8", "threads": 2, "grain": 1}

STRANGERS = [
    *(None, -1, 0, 2.5, np.nan, np.inf, True, np.int8(2), Fraction(1, 2), "text", b"ab", 1j, object()),
    *([], [[]], [None], {0: 1}, (None, None), [[1], [2, 3]], [["1", "2"]] * 12, range(12), [10**400] * 12),
    *(np.zeros(shape) for shape in [(), (0,), (0, 2), (12, 0), (12,), (13,), (12, 1), (13, 13), (12, 2, 2)]),
    *(np.full(shape, value) for shape in [(12,), (12, 2)] for value in [-2, 12, 2**40, np.nan, 1j, "a"]),
    np.ma.masked_greater(ROWS, 0),
    np.zeros((12, 2), "datetime64[D]"),
    np.zeros(12, [("a", float), ("b", float)]),
]


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


LAYOUTS = [
    read_only,
    unaligned,
    np.asfortranarray,
    lambda array: array[::-1].copy()[::-1],
    lambda array: array.astype(array.dtype.newbyteorder()),
    lambda array: array.astype(object),
]


def answer(function, arguments):
    try:
        return function(**arguments)
    except (TypeError, ValueError):
        return "refused"


@pytest.mark.parametrize("name", PAIRS)
def test_any_value_of_any_argument_is_treated_alike(name):
    for parameter in inspect.signature(getattr(reference, name)).parameters:
        for stranger in STRANGERS:
            with fast.settings(**SWITCHES):
                answers = [
                    answer(getattr(twin, name), PAIRS[name].arguments(ROWS, 3) | {parameter: stranger})
                    for twin in (reference, fast)
                ]
            assert first_difference(*answers) is None, (parameter, stranger)


@pytest.mark.parametrize("name", PAIRS)
def test_the_layout_of_an_array_changes_nothing(name):
    expected = getattr(reference, name)(**PAIRS[name].arguments(ROWS, 3))
    for layout in LAYOUTS:
        with fast.settings(**SWITCHES):
            found = getattr(fast, name)(**with_arrays_changed(PAIRS[name].arguments(ROWS, 3), layout))
        assert first_difference(expected, found) is None, layout


@pytest.mark.parametrize("step", ["place", "converged", "survey"])
def test_a_fit_goes_on_unharmed_after_any_value_given_to_a_step(step):
    for stranger in STRANGERS:
        answers = []
        for twin in (reference, fast):
            with fast.settings(**SWITCHES):
                fit = twin.RefinableLloyd(ROWS, ROWS[:3])
            method = getattr(fit, step)
            first = answer(method, dict.fromkeys(inspect.signature(method).parameters, stranger))
            fit.update()
            fit.assign()
            answers.append([first, fit.partition()])
        assert first_difference(*answers) is None, stranger
