"""Whole fits: k-means++, then Lloyd's algorithm. Quality: inertia.

Each library draws its own seeds. In `fit` all then run the same number of iterations. In `converge` those
with a stopping rule follow their default one, so the luck of the draw counts: read the iterations too.
"""

from dataclasses import replace
from functools import partial

from benchmarks.data import Dataset, digits, embeddings, groups, housing, uniform
from benchmarks.race import WORSE, Race
from benchmarks.races._kmeans import FITTERS, fit_estimator, for_each_estimator, inertia, points_only


def race(dataset: Dataset, k: int, iterations: int | None = None) -> Race:
    return Race(
        name=f"{'fit' if iterations else 'converge'}/{dataset}-k{k}",
        data=partial(points_only, dataset),
        contenders=FITTERS if iterations else for_each_estimator(fit_estimator),
        quality=inertia,
        options={"k": k, "iterations": iterations},
    )


RACES = [
    replace(race(Dataset(groups, 200, 4), k=3), aside=WORSE),
    race(Dataset(digits, 1797, 64), k=10),
    race(Dataset(groups, 10_000, 8), k=10),
    race(Dataset(groups, 500_000, 20), k=50),
    race(Dataset(groups, 200, 4), k=8, iterations=3),
    race(Dataset(housing, 20_433, 9), k=12, iterations=15),
    race(Dataset(uniform, 1_000_000, 2, bits=32), k=16, iterations=15),
    race(Dataset(embeddings, 10_000, 768, bits=32), k=32, iterations=10),
]
