"""Four groups cut into three, four and six clusters, each beside its silhouette plot."""

from sklearn.datasets import make_blobs

from twinclust import KMeans, plots, silhouette_scores

X, _ = make_blobs(500, centers=[(0, 0), (1, 5), (8, 0), (9, 7)], cluster_std=0.9, random_state=0)
models = [KMeans(k, random_state=0).fit(X) for k in (3, 4, 6)]
scores = silhouette_scores(X, [model.labels_ for model in models])

panels = plots.panels(6)
for model, score, above, below in zip(models, scores, panels[:3], panels[3:], strict=True):
    plots.clusters(X, model, title=f"k = {model.n_clusters}", legend=False, ax=above)
    plots.silhouette(X, model, ax=below)
    print(f"k = {model.n_clusters}: mean silhouette {score:.3f}")
plots.save(panels, "silhouette.png")
