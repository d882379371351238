"""Whole hierarchies, from rows or from condensed distances. Quality: the sum of the merges' heights."""

from functools import partial
from importlib import import_module

import numpy as np

from benchmarks.data import Dataset, digits, embeddings, groups, pixels, uniform
from benchmarks.race import OURS, Answer, Arrays, Call, Contender, Race

MOST_SCIPY_ROWS = 100  # SciPy is never the fastest, so it is timed only where that costs little
MOST_MATRIX_ROWS = 8_000
MOST_VECTOR_COLUMNS = 50  # beyond this, fastcluster with its matrix beats the peers that keep none


def load(dataset: Dataset, precomputed: bool) -> Arrays:
    from scipy.spatial.distance import pdist

    return {"points": pdist(dataset.load()) if precomputed else dataset.load()}


def calling(module: str, function: str, points: np.ndarray, method: str) -> Call:
    build = getattr(import_module(module), function)
    return lambda: Answer(build(points, method)[:, 2])


def quitefastmst(points: np.ndarray, method: str) -> Call:
    """It returns the sorted edges, and is spared turning them into a linkage matrix."""
    spanning_tree = import_module("quitefastmst").mst_euclid
    return lambda: Answer(spanning_tree(points)[0])


def diana(points: np.ndarray) -> Call:
    from twinclust import DivisiveClustering

    return lambda: Answer(DivisiveClustering().fit(points).distances_)


def total_height(heights: np.ndarray, **arrays: np.ndarray) -> float:
    return float(heights.sum())


def race(method: str, dataset: Dataset, precomputed: bool = False, peers: bool = True) -> Race:
    """Without `peers`, the race shows only that a large table can be done, and in how much memory."""
    from_rows = not precomputed and method in ("single", "ward", "centroid", "median")
    is_narrow = from_rows and dataset.columns <= MOST_VECTOR_COLUMNS
    entrants: dict[str, tuple[bool, Contender]] = {
        "SciPy": (dataset.rows <= MOST_SCIPY_ROWS, partial(calling, "scipy.cluster.hierarchy", "linkage")),
        "fastcluster": (dataset.rows <= MOST_MATRIX_ROWS, partial(calling, "fastcluster", "linkage")),
        "fastcluster, vector": (
            is_narrow and dataset.rows <= 10_000,
            partial(calling, "fastcluster", "linkage_vector"),
        ),
        "quitefastmst": (is_narrow and method == "single", quitefastmst),
    }
    contenders = {name: contender for name, (runs, contender) in entrants.items() if runs and peers}
    return Race(
        name=f"linkage/{method}-{dataset}{'-precomputed' * precomputed}",
        data=partial(load, dataset, precomputed),
        contenders={OURS: partial(calling, "twinclust", "linkage"), **contenders},
        quality=total_height,
        options={"method": method},
    )


DIVIDED = Dataset(groups, 5_000, 8)

RACES = [
    race("single", Dataset(groups, 500_000, 3)),
    race("single", Dataset(pixels, 273_280, 3)),
    race("single", Dataset(groups, 50_000, 8)),
    race("single", Dataset(embeddings, 2_500, 384)),
    race("single", Dataset(groups, 4_000, 8), precomputed=True),
    race("single", Dataset(groups, 100, 4), precomputed=True),
    race("single", Dataset(groups, 1_000_000, 3), peers=False),
    race("complete", Dataset(groups, 8_000, 8)),
    race("complete", Dataset(digits, 1_797, 64)),
    race("average", Dataset(groups, 200, 4)),
    race("average", Dataset(groups, 4_000, 8), precomputed=True),
    race("average", Dataset(groups, 8_000, 32)),
    race("weighted", Dataset(uniform, 4_000, 2)),
    race("weighted", Dataset(embeddings, 2_500, 384)),
    race("ward", Dataset(groups, 200, 4)),
    race("ward", Dataset(groups, 200, 30)),
    race("ward", Dataset(groups, 4_000, 8), precomputed=True),
    race("ward", Dataset(groups, 10_000, 8)),
    race("ward", Dataset(embeddings, 2_500, 384)),
    race("ward", Dataset(groups, 300, 5_000)),
    race("ward", Dataset(embeddings, 5_000, 128)),
    race("ward", Dataset(groups, 200_000, 8), peers=False),
    race("centroid", Dataset(groups, 10_000, 3)),
    race("centroid", Dataset(digits, 1_797, 64)),
    race("median", Dataset(uniform, 10_000, 2)),
    race("median", Dataset(uniform, 4_000, 50)),
    Race(f"linkage/diana-{DIVIDED}", partial(load, DIVIDED, False), {OURS: diana}, total_height),
]
