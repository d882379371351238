"""Lloyd's algorithm from given centres, for fewer iterations than it needs to converge. Quality: inertia."""

from functools import partial

import numpy as np

from benchmarks.data import Dataset, birch1, digits, embeddings, groups, pixels, uniform
from benchmarks.race import Answer, Call, Race
from benchmarks.races._kmeans import FITTERS, inertia, points_and_centres


def superkmeans(points: np.ndarray, centres: np.ndarray, k: int, iterations: int) -> Call:
    """SuperKMeans takes no start, so it draws its own random rows. It labels no rows at the end."""
    from superkmeans import SuperKMeans

    def call() -> Answer:
        model = SuperKMeans(
            k,
            points.shape[1],
            hierarchical=False,
            iters=iterations,
            early_termination=False,
            sampling_fraction=1.0,
            max_points_per_cluster=len(points),
        )
        found = model.train(np.asarray(points, dtype=np.float32))
        return Answer(found, len(model.iteration_stats))

    return call


def race(dataset: Dataset, k: int, iterations: int) -> Race:
    return Race(
        name=f"lloyd/{dataset}-k{k}",
        data=partial(points_and_centres, dataset, k),
        contenders={**FITTERS, "SuperKMeans": superkmeans},
        quality=inertia,
        options={"k": k, "iterations": iterations},
    )


RACES = [
    race(Dataset(groups, 200, 2), k=5, iterations=5),
    race(Dataset(digits, 1797, 64), k=10, iterations=10),
    race(Dataset(birch1, 100_000, 2), k=100, iterations=20),
    race(Dataset(pixels, 273_280, 3, bits=32), k=16, iterations=20),
    race(Dataset(groups, 1_000_000, 3), k=64, iterations=30),
    race(Dataset(groups, 1_000_000, 16), k=8, iterations=30),
    race(Dataset(groups, 200_000, 32, bits=32), k=256, iterations=25),
    race(Dataset(uniform, 200_000, 50), k=100, iterations=25),
    race(Dataset(embeddings, 60_000, 384, bits=32), k=512, iterations=20),
    race(Dataset(embeddings, 20_000, 768, bits=32), k=64, iterations=10),
]
