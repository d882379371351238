"""Bisecting k-means splits one cluster at a time, and never moves a border that it has drawn."""

from sklearn.datasets import make_blobs

from twinclust import BisectingKMeans, plots

X, _ = make_blobs(600, centers=[(0, 0), (0, 4), (6, 2), (12, 0), (12, 4)], cluster_std=0.7, random_state=0)

panels = plots.panels(3)
for ax, k in zip(panels, (2, 3, 5), strict=True):
    model = BisectingKMeans(k, random_state=0).fit(X)
    plots.clusters(X, model, title=f"k = {k}", legend=False, ax=ax)
    print(f"k = {k}: inertia {model.inertia_:.0f}")
plots.save(panels, "bisecting.png")
