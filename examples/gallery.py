"""Every algorithm on round, stretched, ring-shaped and noisy data. No one of them is right on all four."""

import numpy as np
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

import twinclust as tc
from twinclust import plots

rng = np.random.default_rng(0)
blobs, groups = make_blobs(240, centers=[(0, 0), (6, 0), (3, 5.5)], cluster_std=0.95, random_state=0)
bars = rng.normal(size=(240, 2)) * [2.6, 0.2] + groups[:, None] * [1.2, 2.0]
tight, _ = make_blobs(240, centers=[(0, 0), (6, 0), (3, 5.5)], cluster_std=0.5, random_state=0)
tables = {
    "round": (blobs, groups),
    "stretched": (bars @ [[0.8, 0.6], [-0.6, 0.8]], groups),
    "rings": make_circles(240, factor=0.35, noise=0.04, random_state=0),
    "noisy": (np.vstack([tight, rng.uniform(-22, 28, (40, 2))]), np.r_[groups, [-1] * 40]),
}
with_centres = {
    "k-means": lambda X, k: tc.KMeans(k, random_state=0).fit_predict(X),
    "bisecting": lambda X, k: tc.BisectingKMeans(k, random_state=0).fit_predict(X),
    "canopies": lambda X, k: tc.Canopy().fit_predict(X),
    "k-modes, binned": lambda X, k: tc.KModes(k).fit_predict(np.floor(X).astype(int)),
    "k-prototypes": lambda X, k: tc.KPrototypes(k, random_state=0).fit_predict(
        np.c_[X[:, 0], X[:, 1] > 0], categorical=[1]
    ),
    "mixture": lambda X, k: tc.GaussianMixture(k, n_init=5, random_state=0).fit_predict(X),
}
others = {
    "kernel k-means": lambda X, k: tc.KernelKMeans(k, gamma=1.5, random_state=0).fit_predict(X),
    "Ward": lambda X, k: tc.AgglomerativeClustering(k).fit_predict(X),
    "single linkage": lambda X, k: tc.AgglomerativeClustering(k, linkage="single").fit_predict(X),
    "divisive": lambda X, k: tc.DivisiveClustering(k).fit_predict(X),
    "DBSCAN": lambda X, k: tc.DBSCAN("auto").fit_predict(X),
}

print(f"{'adjusted Rand index':20}", *(f"{name:>10}" for name in tables))
for figure, algorithms in {"gallery_centres.png": with_centres, "gallery_others.png": others}.items():
    panels = plots.panels(len(algorithms) * len(tables), columns=len(tables), size=(1.8, 1.25))
    free = iter(panels)
    for name, cluster in algorithms.items():
        scores = []
        for rows, truth in tables.values():
            X, ax = scale(rows), next(free)
            labels = cluster(X, truth.max() + 1)
            scores.append(adjusted_rand_score(truth[truth >= 0], labels[truth >= 0]))
            plots.clusters(X, labels, title=f"{name}: {scores[-1]:z.2f}", legend=False, ax=ax)
            ax.set(xticks=[], yticks=[], xlabel="", ylabel="")
            ax.collections[0].set_sizes([5])
        print(f"{name:20}", *(f"{score:z10.2f}" for score in scores))
    plots.save(panels, figure)
