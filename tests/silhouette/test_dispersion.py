"""Calinski and Harabasz's score, and Davies and Bouldin's."""

from math import inf

import numpy as np
import pytest
from sklearn import metrics

import twinclust
from tests import awkward
from tests.routes import assert_same_bits

RNG = np.random.default_rng(0)
X, LABELS = awkward.groups(RNG, 80, 3), RNG.integers(5, size=80)
each_score = pytest.mark.parametrize("name", ["calinski_harabasz_score", "davies_bouldin_score"])


@each_score
def test_the_score_is_scikit_learns(name, backend):
    for labels in [LABELS, LABELS - 1, np.array(list("abcde"))[LABELS]]:
        expected = getattr(metrics, name)(X, labels)
        assert getattr(twinclust, name)(X, labels, backend=backend) == pytest.approx(expected)


@each_score
def test_noise_is_left_out(name, backend):
    score, kept = getattr(twinclust, name), LABELS != 2
    assert score(X, LABELS, noise_label=2, backend=backend) == score(X[kept], LABELS[kept])


@each_score
def test_neither_origin_nor_unit_matters(name):
    score, whole = getattr(twinclust, name), X.round()
    assert score(whole + 1e9, LABELS) == pytest.approx(score(whole * 1e-12, LABELS), rel=1e-5)


def test_perfect_clusters_score_best_and_coinciding_ones_worst(twin):
    rows = [[0.1], [0.1], [0.7], [0.7]]
    assert (twin.calinski_harabasz(rows, [0, 0, 1, 1]), twin.davies_bouldin(rows, [0, 0, 1, 1])) == (inf, 0)
    assert (twin.calinski_harabasz(rows, [0, 1, 0, 1]), twin.davies_bouldin(rows, [0, 1, 0, 1])) == (0, inf)


@pytest.mark.parametrize("name", ["calinski_harabasz", "davies_bouldin"])
@pytest.mark.parametrize("maker", awkward.MAKERS)
def test_twins_agree(name, maker):
    rows = maker(np.random.default_rng(1), 80, 5)
    assert_same_bits(lambda twin: getattr(twin, name)(rows, np.where(LABELS, 3 * LABELS, -1)))


@each_score
@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [(X, [0] * 80, "at least 2"), (X, range(80), "more rows"), ([[0], [1], [np.nan]], [0, 0, 1], "NaN")],
)
def test_bad_input_is_refused(name, rows, labels, message, backend):
    with pytest.raises(ValueError, match=message):
        getattr(twinclust, name)(rows, labels, backend=backend)
