"""Every start of k-means on twelve clusters and three outliers: where it begins, and where Lloyd's ends."""

import numpy as np
from sklearn.datasets import make_blobs

from twinclust import KMeans, plots

STARTS = [
    "first",
    "random",
    "k-means++",
    "farthest",
    "farthest-sample",
    "far-random",
    "hierarchical",
    "canopy",
]
SEEDS = range(20)

grid = [(6 * x, 6 * y) for x in range(4) for y in range(3)]
rows, _ = make_blobs(1200, centers=grid, cluster_std=0.8, random_state=0)
tables = {"clean": rows, "with outliers": np.vstack([rows, [(-7, -6), (26, 17), (8, 21)]])}


def excess(X: np.ndarray, init: str, refine: bool) -> float:
    """The mean inertia over the seeds, as a multiple of the inertia reached from the true centres."""
    fits = [KMeans(12, init=init, n_init=1, refine=refine, random_state=seed).fit(X) for seed in SEEDS]
    return np.mean([fit.inertia_ for fit in fits]) / KMeans(12, init=grid).fit(X).inertia_


X = tables["with outliers"]
panels = plots.panels(len(STARTS), columns=4, size=(2.5, 2.3))
print(f"{'start':<16}{'clean':>8}{'outliers':>10}{'refined':>9}")
for ax, init in zip(panels, STARTS, strict=True):
    clean, dirty = (excess(table, init, refine=False) for table in tables.values())
    print(f"{init:<16}{clean:>8.2f}{dirty:>10.2f}{excess(X, init, refine=True):>9.2f}")
    start = KMeans(12, init=init, n_init=1, max_iter=0, refine=False, random_state=0).fit(X)
    plots.clusters(X, centres=start.cluster_centers_, title=init, ax=ax)
    ax.set(xlabel="", ylabel="", xticks=[], yticks=[])
plots.save(panels, "compare_starts.png")
