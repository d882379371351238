"""Between scikit-learn's four shapes of covariance and the twins', who keep one for each component."""

from contextlib import suppress
from types import ModuleType
from typing import Any

import numpy as np


def each_component(values: Any, covariance_type: str, k: int, d: int, name: str = "the fit") -> np.ndarray:
    """Covariances, or anything of their shape, as k matrices or k lists of variances."""
    values = np.asarray(values, float)
    shape = {"full": (k, d, d), "tied": (d, d), "diag": (k, d), "spherical": (k,)}[covariance_type]
    if values.shape != shape:
        raise ValueError(f"{name} has shape {values.shape}, but {covariance_type!r} covariances need {shape}")
    if covariance_type == "tied":
        return values[None].repeat(k, axis=0)
    return values[:, None].repeat(d, axis=1) if covariance_type == "spherical" else values


def in_shape(values: np.ndarray, covariance_type: str) -> np.ndarray:
    """The reverse of `each_component`."""
    if covariance_type == "tied":
        return values[0].copy()
    return values[:, 0].copy() if covariance_type == "spherical" else values


def transposed(values: np.ndarray) -> np.ndarray:
    """scikit-learn's factor of a precision is the twins' whitener, transposed."""
    return values.swapaxes(1, 2) if values.ndim == 3 else values


def from_precisions(twin: ModuleType, precisions: Any, covariance_type: str, k: int, d: int) -> np.ndarray:
    """Each component's covariance, from `precisions_init`."""
    precisions = each_component(precisions, covariance_type, k, d, "precisions_init")
    diagonals = precisions if precisions.ndim == 2 else precisions.diagonal(axis1=1, axis2=2)
    if np.isfinite(precisions).all() and diagonals.min() > 0:
        if precisions.ndim == 2:
            return 1 / precisions
        # With ones on its diagonal, a matrix's symmetry is judged alike in any units.
        scales = np.sqrt(diagonals[:, :, None]) * np.sqrt(diagonals[:, None, :])
        scaled = precisions / scales
        if np.allclose(scaled, transposed(scaled)):
            with suppress(ValueError):  # not positive definite
                roots = np.asarray(
                    twin.prepare_mixture(np.ones(k), np.zeros((k, d)), scaled).precisions_cholesky
                )
                return transposed(roots) @ roots / scales
    raise ValueError("precisions_init must be finite, symmetric and positive definite")
