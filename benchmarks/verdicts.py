"""How often `Segmenter`'s verdict is right on generated tables: python -m benchmarks.verdicts [TABLES] [SEED]

A verdict is right if it calls no table without groups more than "slices", calls real groups "distinct" when
they are the segments, and never says that a gap parts two halves of one group.
"""

import sys
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from twinclust import Segmenter

Rng = np.random.Generator
Rows = tuple[np.ndarray, np.ndarray]  # a table, and each row's true group


def noise(rng: Rng, count: int) -> Rows:
    """Independent columns: normal, even, skewed, counts and ratings."""
    draws = [
        lambda: rng.normal(size=count),
        lambda: rng.random(count),
        lambda: rng.lognormal(0, rng.uniform(0.3, 1.2), count),
        lambda: rng.poisson(rng.uniform(1, 8), count),
        lambda: rng.integers(1, 6, count),
    ]
    columns = [draws[kind]() for kind in rng.integers(len(draws), size=rng.integers(2, 11))]
    return np.column_stack(columns), np.zeros(count, int)


def one_cloud(rng: Rng, count: int) -> Rows:
    """Correlated columns, some of them skewed."""
    width = rng.integers(2, 9)
    rows = rng.normal(size=(count, 2)) @ rng.normal(size=(2, width)) + rng.normal(size=(count, width))
    rows /= rows.std(axis=0)
    return np.where(rng.random(width) < 0.3, np.exp(0.7 * rows), rows), np.zeros(count, int)


def copied_columns(rng: Rng, count: int) -> Rows:
    """Noise, with one column repeated once or twice with tax added and a little error."""
    rows, groups = noise(rng, count)
    errors = rng.normal(0, rng.uniform(0, 0.15) * rows[:, 0].std(), (count, rng.integers(1, 3)))
    return np.hstack([rows, 1.2 * rows[:, :1] + errors]), groups


def clump_beside_a_cloud(rng: Rng, count: int) -> Rows:
    width, groups = rng.integers(2, 6), (rng.random(count) < rng.uniform(0.25, 0.55)).astype(int)
    cloud = rng.normal(size=(count, width)) + rng.normal(size=(count, 1)) * rng.uniform(-1, 1, width)
    clump = rng.normal(size=(count, width)) * 0.15 + rng.uniform(4, 6, width) * rng.choice([-1, 1], width)
    return np.where(groups[:, None], clump, cloud), groups


def real_groups(rng: Rng, count: int) -> Rows:
    """Two to six groups of unequal sizes, whose nearest centres are 6 to 9 deviations apart."""
    k, width = int(rng.integers(2, 7)), rng.integers(2, 9)
    while True:
        centres = rng.normal(size=(k, width))
        distances = np.linalg.norm(centres[:, None] - centres, axis=2)[np.triu_indices(k, 1)]
        if distances.max() < 3 * distances.min():
            break
    sizes = rng.uniform(1, 2.2, k)
    groups = rng.choice(k, count, p=sizes / sizes.sum())
    return centres[groups] * rng.uniform(6, 9) / distances.min() + rng.normal(size=(count, width)), groups


KINDS: list[Callable[[Rng, int], Rows]] = [
    noise,
    one_cloud,
    copied_columns,
    clump_beside_a_cloud,
    real_groups,
]


def judged(
    kind: Callable[[Rng, int], Rows], seed: int, sizes: tuple[int, int] = (150, 2000)
) -> tuple[str, bool]:
    """The verdict on one table, and whether it is right. Every other clump's table is cut in three."""
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    rows, groups = kind(rng, int(np.exp(rng.uniform(*np.log(sizes)))))
    k = 3 if kind is clump_beside_a_cloud and seed % 2 else None
    fitted = Segmenter(k).fit(pd.DataFrame(rows * 10.0 ** rng.integers(0, 4, rows.shape[1])).add_prefix("x"))
    verdict = fitted.verdict_.kind
    if not groups.any():
        return verdict, verdict == "slices"
    if adjusted_rand_score(groups, fitted.labels_) > 0.9 and len(fitted.names_) == groups.max() + 1:
        return verdict, verdict == "distinct"
    homes = pd.crosstab(fitted.labels_, groups).idxmax(axis=1)
    parted = [set(homes[group]) for group in fitted.findings_.standing.groups()]
    cuts_only = sum(map(len, parted)) == len(parted) == groups.max() + 1
    return verdict, verdict == "partial" and cuts_only


def main(tables: int = 100, first_seed: int = 0) -> None:
    for kind in KINDS:
        found = [judged(kind, seed) for seed in range(first_seed, first_seed + tables)]
        verdicts = ", ".join(
            f"{count} {verdict}" for verdict, count in Counter(each for each, _ in found).most_common()
        )
        wrong = [first_seed + place for place, (_, right) in enumerate(found) if not right]
        print(f"{kind.__name__:22} {tables - len(wrong)} of {tables} right: {verdicts}; wrong seeds: {wrong}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
