"""Every algorithm on six kinds of data."""

from collections.abc import Callable

import numpy as np
from PIL import Image
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

import twinclust as tc
from twinclust import plots

rng = np.random.default_rng(0)
corners = [(0, 0), (6, 0), (3, 5.5)]
blobs, groups = make_blobs(240, centers=corners, cluster_std=0.95, random_state=0)
bars = rng.normal(size=(240, 2)) * [2.6, 0.2] + groups[:, None] * [1.2, 2.0]
tight, _ = make_blobs(240, centers=corners, cluster_std=0.5, random_state=0)
tables = {
    "round": (blobs, groups),
    "unequal": make_blobs([170, 45, 25], centers=corners, cluster_std=[1.4, 0.3, 0.3], random_state=0),
    "stretched": (bars @ [[0.8, 0.6], [-0.6, 0.8]], groups),
    "crescents": make_moons(240, noise=0.06, random_state=0),
    "rings": make_circles(240, factor=0.35, noise=0.04, random_state=0),
    "noisy": (np.vstack([tight, rng.uniform(-22, 28, (40, 2))]), np.r_[groups, [-1] * 40]),
}

centres = {
    "k-means": lambda X, k: tc.KMeans(k, random_state=0).fit_predict(X),
    "mini-batch": lambda X, k: tc.MiniBatchKMeans(k, random_state=0).fit_predict(X),
    "equal sizes": lambda X, k: tc.KMeansConstrained(k, len(X) // k, random_state=0).fit_predict(X),
    "bisecting": lambda X, k: tc.BisectingKMeans(k, random_state=0).fit_predict(X),
    "k-medoids": lambda X, k: tc.KMedoids(k, random_state=0).fit_predict(X),
    "k-modes": lambda X, k: tc.KModes(k).fit_predict(np.floor(X).astype(int)),
    "k-prototypes": lambda X, k: tc.KPrototypes(k, random_state=0).fit_predict(
        np.c_[X[:, 0], X[:, 1] > 0], categorical=[1]
    ),
    "mixture": lambda X, k: tc.GaussianMixture(k, n_init=5, random_state=0).fit_predict(X),
}
links = {
    "kernel": lambda X, k: tc.KernelKMeans(k, gamma=1.5, random_state=0).fit_predict(X),
    "spectral": lambda X, k: tc.SpectralClustering(k, random_state=0).fit_predict(X),
    "Ward": lambda X, k: tc.AgglomerativeClustering(k).fit_predict(X),
    "single linkage": lambda X, k: tc.AgglomerativeClustering(k, linkage="single").fit_predict(X),
    "Genie": lambda X, k: tc.Genie(k).fit_predict(X),
    "divisive": lambda X, k: tc.DivisiveClustering(k).fit_predict(X),
    "BIRCH": lambda X, k: tc.Birch(n_clusters=k, threshold=0.2).fit_predict(X),
}
without_k = {
    "AutoCluster": lambda X, k: tc.AutoCluster(random_state=0).fit_predict(X),
    "DBSCAN": lambda X, k: tc.DBSCAN("auto").fit_predict(X),
    "HDBSCAN": lambda X, k: tc.HDBSCAN(15, 5).fit_predict(X),
    "OPTICS": lambda X, k: tc.OPTICS(min_samples=10, xi=0.1, min_cluster_size=0.1).fit_predict(X),
    "mean shift": lambda X, k: tc.MeanShift().fit_predict(X),
    "affinity prop.": lambda X, k: tc.AffinityPropagation(damping=0.9).fit_predict(X),
    "canopies": lambda X, k: tc.Canopy().fit_predict(X),
    "canopy start": lambda X, k: tc.CanopyKMeans(random_state=0).fit_predict(X),
}


def draw(figure: str, algorithms: dict[str, Callable[..., np.ndarray]]) -> None:
    """A row of panels for each algorithm, and a column for each table."""
    panels = plots.panels(len(algorithms) * len(tables), columns=len(tables), size=(1.5, 1.2))
    free = iter(panels)
    for name, cluster in algorithms.items():
        scores = []
        for kind, (rows, truth) in tables.items():
            X, ax = scale(rows), next(free)
            labels = cluster(X, truth.max() + 1)
            scores.append(adjusted_rand_score(truth[truth >= 0], labels[truth >= 0]))
            plots.clusters(X, labels, title=f"{kind}: {scores[-1]:z.2f}", legend=False, ax=ax)
            ax.set(xticks=[], yticks=[], xlabel="", ylabel=name if len(scores) == 1 else "")
            for dots in ax.collections:
                dots.set_sizes([5])
        print(f"{name:20}", *(f"{score:z10.2f}" for score in scores))
    plots.save(panels, figure)
    Image.open(figure).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE).save(figure)  # a smaller file


print(f"{'adjusted Rand index':20}", *(f"{name:>10}" for name in tables))
draw("gallery_centres.png", centres)
draw("gallery_links.png", links)
draw("gallery_without_k.png", without_k)
