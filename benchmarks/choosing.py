"""How often each way of choosing k is right: `python -m benchmarks.choosing [METHOD ...]`."""

from collections.abc import Iterator

import click
import numpy as np

from benchmarks.data import SHARED
from benchmarks.suites import crowded, formless, grouped
from twinclust import choose_k
from twinclust.selection.methods import METHODS

PEER = "scikit-learn"
FIRST_SEED = 1000  # the methods' constants were set on seeds below this
PUBLIC = ("s1", "s2", "a1", "r15", "d31", "unbalance", "hepta", "tetra")


def public() -> Iterator[tuple[np.ndarray, int]]:
    """Nine public sets, if they are beside the checkout."""
    if SHARED.is_dir():
        for name in PUBLIC:
            labels = np.loadtxt(SHARED / "shapes" / f"{name}.labels0.gz")
            yield np.loadtxt(SHARED / "shapes" / f"{name}.data.gz"), len(set(labels))
        yield np.loadtxt(SHARED / "classic" / "ruspini.csv", delimiter=",", skiprows=1)[:, 1:], 4


def answer(method: str, X: np.ndarray, largest: int) -> int:
    if method != PEER:
        return choose_k(X, None if method == "auto" else largest, method, random_state=0, verbose=False).k
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    labels = {k: KMeans(k, random_state=0).fit_predict(X) for k in range(2, largest + 1)}
    return max(labels, key=lambda k: silhouette_score(X, labels[k]))


@click.command()
@click.argument("methods", nargs=-1, type=click.Choice(["auto", *METHODS, PEER]))
@click.option("--sets", default=100, help="How many sets of each generated kind.")
@click.option("--first-seed", default=FIRST_SEED)
def main(methods: tuple[str, ...], sets: int, first_seed: int) -> None:
    """Print a row of a Markdown table for each method. k runs to 20, or to 40 where there are over 15."""
    seeds = range(first_seed, first_seed + sets)
    suites = {make.__name__: list(map(make, seeds)) for make in (grouped, crowded, formless)}
    suites["public"] = list(public())
    click.echo(f"| method | {' | '.join(suites)} |\n{'| --- ' * (len(suites) + 1)}|")
    for method in methods or ("auto", *METHODS, PEER):
        right = [
            [answer(method, X, 40 if k > 15 else 20) == k for X, k in suite] for suite in suites.values()
        ]
        click.echo(f"| {method} | {' | '.join(f'{sum(each)} of {len(each)}' for each in right)} |")


if __name__ == "__main__":
    main()
