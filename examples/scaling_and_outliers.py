"""k-means on customers as they come, after scaling the columns, and after removing outliers too."""

import numpy as np
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import StandardScaler

from twinclust import KMeans, KMeansOutlierDetector, plots

blobs, group = make_blobs(450, centers=[(0, 0), (7, 0), (3.5, 7)], random_state=0)
customers = blobs * (6000, 4) + (35_000, 32)  # income and age
mistyped = [(310_000, 35), (350_000, 58), (420_000, 30), (50_000, 250)]
X, group = np.vstack([customers, mistyped]), np.append(group, [-1] * len(mistyped))


def cluster(rows: np.ndarray) -> np.ndarray:
    return KMeans(3, random_state=0).fit_predict(rows)


scaled = StandardScaler().fit_transform(X)
kept = KMeansOutlierDetector(3, random_state=0).fit_predict(scaled) == 1
cleaned = np.full(len(X), -1)
cleaned[kept] = cluster(StandardScaler().fit_transform(X[kept]))  # the outliers had inflated the scales
print(
    f"{np.count_nonzero(~kept)} outliers, among them {np.count_nonzero(~kept[group < 0])} of the 4 mistyped"
)

stages = {"as they come": cluster(X), "scaled": cluster(scaled), "outliers removed, then scaled": cleaned}
panels = plots.panels(len(stages))
for ax, (title, labels) in zip(panels, stages.items(), strict=True):
    plots.clusters(X / (1000, 1), labels, title=title, legend=False, ax=ax)
    ax.set(xlabel="income (thousands)", ylabel="age", xscale="log", yscale="log")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks([25, 50, 100, 200], ["25", "50", "100", "200"])
    ax.minorticks_off()
    print(f"{title}: adjusted Rand index {adjusted_rand_score(group[group >= 0], labels[group >= 0]):.2f}")
plots.save(panels, "scaling_and_outliers.png")
