"""The silhouette of any labels: as scores for the rows, and as their mean."""

from collections.abc import Iterable
from contextlib import suppress
from math import fsum
from typing import Any

import numpy as np

from twinclust.contract import inputs, metrics
from twinclust.contract.labels import NOISE, check_comparable
from twinclust.contract.mixed import is_missing
from twinclust.contract.sparse import as_csr, is_sparse
from twinclust.models.base import as_rng, numpy_rng, running, twin
from twinclust.models.remembered import Remembered, remember


def silhouette_samples(
    X: Any,
    labels: Any,
    *,
    metric: Any = "euclidean",
    noise_label: Any = None,
    backend: str = "fast",
    n_jobs: int | None = None,
    **metric_params: Any,
) -> np.ndarray:
    """Each row's silhouette, from −1 (misplaced) to 1 (well placed). A row alone in its cluster scores 0.

    Parameters
    ----------
    X : table of rows or, with `metric="precomputed"`, a square or condensed matrix of distances
    labels : one for each row, of any type
    metric : any of docs/metrics.md
    noise_label : the label of rows in no cluster, such as DBSCAN's −1
        They score 0, and no other row is compared with them. By default every label is a cluster.
    backend, n_jobs : as for `KMeans`
    **metric_params : the metric's own, such as Minkowski's `p`
    """
    with running(backend, n_jobs):
        return widths(backend, as_known(X, metric, metric_params), [labels], noise_label)[0]


def silhouette_score(
    X: Any,
    labels: Any,
    *,
    metric: Any = "euclidean",
    sample_size: int | None = None,
    random_state: Any = None,
    noise_label: Any = None,
    backend: str = "fast",
    n_jobs: int | None = None,
    **metric_params: Any,
) -> float:
    """The mean of `silhouette_samples`. With `sample_size`, among that many random rows."""
    with running(backend, n_jobs):
        known = as_known(X, metric, metric_params)
        return mean_width(widths(backend, known, [labels], noise_label, sample_size, random_state)[0])


def silhouette_scores(
    X: Any,
    labellings: Iterable[Any],
    *,
    metric: Any = "euclidean",
    sample_size: int | None = None,
    random_state: Any = None,
    noise_label: Any = None,
    backend: str = "fast",
    n_jobs: int | None = None,
    **metric_params: Any,
) -> list[float]:
    """`silhouette_score` for several labellings of the same rows. They share distances and any sample."""
    with running(backend, n_jobs):
        known = as_known(X, metric, metric_params)
        each = widths(backend, known, labellings, noise_label, sample_size, random_state)
    return [mean_width(values) for values in each]


def mean_width(values: np.ndarray) -> float:
    return fsum(values.tolist()) / len(values)


def as_known(X: Any, metric: Any, metric_params: dict[str, Any]) -> Remembered:
    """Here the distances may also be condensed."""
    if metric == "precomputed" and is_sparse(X):
        X = every_distance(as_csr(X, "X"))
    if metric == "precomputed" and np.ndim(X) == 1:
        return Remembered(np.asarray(X), metric)
    return remember(X, metric, None, metric_params)


def row_count(known: Remembered) -> int:
    return metrics.condensed_rows(len(known)) if known.rows.ndim == 1 else len(known)


def every_distance(graph: Any) -> np.ndarray:
    """A sparse matrix as a dense one. It may leave out a 0, as is shown by the two rows being alike."""
    metrics.check_square(*graph.shape)
    coinciding = np.ravel(graph.argmin(axis=1))
    if abs(graph - graph[coinciding]).max() > metrics.ROUNDING * graph.max():
        raise ValueError("the score needs every distance, and this sparse graph holds only some")
    return graph.toarray()


def widths(
    backend: str,
    known: Remembered,
    labellings: Iterable[Any],
    noise_label: Any,
    sample_size: int | None = None,
    random_state: Any = None,
) -> list[np.ndarray]:
    count = row_count(known)
    numbers = [cluster_numbers(labels, count, noise_label) for labels in labellings]
    if sample_size is not None:
        inputs.check_count("sample_size", sample_size, least=2)
        if sample_size < count:
            rows = np.sort(numpy_rng(as_rng(random_state)).permutation(count)[:sample_size])
            is_matrix = known.is_precomputed
            known = known.with_rows(among(known.rows, rows, count)) if is_matrix else known.subset(rows)
            numbers = [cluster_numbers(each[rows], len(rows), NOISE) for each in numbers]
    if known.foreign is None:
        found = twin(backend).silhouettes(known.rows, numbers, known.metric)
    else:
        found = [widths_by_blocks(known, each) for each in numbers]
    # Were noise left out of the mean, calling every hard row noise would raise the score.
    return [np.where(each == NOISE, 0.0, values) for each, values in zip(numbers, found, strict=True)]


def widths_by_blocks(known: Remembered, labels: np.ndarray) -> np.ndarray:
    """Under a foreign metric, of which the twins would need all n × n distances at once."""
    order = np.argsort(labels, kind="stable")[np.count_nonzero(labels == NOISE) :]
    _, starts, clusters, sizes = np.unique(labels[order], True, True, True)
    check_comparable(len(sizes))
    found = np.zeros(len(labels))
    for rows, distances in known.subset(order).blocks():
        if not 0 <= distances.min() <= distances.max() < np.inf:
            raise ValueError("the silhouette needs distances that are finite and not negative")
        own_cluster = np.arange(len(rows)), clusters[rows]
        distances[np.arange(len(rows)), rows] = 0
        totals, others = np.add.reduceat(distances, starts, axis=1), sizes[clusters[rows]] - 1
        own = totals[own_cluster] / np.maximum(others, 1)
        totals[own_cluster] = np.inf
        other = (totals / sizes).min(axis=1)
        scale = np.where((others > 0) & (own != other), np.maximum(own, other), np.inf)
        found[order[rows]] = (other - own) / scale
    return found


def as_label_array(labels: Any) -> np.ndarray:
    """Labels as an array in which a −1 among names has not become text."""
    array = np.asarray(labels)
    return np.array(labels, object) if array.dtype.kind in "US" and array is not labels else array


def cluster_numbers(labels: Any, count: int, noise_label: Any) -> np.ndarray:
    """Labels of any type as numbers from 0 up, sorted if they can be, and `noise_label` as NOISE."""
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
    clusters = [place for place, name in enumerate(names) if name != noise_label]
    with suppress(TypeError):
        clusters = sorted(clusters, key=names.__getitem__)
    ranks = np.full(len(names), NOISE)
    ranks[clusters] = range(len(clusters))
    return ranks[numbers]


def among(distances: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """The distances among some of the rows, which are in order."""
    if distances.ndim == 2:
        metrics.check_square(*distances.shape)
        return distances[np.ix_(rows, rows)]
    starts = rows * (2 * count - rows - 3) // 2 - 1
    return np.concatenate([distances[start + rows[place + 1 :]] for place, start in enumerate(starts)])
