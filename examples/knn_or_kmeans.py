"""KNN learns the classes that it is given; k-means makes up groups of its own. Their k's are unrelated."""

from sklearn.datasets import make_moons
from sklearn.model_selection import train_test_split

from twinclust import KMeans, KNeighborsClassifier, plots

X, X_test, y, y_test = train_test_split(*make_moons(400, noise=0.25, random_state=0), random_state=0)

*left, right = plots.panels(3)
for ax, k in zip(left, (1, 15), strict=True):
    model = KNeighborsClassifier(k).fit(X, y)
    plots.regions(model, X, y, title=f"KNN, k = {k}: uses the classes", ax=ax)
    known, new = model.score(X, y), model.score(X_test, y_test)
    print(f"k = {k}: right on {known:.0%} of the known rows and {new:.0%} of the new ones")
plots.regions(KMeans(2, random_state=0).fit(X), X, title="k-means, k = 2: never sees them", ax=right)
plots.save(right, "knn_or_kmeans.png")
