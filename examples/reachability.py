"""OPTICS on clusters of three densities, which no single eps of DBSCAN could all find."""

from sklearn.datasets import make_blobs

from twinclust import OPTICS, dbcv_score, plots

X, _ = make_blobs(600, centers=[[0, 0], [1.5, 0], [8, 3]], cluster_std=[0.1, 0.25, 1.5], random_state=0)
model = OPTICS(min_samples=20, min_cluster_size=0.2).fit(X)
print(f"{model.labels_.max() + 1} clusters, with a DBCV of {dbcv_score(X, model.labels_):.2f}")

left, right = plots.panels(2, columns=2)
plots.clusters(X, model.labels_, title="The rows", ax=left)
plots.reachability(model, title="Their reachability plot", ax=right)
plots.save(left, "reachability.png")
