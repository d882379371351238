"""Watch Lloyd's algorithm recover from a poor start, as panels and as a GIF."""

import numpy as np

from twinclust import fast, plots

rng = np.random.default_rng(1)
X = np.vstack([rng.normal(mean, 0.8, (120, 2)) for mean in [(1, 1), (6, 2), (4, 6)]])
start = [[0, 0], [1.5, 0], [0, 1.5]]

result = fast.lloyd(X, start)
print(f"inertia {result.inertia:.1f} after {result.iterations} iterations")

plots.save(plots.iterations(X, start, panels=3), "kmeans_iterations.png")
plots.animate(X, start, "kmeans_iterations.gif")
