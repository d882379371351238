"""Nothing is given: two moons, touching blobs and one skewed cloud, each with all that was tried on it."""

import numpy as np
from PIL import Image
from sklearn.datasets import make_blobs, make_moons

from twinclust import AutoCluster, plots

rng = np.random.default_rng(0)
moons, _ = make_moons(800, noise=0.06, random_state=0)
blobs, _ = make_blobs(1200, centers=[(0, 0), (4.5, 0), (2, 4), (7, 4)], random_state=0)
cloud = rng.gamma(3, size=(800, 2))

axes = plots.panels(6, columns=2, size=(5.5, 3.6))
for row, X in enumerate([moons, blobs, cloud]):
    model = AutoCluster(random_state=0).fit(X)
    print(model.account_, end="\n\n")
    model.plot(axes[2 * row : 2 * row + 2])
plots.save(axes, "auto_cluster.png")
picture = Image.open("auto_cluster.png").convert("RGB")
picture.quantize(256, Image.Quantize.FASTOCTREE).save("auto_cluster.png")  # a smaller file
