"""Sparse rows, for the estimators that have no sparse twin."""

from typing import Any

from scipy import sparse

from twinclust.contract.metrics import check_fits


def densified(X: Any) -> Any:
    """Sparse rows as an array, if memory can hold that. Anything else is left as it is."""
    if not sparse.issparse(X):
        return X
    check_fits("X with its zeros filled in", X.shape[0] * X.shape[-1], advice="reduce its columns first")
    return X.toarray()
