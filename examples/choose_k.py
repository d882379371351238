"""How many clusters? Six groups of unequal size and width, then rows with no groups at all."""

import numpy as np
from sklearn.datasets import make_blobs

from twinclust import choose_k, plots

centres = [(0, 0), (4, 0), (2, 4), (16, 1), (14, 12), (24, 10)]
sizes, widths = [80, 60, 120, 300, 200, 40], [0.5, 0.5, 0.6, 1.6, 1.3, 0.7]
X, _ = make_blobs(sizes, centers=centres, cluster_std=widths, random_state=0)

choice = choose_k(X, range(2, 13), random_state=0)
print(choice, choice.table, sep="\n\n", end="\n\n")
print(choose_k(np.random.default_rng(0).random((500, 2)), random_state=0))

rows, *curves = plots.panels(6)
plots.clusters(X, choice.model, title=f"the verdict: k = {choice.k}", legend=False, ax=rows)
choice.plot(curves)
plots.save(rows, "choose_k.png")
