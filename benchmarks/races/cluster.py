"""Lloyd's algorithm on a Dask cluster of one process a core, with the rows already on the workers.

The memory shown is the calling process's alone. Quality: inertia.
"""

import os
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.data import Dataset, groups
from benchmarks.race import OURS, Answer, Call, Contender, Race
from benchmarks.races._kmeans import fit_estimator, inertia, points_and_centres

CHUNK_BYTES = 128 << 20  # Dask's own default


def on_cluster(module: str, points: np.ndarray, centres: np.ndarray, k: int, iterations: int) -> Call:
    import dask.array as da
    from distributed import Client, wait

    estimator, cores = import_module(module).KMeans, os.cpu_count() or 1
    client = Client(n_workers=cores, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    parts = np.array_split(points, cores * -(-points.nbytes // (cores * CHUNK_BYTES)))
    workers = list(client.nthreads())
    futures = [client.scatter(part, workers=workers[i % cores], direct=True) for i, part in enumerate(parts)]
    blocks = [
        da.from_delayed(future, part.shape, part.dtype) for future, part in zip(futures, parts, strict=True)
    ]
    rows = da.concatenate(blocks).persist()
    wait(rows)
    # A small fit first, so that no worker imports or compiles anything in the timed call.
    estimator(k, init=centres, max_iter=1).fit(
        rows.map_blocks(lambda block: block[:1000]).compute_chunk_sizes()
    )

    def call(client: Any = client) -> Answer:  # the cluster lasts as long as this function
        model = estimator(k, init=centres, max_iter=iterations, tol=0.0).fit(rows)
        return Answer(model.cluster_centers_, model.n_iter_)

    return call


def race(rows: int, rival: str, contender: Contender, goal: float) -> Race:
    dataset = Dataset(groups, rows, 16)
    return Race(
        name=f"cluster/{rival}/{dataset}-k64",
        data=partial(points_and_centres, dataset, 64),
        contenders={OURS: partial(on_cluster, "twinclust"), rival: contender},
        quality=inertia,
        options={"k": 64, "iterations": 20},
        goal=goal,
        aside="against our own threads" if rival == "threads" else "",
    )


RACES = [
    race(1_000_000, "dask-ml", partial(on_cluster, "dask_ml.cluster"), goal=3),
    # Against our own threads the goal is to take at most 1.5 times as long; the others show the growth.
    *(race(rows, "threads", partial(fit_estimator, "twinclust"), goal=0) for rows in (2_500_000, 5_000_000)),
    race(10_000_000, "threads", partial(fit_estimator, "twinclust"), goal=1 / 1.5),
]
