"""Default calls on shapes drawn from a seed, against scikit-learn's: `python -m benchmarks.random_shapes`."""

import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from statistics import geometric_mean
from time import perf_counter
from typing import Any, NamedTuple
from warnings import simplefilter

import click
import numpy as np

from benchmarks.data import Dataset, embeddings, groups, uniform
from benchmarks.runner import UNSET

REPEATS = 2


class Work(NamedTuple):
    peer: str  # the module of scikit-learn that has the name
    most_rows: int  # so that the peer takes about a second at most
    most_columns: int


WORK = {
    "KMeans": Work("cluster", 50_000, 500),
    "MiniBatchKMeans": Work("cluster", 50_000, 500),
    "BisectingKMeans": Work("cluster", 50_000, 500),
    "GaussianMixture": Work("mixture", 10_000, 30),
    "DBSCAN": Work("cluster", 10_000, 500),
    "HDBSCAN": Work("cluster", 4_000, 100),
    "OPTICS": Work("cluster", 1_000, 100),
    "MeanShift": Work("cluster", 300, 30),
    "Birch": Work("cluster", 3_000, 100),
    "AgglomerativeClustering": Work("cluster", 4_000, 500),
    "SpectralClustering": Work("cluster", 1_500, 30),
    "AffinityPropagation": Work("cluster", 600, 100),
    "KNeighborsClassifier": Work("neighbors", 10_000, 500),
    "silhouette_score": Work("metrics", 5_000, 500),
}


class Shape(NamedTuple):
    name: str
    dataset: Dataset
    k: int

    def __str__(self) -> str:
        return f"{self.name}/{self.dataset}-k{self.k}"


def draw(rng: np.random.Generator) -> Shape:
    def log_uniform(low: int, high: int) -> int:
        return round(np.exp(rng.uniform(np.log(low), np.log(high))))

    name = str(rng.choice(list(WORK)))
    rows, columns = log_uniform(100, WORK[name].most_rows), log_uniform(2, WORK[name].most_columns)
    make = (groups, uniform, embeddings)[rng.integers(3)]
    return Shape(name, Dataset(make, rows, columns, int(rng.choice([32, 64]))), log_uniform(2, 30))


def default_call(library: str, shape: Shape) -> Callable[[], Any]:
    """Nothing is given but what a user must give: k, a radius or labels."""
    module = library if library == "twinclust" else f"sklearn.{WORK[shape.name].peer}"
    function, rows = getattr(import_module(module), shape.name), shape.dataset.load()
    labels = np.arange(len(rows)) % shape.k
    match shape.name:
        case "silhouette_score":
            return lambda: function(rows, labels)
        case "KNeighborsClassifier":
            return lambda: function().fit(rows, labels).predict(rows)
        case "DBSCAN":
            eps = np.median([np.partition(np.linalg.norm(rows - row, axis=1), 5)[5] for row in rows[:50]])
            return lambda: function(float(eps)).fit(rows)
        case "HDBSCAN" | "OPTICS" | "MeanShift" | "AffinityPropagation":
            return lambda: function().fit(rows)
        case "Birch" | "AgglomerativeClustering":
            return lambda: function(n_clusters=shape.k).fit(rows)
    return lambda: function(shape.k, random_state=0).fit(rows)


def measure(library: str, shape: Shape) -> tuple[float, float]:
    """The best time after a call that warms up, and the loss: NaN if the method minimises none."""
    simplefilter("ignore")
    call, times = default_call(library, shape), []
    result = call()
    for _ in range(REPEATS):
        start = perf_counter()
        call()
        times.append(perf_counter() - start)
    has_loss = shape.name.endswith("KMeans") or shape.name == "GaussianMixture"
    return min(times), -result.score(shape.dataset.load()) if has_loss else np.nan


@click.command()
@click.option("--seed", default=0)
@click.option("--count", default=200)
def main(seed: int, count: int) -> None:
    """Time every shape with one library, then with the other in a new process, and list the worst first."""
    for name in UNSET:
        os.environ.pop(name, None)
    rng = np.random.default_rng(seed)
    shapes = [draw(rng) for _ in range(count)]
    measured = []
    for library in ("twinclust", "scikit-learn"):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            measured.append(np.array(list(process.map(measure, [library] * count, shapes))).T)
    (our_times, our_losses), (their_times, their_losses) = measured
    ratios = their_times / our_times
    excess = (our_losses - their_losses) / abs(their_losses)
    for i in np.argsort(ratios):
        loss = "" if np.isnan(excess[i]) else f"  loss {excess[i]:+.1%}"
        click.echo(f"{ratios[i]:8.2f}×  {1000 * our_times[i]:8.2f} ms  {shapes[i]}{loss}")
    click.echo(
        f"Geometric mean {geometric_mean(ratios):.1f}×. Of {count}, {sum(ratios < 2)} are under 2×, "
        f"{sum(ratios < 1)} are behind, and {sum(excess > 0.01)} have a loss over 1% higher."
    )


if __name__ == "__main__":
    main()
