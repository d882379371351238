import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

from twinclust import KMeans, plots
from twinclust.plots import scatter, style

X = np.random.default_rng(0).normal(size=(60, 2))


def dots(ax):
    """Each drawn dot's colour, by its position."""
    drawn = ax.collections[0]
    places = map(tuple, drawn.get_offsets().tolist())
    return dict(zip(places, map(to_hex, drawn.get_facecolors()), strict=True))


def listed(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_each_row_has_its_clusters_colour_and_noise_is_grey():
    _, given = plt.subplots()
    ax = plots.clusters([[0, 0], [1, 0], [2, 5], [3, 1]], [2, -1, 0, 2], ax=given)
    assert ax is given
    blue, _, green, *_ = style.PALETTE
    assert dots(ax) == {(0, 0): green, (1, 0): style.NOISE, (2, 5): blue, (3, 1): green}
    assert listed(ax) == ["noise (1)", "0 (1)", "2 (2)"]


def test_an_estimator_supplies_its_labels_and_centres():
    model = KMeans(3, random_state=0).fit(X)
    ax = plots.clusters(X, model)
    assert np.array_equal(ax.collections[1].get_offsets(), model.cluster_centers_)
    assert [dots(ax)[tuple(row)] for row in X] == [style.colour(label) for label in model.labels_]


def test_names_of_columns_and_classes_stay_text(tmp_path):
    ax = plots.clusters(pd.DataFrame(X, columns=["$_$", "age"]), ["$^$", "_b"] * 30)
    assert (ax.get_xlabel(), ax.get_ylabel(), listed(ax)) == ("$_$", "age", ["$^$ (30)", "_b (30)"])
    plots.save(ax, tmp_path / "plot.png")
    assert not plt.get_fignums()


def test_centres_are_projected_with_their_rows():
    wide = np.random.default_rng(0).normal(size=(60, 5))
    wide[9, 1] = np.nan
    ax = plots.clusters(wide, centres=wide[:2])
    assert "component 1" in ax.get_xlabel()
    places = np.array(list(dots(ax)))
    assert len(places) == 60
    assert all(np.isclose(places, centre).all(axis=1).any() for centre in ax.collections[1].get_offsets())


@pytest.mark.parametrize("rows", [[[1.0]], [[1, 2, 3]], [[1, 2, 3]] * 4, X[:, :1], [[0, 1], [np.nan, 2]]])
def test_flat_and_tiny_tables_are_drawn(rows):
    assert dots(plots.clusters(rows))


def test_neighbours_among_many_clusters_differ_in_colour():
    grid = [(x, y) for x in range(10) for y in range(10)]
    colours = dots(plots.clusters(grid, range(100)))
    assert all(colours[x, y] not in (colours.get((x + 1, y)), colours.get((x, y + 1))) for x, y in grid)


def test_a_million_rows_are_thinned_without_losing_an_outlier_or_a_tiny_cluster():
    rows, labels = np.random.default_rng(0).normal(size=(1_000_000, 2)), np.zeros(1_000_000, int)
    rows[5], rows[6], labels[6] = (9, 9), (0, 0), 1
    drawn = dots(plots.clusters(rows, labels))
    assert len(drawn) <= scatter.GRID**2
    assert (drawn[9, 9], drawn[0, 0]) == style.PALETTE[:2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((X, [0, 1]), "one for each of 60"), ((X, None, [[1]]), "1 columns"), (([[np.inf, 0]],), "infinity")],
)
def test_bad_input_is_refused_before_a_figure_opens(arguments, message):
    with pytest.raises(ValueError, match=message):
        plots.clusters(*arguments)
    assert not plt.get_fignums()


def test_noise_and_gaps_may_stand_among_names():
    ax = plots.clusters(np.eye(4), ["b", -1, None, "a"])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [
        "noise (1)",
        "None (1)",
        "a (1)",
        "b (1)",
    ]


def test_a_class_named_with_an_underscore_is_in_the_legend():
    ax = plots.clusters([[0, 0], [1, 1]], ["a", "_b"])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_b (1)", "a (1)"]


def test_a_name_without_an_ending_is_saved_as_png(tmp_path):
    plots.save(plots.clusters([[0, 0], [1, 1]]), tmp_path / "rows")
    assert [file.name for file in tmp_path.iterdir()] == ["rows.png"]
