"""No single eps suits clusters of unequal density: one loses the sparse cluster, one joins the others."""

from sklearn.datasets import make_blobs

from twinclust import DBSCAN, plots

centres = [(0, 0), (1.5, 0), (6, 0)]
X, _ = make_blobs([200, 200, 80], centers=centres, cluster_std=[0.2, 0.2, 1.2], random_state=1)

panels = plots.panels(2, size=(4.2, 2.8))
for ax, eps in zip(panels, (0.2, 0.9), strict=True):
    model = DBSCAN(eps).fit(X)
    plots.clusters(X, model, title=f"eps = {eps}", ax=ax)
    print(f"eps {eps}: {model.labels_.max() + 1} clusters, {(model.labels_ < 0).sum()} rows of noise")
plots.save(panels, "dbscan_failures.png")
