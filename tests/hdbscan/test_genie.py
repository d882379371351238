"""The Genie estimator."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_moons
from sklearn.exceptions import ConvergenceWarning

from tests import awkward
from tests.awkward_metrics import ON_ROWS, rows_for
from tests.hdbscan.test_twins import on_a_grid, same_partition
from twinclust import Genie, plots

X, TRUTH = make_moons(120, noise=0.05, random_state=0)


@pytest.mark.filterwarnings("ignore:only .* rows are distinct")
@pytest.mark.parametrize("maker", [on_a_grid, awkward.duplicates, awkward.lattice, awkward.groups])
@settings(max_examples=25)
@given(st.integers(0, 2**32), st.sampled_from([*ON_ROWS, "canberra"]), st.sampled_from([0, 0.3, 1]))
def test_no_shuffle_changes_any_cut(maker, seed, metric, threshold):
    rng = np.random.default_rng(seed)
    points, order = maker(rng, 150, 2 + seed % 3), rng.permutation(150)
    points = rows_for(metric, points) if metric in ON_ROWS else points
    before = Genie(gini_threshold=threshold, metric=metric, n_jobs=1).fit(points)
    after = Genie(gini_threshold=threshold, metric=metric, n_jobs=3).fit(points[order])
    for k in 2, 3, 7, 40, 150:
        assert same_partition(before.cut(k)[order], after.cut(k))


def test_no_shuffle_changes_the_clusters_of_categories_and_gaps(backend):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({name: rng.choice(["x", "y", "z", "w", None], 60) for name in "abc"})
    table["size"], order = rng.integers(0, 2, 60) * 1.0, rng.permutation(60)
    model = Genie(5, metric="gower", backend=backend)
    assert same_partition(model.fit_predict(table)[order], model.fit_predict(table.iloc[order]))
    assert model.n_clusters_ == 5


def test_outliers_do_not_hide_the_moons(backend):
    rows = np.vstack([X, [[5, 5], [-4, 6]]])
    assert same_partition(Genie(backend=backend).fit_predict(rows)[:-2], TRUTH)


@pytest.mark.parametrize(("name", "k"), [("aggregation", 7), ("s2", 15), ("chainlink", 2)])
def test_the_clusters_are_the_authors(shared, name, k):
    peer = pytest.importorskip("genieclust")
    rows = np.loadtxt(shared / "shapes" / f"{name}.data.gz")
    rows += np.random.default_rng(0).normal(scale=1e-4 * rows.std(), size=rows.shape)  # so that none tie
    assert same_partition(Genie(k).fit_predict(rows), peer.Genie(k).fit_predict(rows))


def test_another_cut_is_another_fit():
    assert np.array_equal(Genie(2).fit(X).cut(6), Genie(6).fit_predict(X))


def test_copies_are_never_parted(backend):
    with pytest.warns(ConvergenceWarning, match="only 2 rows are distinct"):
        model = Genie(3, backend=backend).fit([[5], [1], [5], [1]])
    assert (model.labels_.tolist(), model.n_clusters_) == ([0, 1, 0, 1], 2)


def test_errors_name_the_rows_as_they_were_given(backend):
    with pytest.raises(ValueError, match="NaN at row 0"):
        Genie(backend=backend).fit([[np.nan], [2], [1]])
    with pytest.raises(ValueError, match="rows 0 and 2 are infinitely far"):
        Genie(metric="nan_euclidean", backend=backend).fit([[np.nan, 1], [2, np.nan], [1, np.nan]])
    with pytest.raises(ValueError, match="gini_threshold"):
        Genie(gini_threshold=2, backend=backend).fit(X)


def test_the_hierarchy_can_be_drawn():
    ax = plots.dendrogram(Genie(3).fit(X))
    assert "3 clusters" in [text.get_text().strip() for text in ax.texts]
    plt.close(ax.figure)
