"""What a fit found, in a form that `==` compares bit for bit."""

import warnings

import numpy as np

from twinclust.contract.results import plain

ATTRIBUTES = ("cluster_centers_", "labels_", "inertia_", "n_iter_", "weights_", "means_", "covariances_")


def found(model, X, weights=None):
    """The fitted attributes and any warnings, or the message with which the fit refuses."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            model.fit(X, sample_weight=weights)
        except ValueError as error:
            return str(error)
    values = [plain(np.asarray(getattr(model, name))) for name in ATTRIBUTES if hasattr(model, name)]
    return values, [str(each.message) for each in caught if each.category.__name__ == "ConvergenceWarning"]


def uneven(rng, n, count):
    """Sizes of `count` chunks that add up to n. The first and one more are empty."""
    cuts = np.sort(rng.integers(0, n + 1, size=count - 3))
    return tuple(np.diff([0, 0, *cuts[:1], *cuts, n]).tolist())
