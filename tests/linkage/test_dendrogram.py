"""What the dendrogram draws, and what the example about records finds."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scipy.cluster import hierarchy
from sklearn.exceptions import NotFittedError

from twinclust import AgglomerativeClustering, DivisiveClustering, linkage, plots
from twinclust.plots import style

X = [[0], [1], [10], [12], [30]]
EXAMPLE = str(Path(__file__).parents[2] / "examples" / "resolve_records.py")


def draw(*arguments, **options):
    ax = plots.dendrogram(*arguments, **options, ax=Figure().add_subplot())
    ax.figure.draw_without_rendering()
    return ax


def leaves(ax):
    return [label.get_text() for label in ax.get_xticklabels()]


def cut_lines(ax):
    return [(line.get_ydata()[0], text.get_text()) for line, text in zip(ax.lines, ax.texts, strict=True)]


def test_leaves_and_bars_are_where_scipy_puts_them():
    Z = linkage(np.random.default_rng(0).random((20, 2)), "average")
    ax, expected = draw(Z), hierarchy.dendrogram(Z, no_plot=True)
    assert leaves(ax) == expected["ivl"]
    bars = [(*(10 * bar[:, 0] + 5), bar[0, 1]) for bar in ax.collections[0].get_segments()[::3]]
    theirs = [(x[1], x[2], y[1]) for x, y in zip(expected["icoord"], expected["dcoord"], strict=True)]
    assert sorted(bars) == sorted(theirs)
    assert not ax.lines


def test_an_estimator_brings_its_own_cut_and_colours():
    ax = draw(AgglomerativeClustering(3, linkage="single").fit(X), labels=["a", "b", r"$\c$", "d", "e" * 99])
    assert leaves(ax) == ["e" * 23 + "…", "a", "b", r"$\c$", "d"]
    assert cut_lines(ax) == [(5.5, "3 clusters")]
    bars = [to_hex(colour) for colour in ax.collections[0].get_colors()[::3]]
    assert bars == [style.colour(0), style.colour(1), style.MUTED, style.MUTED]
    assert cut_lines(draw(DivisiveClustering(None, distance_threshold=20).fit(X))) == [(20, "2 clusters")]


def test_several_cuts():
    assert cut_lines(draw(linkage(X), distance_threshold=[1.5, 50])) == [
        (1.5, "4 clusters"),
        (50, "1 cluster"),
    ]
    assert cut_lines(draw(linkage(X), [5, 2])) == [(0.5, "5 clusters"), (13.5, "2 clusters")]


@pytest.mark.parametrize("power", [1, 2], ids=["bushy", "a chain"])
def test_a_hundred_thousand_leaves_fold_into_wedges_that_count_every_row(power):
    rows = np.random.default_rng(0).random(100_000) if power == 1 else np.arange(100_000.0) ** 2
    names = leaves(draw(linkage(rows[:, None]), 4))
    assert len(names) == 50
    assert sum(int(name.strip("()").replace(",", "")) if "(" in name else 1 for name in names) == 100_000


@pytest.mark.parametrize("rows", [[[1]], [[1], [1]]])
def test_a_tree_with_no_height_is_drawn(rows):
    assert len(leaves(draw(linkage(rows), 1))) == len(rows)


def test_bad_input_is_named():
    with pytest.raises(NotFittedError):
        draw(DivisiveClustering())
    with pytest.raises(ValueError, match="2 labels for 5 rows"):
        draw(linkage(X), labels=["a", "b"])
    with pytest.raises(ValueError, match="4 columns"):
        draw(X)


def test_four_records_are_two_people(capsys):
    runpy.run_path(EXAMPLE, run_name="__main__")
    assert capsys.readouterr().out.splitlines() == [
        "4 records named A are 2 people",
        "records [0, 1, 2]: height 180, weight 140, eyesight 1.2",
        "records [3]: height 168, weight 120, eyesight 1.5",
    ]


def test_a_sparse_record_does_not_chain_two_people():
    records = np.array([(180, 140, 1.2), (np.nan, 140, np.nan), (168, 140, 1.5)])
    assert runpy.run_path(EXAMPLE)["resolve"](records).tolist() == [0, 0, 1]


def test_a_wedge_counts_its_rows_whatever_the_matrix_says():
    ax = plots.dendrogram([[0, 1, 1, np.nan], [2, 3, 2, -5]], most_leaves=2)
    assert [label.get_text() for label in ax.get_xticklabels()] == ["2", "(2)"]
