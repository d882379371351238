"""The silhouette of any labels: as scores for the rows, and as their mean."""

from collections.abc import Iterable
from math import fsum
from typing import Any

import numpy as np

from twinclust.contract import inputs, metrics
from twinclust.contract.labels import NOISE
from twinclust.contract.mixed import is_missing
from twinclust.models.base import as_array, as_rng, numpy_rng, running, twin
from twinclust.models.remembered import as_metric


def silhouette_samples(
    X: Any,
    labels: Any,
    *,
    metric: str = "euclidean",
    noise_label: Any = None,
    backend: str = "fast",
    n_jobs: int | None = None,
) -> np.ndarray:
    """Each row's silhouette, from −1 (misplaced) to 1 (well placed). A row alone in its cluster scores 0.

    Parameters
    ----------
    X : table of rows or, with `metric="precomputed"`, a square or condensed matrix of distances
    labels : one for each row, of any type
    metric : "euclidean", "cosine", "nan_euclidean" or "precomputed"
    noise_label : the label of rows in no cluster, such as DBSCAN's −1
        They score 0, and no other row is compared with them. By default every label is a cluster.
    backend, n_jobs : as for `KMeans`
    """
    return widths(X, [labels], metric, None, None, noise_label, backend, n_jobs)[0]


def silhouette_score(
    X: Any,
    labels: Any,
    *,
    metric: str = "euclidean",
    sample_size: int | None = None,
    random_state: Any = None,
    noise_label: Any = None,
    backend: str = "fast",
    n_jobs: int | None = None,
) -> float:
    """The mean of `silhouette_samples`. With `sample_size`, among that many random rows."""
    return mean_width(widths(X, [labels], metric, sample_size, random_state, noise_label, backend, n_jobs)[0])


def silhouette_scores(
    X: Any,
    labellings: Iterable[Any],
    *,
    metric: str = "euclidean",
    sample_size: int | None = None,
    random_state: Any = None,
    noise_label: Any = None,
    backend: str = "fast",
    n_jobs: int | None = None,
) -> list[float]:
    """`silhouette_score` for several labellings of the same rows. They share distances and any sample."""
    each = widths(X, labellings, metric, sample_size, random_state, noise_label, backend, n_jobs)
    return [mean_width(values) for values in each]


def mean_width(values: np.ndarray) -> float:
    return fsum(values.tolist()) / len(values)


def widths(
    X: Any,
    labellings: Iterable[Any],
    metric: str,
    sample_size: int | None,
    random_state: Any,
    noise_label: Any,
    backend: str,
    n_jobs: int | None,
) -> list[np.ndarray]:
    condensed = metric == "precomputed" and np.ndim(X) == 1
    X = np.asarray(X) if condensed else as_array(X)
    count = metrics.condensed_rows(len(X)) if condensed else len(X)
    numbers = [cluster_numbers(labels, count, noise_label) for labels in labellings]
    if sample_size is not None:
        inputs.check_count("sample_size", sample_size, least=2)
        if sample_size < count:
            rows = np.sort(numpy_rng(as_rng(random_state)).permutation(count)[:sample_size])
            X = among(X, rows, count) if metric == "precomputed" else X[rows]
            numbers = [cluster_numbers(each[rows], len(rows), NOISE) for each in numbers]
    with running(backend, n_jobs):
        found = twin(backend).silhouettes(X, numbers, as_metric(metric))
    # Were noise left out of the mean, calling every hard row noise would raise the score.
    return [np.where(each == NOISE, 0.0, values) for each, values in zip(numbers, found, strict=True)]


def as_label_array(labels: Any) -> np.ndarray:
    """Labels as an array in which a −1 among names has not become text."""
    array = np.asarray(labels)
    return np.array(labels, object) if array.dtype.kind in "US" and array is not labels else array


def cluster_numbers(labels: Any, count: int, noise_label: Any) -> np.ndarray:
    """Labels of any type as numbers from 0 up, and `noise_label` as NOISE."""
    array = as_label_array(labels)
    if array.shape not in ((count,), (count, 1)):
        raise ValueError(f"labels has shape {array.shape}, but there must be one for each of {count} rows")
    if array.dtype == object:
        places: dict[Any, int] = {}
        numbers = np.array([places.setdefault(label, len(places)) for label in array.ravel()])
        names = list(places)
    else:
        distinct, numbers = np.unique(array.ravel(), return_inverse=True)
        names = distinct.tolist()
    if (np.ma.isMaskedArray(labels) and labels.mask.any()) or any(map(is_missing, names)):
        raise ValueError("labels has missing values: give those rows a label, or drop them")
    if noise_label is not None and noise_label in names:
        numbers[numbers == names.index(noise_label)] = NOISE
    return numbers


def among(distances: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """The distances among some of the rows, which are in order."""
    if distances.ndim == 2:
        metrics.check_square(*distances.shape)
        return distances[np.ix_(rows, rows)]
    starts = rows * (2 * count - rows - 3) // 2 - 1
    return np.concatenate([distances[start + rows[place + 1 :]] for place, start in enumerate(starts)])
