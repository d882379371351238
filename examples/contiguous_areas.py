"""Divide a made-up town into property areas of like prices, each in one piece."""

import numpy as np
from sklearn.neighbors import kneighbors_graph

from twinclust import AgglomerativeClustering, plots

rng = np.random.default_rng(0)
places = rng.uniform(0, 20, (1500, 2))
east, north = places.T
# Two dear districts that lie apart, a cheap one, and a dearer strip along a winding river.
level = np.select(
    [
        np.hypot(east - 4, north - 16) < 3.5,
        np.hypot(east - 16, north - 3) < 3.5,
        np.hypot(east - 16, north - 17) < 3.5,
        abs(north - 9.5 - 1.5 * np.sin(east / 2)) < 1.2,
    ],
    [7, 7, 2.5, 5.5],
    default=4,
)
prices = rng.normal(level, 0.35)[:, None]  # thousands a square metre

# Prices say which homes are alike. Places say which may merge.
neighbours = kneighbors_graph(places, 8)
models = {
    "By price alone": AgglomerativeClustering(6),
    "By price, among neighbours": AgglomerativeClustering(6, connectivity=neighbours),
}

panels = plots.panels(2, size=(3.9, 3.3))
for axes, (title, model) in zip(panels, models.items(), strict=True):
    labels = model.fit_predict(prices)
    plots.clusters(places, labels, title=title, legend=False, ax=axes)
    axes.set(xlabel="km east", ylabel="km north")
    print(f"{title}: mean prices", [round(float(prices[labels == area].mean()), 1) for area in range(6)])
plots.save(panels, "contiguous_areas.png")
