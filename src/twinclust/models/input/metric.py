"""From scikit-learn's ways to name a metric to ours; and what Gower's and the foreign ones learn from X."""

import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from sklearn.metrics import pairwise_distances
from sklearn.utils import assert_all_finite

from twinclust import reference
from twinclust.contract import metrics
from twinclust.contract.mixed import MISSING
from twinclust.models.input.categorical import Coding, as_columns, find_categorical, named_columns


def resolve_metric(metric: Any, p: Any, metric_params: Any) -> tuple[Any, dict[str, Any] | None]:
    """The metric, and its parameters. Those are None if the twins can take the metric as it is."""
    if p is not None and (isinstance(p, bool) or not isinstance(p, Real) or not float(p) > 0):
        raise ValueError(f"p must be a number above 0, not {p!r}")
    if metric_params is not None and not isinstance(metric_params, Mapping):
        raise ValueError(f"metric_params must be a dict or None, not {metric_params!r}")
    parameters = {name: value for name, value in (metric_params or {}).items() if value is not None}
    if isinstance(metric, metrics.Metric):
        return metric, None
    if not isinstance(metric, str):
        return metric, parameters
    metric = metrics.ALIASES.get(metric, metric)
    if metric == "pyfunc" and "func" in parameters:
        return parameters.pop("func"), parameters
    if metric == "minkowski":
        if p is not None and parameters.get("p", p) != p:
            warnings.warn(f"metric_params has its own p, so p={p} is not used", SyntaxWarning, stacklevel=4)
        parameters.setdefault("p", 2 if p is None else p)
        if len(parameters) == 1:
            return metrics.minkowski(parameters["p"]), None
    allowed = {"gower": {"categorical"}, "precomputed": set()}.get(metric, set(parameters))
    if unknown := set(parameters) - allowed:
        raise ValueError(f"metric_params has {sorted(unknown)}, which metric={metric!r} does not take")
    is_ready = metric in metrics.METRICS and metric != "gower" and not parameters
    return metric, None if is_ready else parameters


class Foreign:
    """A metric that the twins lack, and scikit-learn works out: one of its names, or a function."""

    def __init__(self, metric: Any, parameters: dict[str, Any], rows: np.ndarray) -> None:
        self.metric, self.parameters = metric, parameters
        assert_all_finite(rows, allow_nan=callable(metric) or metric == "nan_euclidean", input_name="X")
        # Left to SciPy, these would be estimated anew from each block.
        if metric == "seuclidean" and "V" not in parameters:
            parameters["V"] = rows.var(axis=0, ddof=1, dtype=float)
        if metric == "mahalanobis" and "VI" not in parameters:
            covariance = parameters.pop("V") if "V" in parameters else np.atleast_2d(np.cov(rows.T))
            parameters["VI"] = inverse_covariance(covariance)
        try:
            self.distances(rows[:1], rows[:1])
        except ValueError as error:
            if "'metric' parameter" not in str(error):
                raise
            ours = ", ".join(map(repr, metrics.METRICS))
            raise ValueError(
                f"metric must be one of {ours}, another of scikit-learn's, or a function, not {metric!r}"
            ) from None

    def distances(self, rows: np.ndarray, others: np.ndarray | None = None) -> np.ndarray:
        if hasattr(self.metric, "pairwise"):  # a DistanceMetric
            return self.metric.pairwise(rows, others)
        return pairwise_distances(rows, others, self.metric, ensure_all_finite=False, **self.parameters)


def inverse_covariance(covariance: Any) -> np.ndarray:
    """By way of the correlations, so that no column is dropped as negligible for the sake of its unit."""
    deviations = np.sqrt(np.diagonal(covariance))
    scales = np.outer(*[np.where(deviations > 0, deviations, 1)] * 2)
    return np.linalg.pinv(covariance / scales, hermitian=True) / scales


class GowerCoding:
    """Makes a mixed table all numbers: each category becomes a whole number, and each gap NaN."""

    def __init__(self, X: Any, categorical: Any = None) -> None:
        columns = as_columns(X)
        self.count = len(columns)
        self.categorical = (
            find_categorical(X, columns) if categorical is None else named_columns(categorical, X, self.count)
        )
        self.categories: list[list[Any]] = [[] for _ in self.categorical]

    def encode(self, X: Any, learn: bool = False) -> np.ndarray:
        """A category that was not learnt gets a new number, and so matches no fitted row."""
        columns, coding = as_columns(X), Coding(reference, self.count, self.categorical)
        if len(columns) != self.count:
            raise ValueError(f"X has {len(columns)} features, but the fitted rows have {self.count}")
        coding.categories = [list(known) for known in self.categories]
        numbers, codes = coding.encode(columns)
        if learn:
            self.categories = coding.categories
        rows = np.empty((len(numbers), self.count))
        rows[:, coding.numeric] = numbers
        rows[:, self.categorical] = np.where(codes == MISSING, np.nan, codes)
        return rows

    def metric_for(self, rows: np.ndarray) -> metrics.Metric:
        """Gower's entry, with the ranges of these encoded rows."""
        ranges = np.nan_to_num(np.fmax.reduce(rows) - np.fmin.reduce(rows))
        ranges[self.categorical] = 1
        return metrics.with_parameters("gower", ranges=tuple(ranges.tolist()))
