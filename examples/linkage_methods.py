"""Single linkage follows shapes and is fooled by a bridge; Ward ignores the bridge, and the shapes too."""

from itertools import product

import numpy as np
from sklearn.datasets import make_blobs, make_moons

from twinclust import AgglomerativeClustering, plots

moons, _ = make_moons(300, noise=0.05, random_state=0)
blobs, _ = make_blobs(280, centers=[(0, 0), (7, 0)], cluster_std=0.9, random_state=0)
bridged = np.vstack([blobs, np.c_[np.linspace(1.5, 5.5, 20), np.zeros(20)]])

panels = plots.panels(6, size=(3.2, 2.1))
cases = product({"crescents": moons, "a bridge": bridged}.items(), ["single", "complete", "ward"])
for ax, ((name, X), method) in zip(panels, cases, strict=True):
    model = AgglomerativeClustering(2, linkage=method).fit(X)
    plots.clusters(X, model, title=f"{name}, {method}", legend=False, ax=ax)
    print(f"{name}, {method}: cluster sizes {np.bincount(model.labels_).tolist()}")
plots.save(panels, "linkage_methods.png")
