"""Two rings: k-means cuts across them, kernel k-means separates them, and too narrow a kernel gets stuck."""

import numpy as np
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score

from twinclust import KernelKMeans, KMeans, plots

X, ring = make_circles(500, factor=0.3, noise=0.06, random_state=0)
models = {
    "k-means": KMeans(2, random_state=0),
    "kernel k-means": KernelKMeans(2, random_state=0),
    "too large a gamma": KernelKMeans(2, gamma=60, random_state=0),
}
grid = np.stack(np.meshgrid(*[np.linspace(-1.3, 1.3, 120)] * 2), axis=-1)

panels = plots.panels(len(models))
for ax, (title, model) in zip(panels, models.items(), strict=True):
    plots.clusters(X, model.fit_predict(X), title=title, legend=False, ax=ax)
    regions = model.predict(grid.reshape(-1, 2)).reshape(grid.shape[:2])
    ax.contour(grid[..., 0], grid[..., 1], regions, levels=[0.5], colors="grey", linewidths=1)
    print(f"{title}: adjusted Rand index {adjusted_rand_score(ring, model.labels_):.2f}")
plots.save(panels, "kernel_kmeans.png")
