"""What holds for every pair in the list."""

from inspect import isclass, signature

import numpy as np
import pytest

from tests.awkward import MAKERS
from tests.routes import assert_same_bits
from twinclust import fast, reference
from twinclust.study import all_pairs, find_pair
from twinclust.study.awkward import groups
from twinclust.study.pair import TECHNIQUES

each_pair = pytest.mark.parametrize("pair", all_pairs(), ids=lambda pair: pair.name)

# Each feature's own tests take every route. These are the ladder's.
ROUTES = [{}, {"simd": False}, {"screen": "off", "pruning": False}, {"screen": "float32", "grain": 1}]


def parameters(function):
    return [(each.name, each.kind, each.default) for each in signature(function).parameters.values()]


def test_every_public_function_is_in_the_list_once():
    # A class steps through a listed function, and `prepare...` only checks input.
    functions = [name for name in reference.__all__ if not isclass(getattr(reference, name))]
    algorithms = [name for name in functions if not name.startswith("prepare")]
    assert sorted(pair.name for pair in all_pairs()) == sorted(algorithms)


def test_both_backends_export_the_same_names():
    assert set(fast.__all__) - {"TARGETS", "Tally", "settings"} == set(reference.__all__)


@pytest.mark.parametrize("name", [name for name in reference.__all__ if name.islower()])
def test_twins_have_the_same_parameters_and_defaults(name):
    assert parameters(getattr(fast, name)) == parameters(getattr(reference, name))


@each_pair
def test_an_entry_is_complete(pair):
    assert pair.summary
    assert {"n"} <= set(pair.exponents) <= {"n", "d", "k"}
    assert list(pair.techniques) == [name for name in TECHNIQUES if name in pair.techniques]
    assert pair.small.k <= pair.small.n <= pair.large.n


@each_pair
def test_twins_are_identical_on_an_ordinary_table(pair):
    rows = groups(np.random.default_rng(0), 60, 4)
    outcome = assert_same_bits(lambda twin: getattr(twin, pair.name)(**pair.arguments(rows, 3)), ROUTES)
    assert not isinstance(outcome, str), "the entry's arguments were refused"
    arguments = pair.arguments(rows, 3)
    result = pair.twin("fast")(**arguments)
    assert pair.iterations is None or pair.iterations(result) >= 1
    assert pair.clusters is None or len(pair.clusters(arguments, result)[0]) == len(rows)


@each_pair
@pytest.mark.parametrize(("n", "d", "k"), [(3, 1, 2), (24, 3, 4)])
def test_twins_are_identical_on_awkward_tables(pair, n, d, k):
    for maker in MAKERS:
        rows = maker(np.random.default_rng(n), n, d)
        assert_same_bits(lambda twin, rows=rows: getattr(twin, pair.name)(**pair.arguments(rows, k)), ROUTES)


def test_a_feature_stands_for_its_main_pair():
    assert find_pair("kmeans") is find_pair("lloyd")


def test_an_unknown_name_gets_a_suggestion_or_the_list():
    with pytest.raises(ValueError, match="did you mean lloyd"):
        find_pair("loyd")
    with pytest.raises(ValueError, match=r"the main ones are .*dbscan"):
        find_pair("?")
