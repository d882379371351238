"""The four kinds of covariance on the same rows. The lowest BIC marks the kind that suits them."""

import numpy as np

from twinclust import GaussianMixture, plots

rng = np.random.default_rng(0)
stretches = [[[1.6, 1.2], [-0.2, 0.3]], [[1.5, -0.9], [0.2, 0.4]], [[0.4, 0], [0, 0.4]]]
means, sizes = [(0, 0), (5, -1), (0.5, 3.2)], [250, 250, 100]
X = np.vstack([m + rng.normal(size=(n, 2)) @ s for m, n, s in zip(means, sizes, stretches, strict=True)])

panels = plots.panels(4, columns=2)
for ax, kind in zip(panels, ["spherical", "diag", "tied", "full"], strict=True):
    model = GaussianMixture(3, covariance_type=kind, random_state=0).fit(X)
    title = f"{kind}: BIC {model.bic(X):,.0f}"
    plots.ellipses(X, model, title=title, legend=False, ax=ax)
    print(f"{title}, after {model.n_iter_} iterations")
plots.save(panels, "mixture_covariances.png")
