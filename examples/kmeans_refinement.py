"""Thirty-six clusters: plain Lloyd misses one, and refinement from the same start finds them all."""

from itertools import product

from sklearn.datasets import make_blobs

from twinclust import KMeans, plots

X, _ = make_blobs(1800, centers=list(product(range(6), repeat=2)), cluster_std=0.16, random_state=0)

panels = plots.panels(2)
for ax, refine in zip(panels, (False, True), strict=True):
    model = KMeans(36, refine=refine, random_state=0).fit(X)
    title = f"refine={refine}: inertia {model.inertia_:.1f}"
    plots.clusters(X, model, title=title, legend=False, ax=ax)
    print(title)
plots.save(panels, "kmeans_refinement.png")
