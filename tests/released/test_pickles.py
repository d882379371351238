"""Estimators that version 0.1.0 fitted and pickled work as they did then."""

import pickle
from pathlib import Path
from zipfile import ZipFile

import pytest
from sklearn import clone

import twinclust
from tests.released.freeze import TABLES, TARGETS, answers
from twinclust.models.base import Estimator

with ZipFile(Path(__file__).with_name("0.1.0.zip")) as archive:
    CASES = pickle.loads(archive.read("estimators.pickle"))


def assert_same(found, expected):
    for method, values in expected.items():  # another machine's `exp` may differ in the last bits
        assert found[method] == values or found[method] == pytest.approx(values, rel=1e-9), method


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case[0].partition('(')[0]} on {case[1]}")
def test_a_released_pickle_answers_prints_clones_and_refits_as_before(case):
    text, table, targets, stored, expected, refitted = case
    model, data = pickle.loads(stored), (TABLES[table], TARGETS[targets])
    assert_same(answers(model, *data), expected)
    assert_same(answers(pickle.loads(pickle.dumps(model)), *data), expected)
    assert repr(model).split() == repr(clone(model)).split() == text.split()
    if isinstance(model, twinclust.KPrototypes):  # its default has changed; this is the upgrade step
        model.set_params(gamma=model.gamma_)
    if isinstance(model, twinclust.KMeansOutlierDetector) and model.n_clusters == "auto":  # likewise
        model.set_params(n_clusters=min(8, len(data[0]) // 12))
    assert_same(answers(clone(model).fit(*data), *data), expected)
    assert_same(answers(model.fit(*data), *data), refitted)


def test_a_parameter_that_is_newer_than_the_pickle_takes_its_default():
    model = twinclust.KMeans(3, tol=0.5)
    del model.max_iter
    assert pickle.loads(pickle.dumps(model)).get_params() == twinclust.KMeans(3, tol=0.5).get_params()


@pytest.mark.parametrize("name", sorted(twinclust.__all__))
def test_every_estimator_has_the_base_that_does_so(name):
    thing = getattr(twinclust, name)
    assert not hasattr(thing, "get_params") or issubclass(thing, Estimator)
