"""A few far rows take a centre from k-means. The outlier detector sets them aside, and finds the rest."""

import numpy as np
from sklearn.datasets import make_blobs

from twinclust import KMeans, KMeansOutlierDetector, plots

blobs, _ = make_blobs(300, centers=[(0, 0), (5, 0), (2, 9)], cluster_std=0.7, random_state=0)
X = np.vstack([blobs, [(30, 20), (31, 21), (29, 22), (12, 4), (-5, 12)]])

is_inlier = KMeansOutlierDetector(3, random_state=0).fit_predict(X) == 1
labels = np.full(len(X), -1)
labels[is_inlier] = KMeans(3, random_state=0).fit_predict(X[is_inlier])
print(f"outliers: rows {np.flatnonzero(~is_inlier).tolist()}")

panels = plots.panels(2)
plots.clusters(X, KMeans(3, random_state=0).fit(X), title="k-means on every row", legend=False, ax=panels[0])
plots.clusters(X, labels, title="outliers set aside", legend=False, ax=panels[1])
plots.save(panels, "outliers.png")
