"""Three ways for k-means to go wrong: a poor start, unequal spreads, and clusters that are not round."""

import numpy as np
from sklearn.datasets import make_blobs, make_moons

from twinclust import KMeans, plots

corners, _ = make_blobs(400, centers=[(0, 0), (0, 5), (8, 0), (8, 5)], cluster_std=0.7, random_state=0)
unequal, _ = make_blobs([400, 40], centers=[(0, 0), (5.5, 0)], cluster_std=[1.7, 0.25], random_state=0)
moons, _ = make_moons(400, noise=0.06, random_state=0)
cases = {
    "a local minimum": (corners, KMeans(4, init=np.array([(-1, 0), (1, 0), (0, 5), (8, 2.5)]))),
    "unequal spreads": (unequal, KMeans(2, random_state=0)),
    "clusters that are not round": (moons, KMeans(2, random_state=0)),
}

panels = plots.panels(len(cases))
for ax, (title, (X, model)) in zip(panels, cases.items(), strict=True):
    plots.clusters(X, model.fit(X), title=title, legend=False, ax=ax)
    print(f"{title}: cluster sizes {np.bincount(model.labels_).tolist()}")
plots.save(panels, "kmeans_failures.png")
