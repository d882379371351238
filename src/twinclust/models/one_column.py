"""On one column, k-means has an exact answer that is quick to find. `KMeans` returns it where it can."""

from typing import Any

import numpy as np

from twinclust.contract.inputs import VANISHING_SQUARES
from twinclust.contract.results import Partition
from twinclust.contract.storage import is_lazy, is_mapped
from twinclust.models.input.fit_data import Problem, repeated

MOST_CLUSTERS = 1000  # time and memory grow with k², and at this many it takes seconds
MOST_GATHERED = 10_000_000  # rows of a memory map or a Dask collection; each takes about 60 bytes


def has_exact_answer(rows: Any, k: int, metric: str) -> bool:
    count, columns = rows.shape
    fits_in_memory = count <= MOST_GATHERED or not (is_lazy(rows) or is_mapped(rows))
    return columns == 1 and metric == "euclidean" and k <= MOST_CLUSTERS and fits_in_memory


def gathered(problem: Problem, rows: Any) -> Problem:
    """The same problem with its column in one dense array."""
    if isinstance(rows, np.ndarray) and not is_mapped(rows):
        return problem
    everything = np.arange(rows.shape[0])
    whole = problem.part(everything)  # fetches any chunks, with their weights
    return whole._replace(points=whole.rows(everything))


def exact_partition(problem: Problem, k: int) -> Partition:
    """The natural breaks of the column, with k centres even if it has fewer distinct values."""
    best = problem.twin.natural_breaks(problem.points, k, problem.weights)
    if not np.square(np.diff(best.centres, axis=0)).all():
        raise ValueError(VANISHING_SQUARES)  # no distance could tell those centres apart
    return best._replace(centres=repeated(best.centres, k))
