"""Canopies over five clusters, and the k-means that compares rows and centres only within them."""

from matplotlib.patches import Circle
from sklearn.datasets import make_blobs

from twinclust import Canopy, CanopyKMeans, plots

X, _ = make_blobs(600, centers=[(0, 0), (6, 1), (12, 0), (3, 7), (10, 7)], cluster_std=0.8, random_state=0)
canopy = Canopy().fit(X)
model = CanopyKMeans().fit(X)
print(f"{canopy.n_clusters_} canopies of {[len(rows) for rows in canopy.canopies_]} rows")
print(f"loose radius {canopy.t1_:.2f}, tight radius {canopy.t2_:.2f}, inertia {model.inertia_:.1f}")

left, right = plots.panels(2, size=(4.2, 3.4))
plots.clusters(X, canopy, title="canopies: loose (solid) and tight (dotted)", legend=False, ax=left)
for number, centre in enumerate(canopy.cluster_centers_):
    for radius, line in ((canopy.t1_, "-"), (canopy.t2_, ":")):
        left.add_patch(Circle(centre, radius, fill=False, color=plots.style.colour(number), linestyle=line))
left.autoscale_view()
plots.clusters(X, model, title="k-means restricted by them", legend=False, ax=right)
plots.save([left, right], "canopies.png")
