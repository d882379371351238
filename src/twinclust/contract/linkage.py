"""The rules of hierarchies: which methods take which input, and what a linkage matrix and a cut must be."""

from collections.abc import Sequence
from math import inf
from numbers import Integral, Real
from typing import Any

from twinclust.contract import inputs, metrics

METHODS = ("single", "complete", "average", "weighted", "ward", "centroid", "median")
# These are defined by the clusters' centres, so they need Euclidean distances.
CENTRE_METHODS = ("ward", "centroid", "median")
# A merge can truly be lower than the one before. With other methods, only rounding can make it so.
INVERTING_METHODS = ("centroid", "median")

# Rows of a square table that are compared with their columns, to tell distances from data.
MIRRORED_ROWS = 16
# What the reference spends on a pair: a tuple, a float and their place in a dictionary.
BYTES_IN_DICT = 160
# Their distances surely fit, and wording a refusal would be a good part of the work.
FEW_ROWS = 200

Edge = tuple[float, int, int]  # a weight and two rows; for a merge, its height and a row of each cluster


def as_metric(points: Any, metric: Any, method: Any = "single") -> metrics.MetricLike:
    """The metric in force. As in SciPy, 1-D input is condensed distances, whichever metric is named."""
    inputs.check_choice("method", method, METHODS)
    metric = "euclidean" if metric is None else metric
    name = metrics.find_metric(metric).name
    if method in CENTRE_METHODS and name not in ("euclidean", "precomputed"):
        raise ValueError(
            f"{method} linkage needs Euclidean distances: with metric={name!r}, use 'average' linkage"
        )
    if hasattr(points, "ndim"):
        return "precomputed" if points.ndim == 1 else metric
    is_flat_list = isinstance(points, Sequence) and len(points) > 0 and isinstance(points[0], Real)
    return "precomputed" if is_flat_list else metric


def has_centroids(method: str, metric: metrics.Metric) -> bool:
    """Whether dissimilarities come from the clusters' centroids, not from Lance and Williams's formula."""
    return method in CENTRE_METHODS and not metric.is_precomputed


def check_not_distances(rows: Any) -> None:
    """Refuse checked rows that look like a matrix of distances. It applies where no metric is named."""
    n = len(rows)
    if n < 2 or len(rows[0]) != n:
        return
    sample = range(0, n, 1 + (n - 1) // MIRRORED_ROWS)
    rounding = metrics.ROUNDING * max(max(rows[i]) for i in sample)
    if (
        rounding > 0
        and all(abs(rows[i][i]) <= rounding for i in range(n))
        and all(abs(rows[i][j] - rows[j][i]) <= rounding for i in sample for j in range(n))
    ):
        raise ValueError(
            'the rows look like a square matrix of distances: pass metric="precomputed" if they are, '
            'or metric="euclidean" if they are not'
        )


def check_matrix_fits(method: str, n: int, bytes_each: int = metrics.BYTES_IN_ARRAY) -> None:
    if n <= FEW_ROWS:
        return
    advice = "use a sample, or the fast backend's 'ward' or 'single' linkage on the rows, which keep none"
    what = f"the distances that {method} clustering keeps for {n:,} rows"
    metrics.check_fits(what, metrics.pair_count(n), bytes_each, advice)


def too_far_apart(a: int, b: int) -> ValueError:
    return ValueError(
        f"rows {min(a, b)} and {max(a, b)} are infinitely far apart: "
        "rows that have no filled column in common need filling or dropping"
    )


def as_edges(edges: Any, n: int) -> list[tuple[int, int]]:
    """Each edge of a graph once, lower row first, in order. An edge from a row to itself is dropped."""
    pairs = set()
    for number, edge in enumerate(inputs.as_list(edges, "edges")):
        ends = inputs.as_list(edge, f"edge {number}")
        if len(ends) != 2 or not all(isinstance(end, int | Integral) and 0 <= int(end) < n for end in ends):
            raise ValueError(f"edge {number} must be a pair of row numbers from 0 to {n - 1}")
        pairs.add((int(min(ends)), int(max(ends))))
    return sorted((a, b) for a, b in pairs if a != b)


def check_has_rows(method: str, metric: metrics.Metric) -> None:
    if method in CENTRE_METHODS and metric.is_precomputed:
        raise ValueError(f"along a graph, {method} linkage needs the rows: with distances, use 'average'")


def check_connected(n: int, merges: int) -> None:
    if merges < n - 1:
        raise ValueError(f"the edges leave the rows in {n - merges} separate components: join them")


def as_merges(Z: Any) -> list[tuple[int, int, float]]:
    """The two clusters and the height in each row of a linkage matrix, checked."""
    rows = [inputs.as_list(row, f"row {i} of Z") for i, row in enumerate(inputs.as_list(Z, "Z"))]
    merges, unmerged = [], set(range(len(rows) + 1))
    for step, row in enumerate(rows):
        if len(row) != 4:
            raise ValueError(f"a linkage matrix has 4 columns, but row {step} of Z has {len(row)}")
        a, b, height = (inputs.as_number(value) for value in row[:3])
        if a is None or b is None or a == b or not {a, b} <= unmerged:
            raise ValueError(f"row {step} of Z does not join two clusters that exist and are still apart")
        if height is None or not 0 <= height < inf:
            raise ValueError(f"row {step} of Z has a height that is negative or not a finite number")
        merges.append((int(a), int(b), height))
        unmerged -= {a, b}
        unmerged.add(len(rows) + 1 + step)
    return merges


def as_cuts(n: int, n_clusters: Any, height: Any, bytes_each: int) -> list[Any]:
    """The counts or the heights to cut n rows at. With neither, every count from n down to 1."""
    if n_clusters is not None and height is not None:
        raise ValueError("give n_clusters or height, not both")
    given = n_clusters if height is None else height
    given = given.tolist() if hasattr(given, "tolist") else range(n, 0, -1) if given is None else given
    cuts: list[Any] = [given] if isinstance(given, Real) else inputs.as_list(given, "n_clusters or height")
    metrics.check_fits(f"{len(cuts):,} cuts of {n:,} rows", len(cuts) * n, bytes_each, "ask for fewer cuts")
    for cut in cuts:
        if height is None:
            inputs.check_cluster_count(cut, n)
        elif not isinstance(cut, Real) or cut != cut:
            raise ValueError(f"height must be a number, not {cut!r}")
    # As Python's numbers: NumPy's narrow ones would overflow, or round the heights that they meet.
    return [int(cut) if height is None else inputs.as_number(cut) for cut in cuts]


def as_gini_threshold(threshold: Any) -> float:
    if isinstance(threshold, bool) or not isinstance(threshold, Real) or not 0 <= float(threshold) <= 1:
        raise ValueError(f"gini_threshold must be a number from 0 to 1, not {threshold!r}")
    return float(threshold)
