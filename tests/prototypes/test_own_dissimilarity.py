"""`cat_dissim`, `num_dissim` and the fitted `gamma`, as users of the kmodes package know them."""

import numpy as np
import pytest
from sklearn.base import clone

from tests.prototypes.test_estimators import PEOPLE, survey
from twinclust import KModes, KPrototypes

CODES = np.random.default_rng(0).integers(3, size=(40, 5))


def mismatches(centres, row, **_):
    return (centres != row).sum(axis=1)


def squares(centres, row):
    return ((centres - row) ** 2).sum(axis=1)


@pytest.mark.parametrize("functions", [{"cat_dissim": mismatches}, {"num_dissim": squares}])
def test_the_usual_formulas_as_functions_give_the_usual_fit(functions, backend):
    table = survey().dropna()
    options = {"n_clusters": 3, "init": table[:3], "backend": backend}
    usual, own = KPrototypes(**options).fit(table), KPrototypes(**options, **functions).fit(table)
    assert own.cluster_centers_.equals(usual.cluster_centers_)
    assert np.array_equal(own.labels_, usual.labels_)
    assert own.transform(table) == pytest.approx(usual.transform(table))
    assert -own.score(table) == pytest.approx(usual.cost_)


def test_the_function_decides_and_sees_the_same_codes_in_predict():
    rows = np.array([[10, 0, 0], [10, 0, 0], [20, 1, 1], [30, 1, 1], [40, 0, 0], [40, 0, 0], [40, 1, 1]])
    model = KModes(2, init=rows[[0, 4]], cat_dissim=lambda a, b, **_: abs(a[:, 0] - b[0])).fit(rows)
    assert model.labels_.tolist() == model.predict(rows).tolist() == [0, 0, 0, 1, 1, 1, 1]
    assert model.transform(rows[3:4]).tolist() == [[2, 1]]


def test_the_packages_own_functions_work():
    dissim = pytest.importorskip("kmodes.util.dissim")
    usual = KModes(3).fit(CODES)
    assert np.array_equal(KModes(3, cat_dissim=dissim.matching_dissim).fit_predict(CODES), usual.labels_)
    for function in (dissim.ng_dissim, dissim.jaccard_dissim_label):
        assert set(KModes(3, cat_dissim=function).fit_predict(CODES)) == {0, 1, 2}


@pytest.mark.parametrize("function", ["hamming", lambda a, b, **_: 1, lambda a, b, **_: a[:, 0] * np.nan])
def test_a_bad_function_is_named(function):
    with pytest.raises(ValueError, match="cat_dissim must"):
        KModes(2, cat_dissim=function).fit(CODES)


def test_gamma_reads_as_fitted_but_is_chosen_anew():
    model = KPrototypes(2).fit(PEOPLE)
    assert model.gamma == model.gamma_ > 0
    assert clone(model).gamma is None
    assert model.fit(survey()).gamma == KPrototypes(2).fit(survey()).gamma_
