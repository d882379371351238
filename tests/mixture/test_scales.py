"""Clusters of very different widths, and columns in very different units."""

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score

from twinclust import GaussianMixture, fast, reference

TRUTH = np.array([[0], [6], [1e5]])


def narrow_and_wide(narrow=300, wide=2000, wide_at=1e5):
    rng = np.random.default_rng(0)
    parts = rng.normal(0, 0.5, narrow), rng.normal(6, 0.5, narrow), rng.normal(wide_at, 1e4, wide)
    return np.concatenate(parts)[:, None]


@pytest.mark.parametrize("covariance_type", ["full", "diag", "spherical"])
@pytest.mark.parametrize(
    "X",
    [narrow_and_wide(), narrow_and_wide(60, 100_000), narrow_and_wide().round()],
    ids=["common", "rare", "whole numbers"],
)
def test_a_wide_cluster_does_not_blur_narrow_ones(X, covariance_type):
    labels = []
    for unit in 1, 1e-9, 1e9:
        model = GaussianMixture(3, covariance_type=covariance_type, means_init=TRUTH * unit, warm_start=True)
        for _ in range(2):
            model.fit(X * unit)
            assert model.means_[:2, 0] / unit == pytest.approx([0, 6], abs=0.15)
            assert np.sqrt(model.covariances_.ravel()[:2]) / unit == pytest.approx(0.5, abs=0.12)
        labels.append(model.predict(X * unit).tolist())
    assert labels[0] == labels[1] == labels[2]


def test_narrow_clusters_inside_a_wide_one_keep_their_width():
    start = {"weights_init": [0.1, 0.1, 0.8], "precisions_init": [[[4]], [[4]], [[1e-8]]]}
    model = GaussianMixture(3, means_init=[[0], [6], [3]], **start).fit(narrow_and_wide(wide_at=0))
    assert model.means_[:2, 0] == pytest.approx([0, 6], abs=0.1)
    assert np.sqrt(model.covariances_[:2].ravel()) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("narrow", [5, 50])
@pytest.mark.parametrize("covariance_type", ["full", "diag"])
def test_the_twins_lower_their_floors_alike(narrow, covariance_type):
    X, centres = narrow_and_wide(narrow, 200), np.hstack([TRUTH, 3 * TRUTH])
    X = np.hstack([X, 3 * X + np.sin(X)])
    assert fast.em(X, centres, None, covariance_type, 2) == reference.em(X, centres, None, covariance_type, 2)


def stripes(n=600, more=()):
    groups = np.arange(n) % 3
    X = np.random.default_rng(0).normal(size=(n, 2 + len(more))) * [20, 0.25, *more]
    X[:, 1] += 3 * groups
    return X, groups


@pytest.mark.parametrize("covariance_type", ["full", "tied", "diag"])
@pytest.mark.parametrize("case", [stripes(), stripes(6144), stripes(more=[5, 100, 0, 1e-3])])
def test_the_start_finds_clusters_in_a_column_of_small_numbers(case, covariance_type):
    X, groups = case
    for seed, unit in enumerate([1, 1e-6, 1e6]):
        model = GaussianMixture(3, covariance_type=covariance_type, random_state=seed)
        labels = model.fit_predict(X * np.where(np.arange(X.shape[1]), 1, unit))
        assert adjusted_rand_score(groups, labels) == 1


def test_the_stripes_reach_the_bic_of_a_start_at_the_truth(backend):
    X, _ = stripes()
    best = GaussianMixture(3, means_init=[[0, 0], [0, 3], [0, 6]]).fit(X).bic(X)
    assert GaussianMixture(3, random_state=0, backend=backend).fit(X).bic(X) == pytest.approx(best)
    assert best < 6800


def test_wine_needs_no_scaling():
    X, cultivars = load_wine(return_X_y=True)
    assert adjusted_rand_score(cultivars, GaussianMixture(3, random_state=0).fit_predict(X)) > 0.8
