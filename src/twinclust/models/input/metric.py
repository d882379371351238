"""From scikit-learn's ways to name a metric to ours; and what Gower's and the foreign ones learn from X."""

import warnings
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np
from sklearn.metrics import pairwise_distances
from sklearn.utils import assert_all_finite

from twinclust import reference
from twinclust.contract import metrics
from twinclust.contract.mixed import MISSING
from twinclust.contract.sparse import check_sparse_metric, is_sparse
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
        is_flawed = rows_with(rows, np.isnan) | rows_with(rows, np.isinf)
        if is_flawed.any() and not is_flawed.all():
            rows = rows[~is_flawed]  # HDBSCAN sets the others aside, and `distances` refuses them
        self._check(rows)
        # Left to SciPy, these would be estimated anew from each block.
        ddof = min(1, rows.shape[0] - 1)
        if metric == "seuclidean" and "V" not in parameters:
            variances = rows.var(axis=0, ddof=ddof, dtype=float)
            parameters["V"] = np.where(variances > 0, variances, 1)  # a constant column would give 0 / 0
        if metric == "mahalanobis" and "VI" not in parameters:
            covariance = parameters.pop("V") if "V" in parameters else np.cov(rows.T, ddof=ddof)
            parameters["VI"] = inverse_covariance(np.atleast_2d(covariance))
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
        self._check(rows)
        if hasattr(self.metric, "pairwise"):  # a DistanceMetric
            return self.metric.pairwise(rows, others)
        return pairwise_distances(rows, others, self.metric, ensure_all_finite=False, **self.parameters)

    def _check(self, rows: np.ndarray) -> None:
        if is_sparse(rows) and isinstance(self.metric, str):
            check_sparse_metric(self.metric)
        allows_gaps = callable(self.metric) or self.metric == "nan_euclidean"
        assert_all_finite(rows, allow_nan=allows_gaps, input_name="X")


def rows_with(rows: Any, test: Callable[[np.ndarray], Any]) -> np.ndarray:
    """Whether each row, dense or sparse, has a value that passes a test which 0 fails."""
    if not is_sparse(rows):
        return test(rows).any(axis=1)
    cells = rows.tocoo()
    return np.bincount(cells.row[test(cells.data)], minlength=rows.shape[0]) > 0


def inverse_covariance(covariance: Any) -> np.ndarray:
    """By way of the correlations, so that no column is dropped as negligible for the sake of its unit."""
    deviations = np.sqrt(np.diagonal(covariance))
    scales = np.outer(*[np.where(deviations > 0, deviations, 1)] * 2)
    return np.linalg.pinv(covariance / scales, hermitian=True) / scales


class GowerCoding:
    """Makes a mixed table all numbers: each category becomes a whole number, and each gap NaN."""

    def __init__(self, X: Any, categorical: Any = None) -> None:
        if is_sparse(X):
            check_sparse_metric("gower")
        columns = as_columns(X)
        self.count = len(columns)
        self.categorical = (
            find_categorical(X, columns) if categorical is None else named_columns(categorical, X, self.count)
        )
        self.categories: list[list[Any]] = [[] for _ in self.categorical]

    def encode(self, X: Any, learn: bool = False) -> np.ndarray:
        """A category that was not learnt gets a new number, and so matches no fitted row."""
        columns, coding = as_columns(X), Coding(reference, self.count, self.categorical)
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
