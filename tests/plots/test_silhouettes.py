import numpy as np

from twinclust import KMeans, plots, silhouette_samples, silhouette_score


def test_each_cluster_has_a_blade_and_noise_has_a_flat_one():
    X, labels = [[0], [1], [10], [11], [2], [500]], ["$a$", "$a$", "b", "b", "b", -1]
    ax, values = plots.silhouette(X, labels, noise_label=-1), silhouette_samples(X, labels, noise_label=-1)
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["noise (1)", "$a$ (2)", "b (3)"]
    assert not any(tick.get_parse_math() for tick in ax.get_yticklabels())
    assert set(ax.collections[2].get_paths()[0].vertices[:, 0]) == {0, *values[2:5]}
    assert ax.get_xlim()[0] < values[4] < 0


def test_a_large_table_keeps_its_extremes_and_its_mean():
    X = np.random.default_rng(0).normal(size=(5000, 3))
    model = KMeans(2, random_state=0).fit(X)
    ax = plots.silhouette(X, model, metric="cosine")
    drawn = np.concatenate([blade.get_paths()[0].vertices[:, 0] for blade in ax.collections])
    values = silhouette_samples(X, model.labels_, metric="cosine")
    assert len(drawn) < len(X)
    assert {values.min(), values.max()} <= set(drawn)
    assert ax.lines[0].get_xdata()[0] == silhouette_score(X, model.labels_, metric="cosine")
