"""Cluster three Gaussians with both backends, and plot the points and the centres."""

import numpy as np

from twinclust import KMeans, plots

rng = np.random.default_rng(0)
X = np.vstack([rng.normal(mean, spread, (100, 2)) for mean, spread in [(1, 0.5), (4, 0.8), (7, 0.8)]])

reference = KMeans(3, random_state=0, backend="reference").fit(X)
fast = KMeans(3, random_state=0, backend="fast").fit(X)

print("centres:", fast.cluster_centers_.round(2).tolist())
print("same centres, bit for bit:", np.array_equal(reference.cluster_centers_, fast.cluster_centers_))
print("same labels:", np.array_equal(reference.labels_, fast.labels_))

ax = plots.clusters(X, fast.labels_, fast.cluster_centers_, title="k-means on three Gaussians")
plots.save(ax, "three_gaussians.png")
