"""How good `AutoCluster` and `choose_k` are beside their peers: `python -m benchmarks.automatic fresh`."""

from collections.abc import Callable
from math import isqrt

import click
import numpy as np
from sklearn import cluster, metrics, mixture, neighbors

from benchmarks.labelled_tables import FRESH, HALVES, Labelled, labelled_tables
from benchmarks.sentences import sentences
from benchmarks.shapes import clouds, generated_shapes, public_shapes
from twinclust import choose_k, silhouette_scores
from twinclust.selection.autocluster import AutoCluster

Method = Callable[[np.ndarray, int], np.ndarray]


def hdbscan_recipe(X: np.ndarray, _: int) -> np.ndarray:
    """Noise joins the nearest cluster."""
    labels = cluster.HDBSCAN(isqrt(len(X)), min_samples=5, copy=True).fit_predict(X)
    kept = labels >= 0
    return neighbors.KNeighborsClassifier(1).fit(X[kept], labels[kept]).predict(X) if kept.any() else labels


def best_silhouette(X: np.ndarray, _: int) -> np.ndarray:
    fits = [cluster.KMeans(k, random_state=0).fit_predict(X) for k in range(2, 21)]
    return fits[np.argmax(silhouette_scores(X, fits))]


def lumbermark(X: np.ndarray, k: int) -> np.ndarray:
    from lumbermark import Lumbermark

    return Lumbermark(n_clusters=k).fit_predict(X)


METHODS: dict[str, Method] = {
    "AutoCluster()": lambda X, _: AutoCluster(random_state=0).fit_predict(X),
    "HDBSCAN recipe": hdbscan_recipe,
    "k-means, best silhouette": best_silhouette,
    "choose_k": lambda X, _: choose_k(X, random_state=0, verbose=False).labels,
    "AutoCluster(k)": lambda X, k: AutoCluster(k, random_state=0).fit_predict(X),
    "Lumbermark(k)": lumbermark,
    "GaussianMixture(k)": lambda X, k: mixture.GaussianMixture(k, random_state=0).fit_predict(X),
}
SUITES: dict[str, Callable[[str], dict[str, Labelled]]] = {
    "generated": generated_shapes,
    "public": public_shapes,
    "tables": labelled_tables,
    "sentences": sentences,
    "clouds": clouds,
}


def mean_score(method: Method, sets: dict[str, Labelled]) -> float:
    """The mean adjusted Rand index, noise aside. On clouds it is the share that are called one cluster."""
    scores = (
        metrics.adjusted_rand_score(y[y >= 0], method(X, int(y.max()) + 1)[y >= 0]) for X, y in sets.values()
    )
    return sum(scores) / len(sets)


@click.command()
@click.argument("half", type=click.Choice([*HALVES, FRESH]))
@click.option("--suite", "suites", multiple=True, default=list(SUITES), type=click.Choice(list(SUITES)))
@click.option("--method", "methods", multiple=True, default=list(METHODS), type=click.Choice(list(METHODS)))
def main(half: str, suites: tuple[str, ...], methods: tuple[str, ...]) -> None:
    """Print each method's mean score on each suite."""
    for suite in suites:
        sets = SUITES[suite](half)
        for name in methods if sets else ():
            click.echo(f"{suite} ({len(sets)} sets), {name}: {mean_score(METHODS[name], sets):.3f}")


if __name__ == "__main__":
    main()
