"""The ellipses are the components' own."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

from tests.awkward import groups
from twinclust import GaussianMixture, plots
from twinclust.contract.mixture import COVARIANCE_TYPES


@pytest.fixture(autouse=True)
def no_windows():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def outline(patch):
    angles = np.linspace(0, 6, 9)
    return patch.get_patch_transform().transform(np.column_stack([np.cos(angles), np.sin(angles)]))


@pytest.mark.parametrize("covariance_type", COVARIANCE_TYPES)
def test_an_ellipse_lies_at_its_number_of_deviations(covariance_type):
    X = groups(np.random.default_rng(0), 200, 2) @ [[1, 30], [0, 20]]
    model = GaussianMixture(3, covariance_type=covariance_type, random_state=0).fit(X)
    ax = plots.ellipses(X, model, deviations=[2])
    for patch, mean, whitener in zip(
        ax.patches, model.means_, model.mixture_.precisions_cholesky, strict=True
    ):
        steps = (outline(patch) - mean) @ (whitener if whitener.ndim == 2 else np.diag(whitener)).T
        np.testing.assert_allclose(np.linalg.norm(steps, axis=1), 2)


def test_many_columns_cast_the_shadow_of_their_rows():
    X = groups(np.random.default_rng(0), 200, 5)
    ax = plots.ellipses(X, GaussianMixture().fit(X), deviations=[1])
    widths = sorted([ax.patches[0].width, ax.patches[0].height], reverse=True)
    np.testing.assert_allclose(widths, 2 * np.std(ax.collections[0].get_offsets(), axis=0), rtol=1e-4)


def test_one_column_gets_a_bell_over_each_mean():
    X = groups(np.random.default_rng(0), 200, 1)
    model = GaussianMixture(2, tol=1e-3, random_state=0).fit(X)
    peaks = [line.get_xdata()[line.get_ydata().argmax()] for line in plots.ellipses(X, model).lines]
    np.testing.assert_allclose(peaks, model.means_[:, 0])
