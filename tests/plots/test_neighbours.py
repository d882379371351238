import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb

from twinclust import DBSCAN, KNeighborsClassifier, plots
from twinclust.plots.style import colour


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_curve_is_sorted_and_marks_its_knee_and_eps():
    ax = plots.k_distance_curve([[0], [1], [3], [1000], [4]], min_samples=2, eps=2)
    assert ax.lines[0].get_ydata().tolist() == [1, 1, 1, 1, 996]
    assert legend_of(ax) == ["chord", "knee, 1", "eps 2: 80% core"]
    assert ax.get_ylim()[1] < 10  # the outlier does not flatten the rest


def test_a_curve_of_copies_can_be_drawn():
    assert plots.k_distance_curve(np.ones((9, 2))).get_ylim() == (0, 1)


@pytest.mark.parametrize("columns", [1, 2, 4])
def test_only_core_rows_are_filled(columns):
    rows = np.outer([0, 1, 2, 9], np.eye(columns)[0])
    ax = plots.core_rows(rows, DBSCAN(1, min_samples=3).fit(rows))
    assert legend_of(ax) == ["core (1)", "border (2)", "noise (1)"]
    assert (ax.collections[0].get_facecolor() == 1).all(axis=1).sum() == 3


def test_regions_take_the_colours_of_their_rows():
    rows, labels = pd.DataFrame({"x": [0, 1], "y": [0, 1]}), ["low", "high"]
    ax = plots.regions(KNeighborsClassifier(1).fit(rows, labels), rows, labels)
    image = ax.images[0].get_array()
    assert (tuple(image[0, 0, :3]), tuple(image[-1, -1, :3])) == (to_rgb(colour(1)), to_rgb(colour(0)))
    assert ax.get_xlabel() == "x"


def test_regions_need_two_columns():
    with pytest.raises(ValueError, match="2 columns"):
        plots.regions(DBSCAN().fit(np.eye(3)), np.eye(3))
