"""Two dendrograms straight from their estimators: every leaf of a small tree, and the top of a large one."""

from sklearn.datasets import load_iris, make_blobs

from twinclust import AgglomerativeClustering, DivisiveClustering, plots

iris = load_iris()
flowers, species = iris.data[::6], iris.target_names[iris.target[::6]]
divided = DivisiveClustering(3).fit(flowers)
print(f"{len(flowers)} irises: divisive coefficient {divided.coefficient_:.2f}")

X, _ = make_blobs(100_000, centers=6, cluster_std=1.2, random_state=3)
merged = AgglomerativeClustering(5).fit(X)
print(f"{len(X):,} rows: the last merges are at heights {merged.distances_[-7:].round().tolist()}")

left, right = plots.panels(2, size=(5.2, 3.8))
plots.dendrogram(divided, labels=species, title="DIANA, 25 irises", ax=left)
plots.dendrogram(merged, [5, 2], most_leaves=30, title="Ward, 100,000 rows", ax=right)
plots.save(left, "dendrograms.png")
