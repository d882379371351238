"""DBSCAN on two crescents among stray rows, with eps chosen from the k-distance curve."""

import numpy as np
from sklearn.datasets import make_moons

from twinclust import DBSCAN, plots

moons, _ = make_moons(400, noise=0.06, random_state=0)
X = np.vstack([moons, np.random.default_rng(0).uniform((-1.5, -1), (2.5, 1.5), size=(25, 2))])
model = DBSCAN(eps="auto").fit(X)
print(f"eps {model.eps_:.3f}: {model.labels_.max() + 1} clusters, {np.sum(model.labels_ < 0)} rows of noise")

left, right = plots.panels(2, size=(4.6, 3.2))
plots.k_distance_curve(X, eps=model.eps_, title="sorted k-distances", ax=left)
plots.core_rows(X, model, title="the clusters", ax=right)
plots.save(left, "dbscan_moons.png")
