"""k-modes and k-prototypes, whole fits. Quality: the cost of the centres found.

In `one`, every library runs once from its Cao start. In `default`, each uses its own default starts and
their number, with the same γ. The peers get small whole-number codes, the only form that FasterKModes takes.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from os import cpu_count
from typing import Any

import numpy as np

from benchmarks.data import SHARED, groups
from benchmarks.race import OURS, WORSE, Answer, Arrays, Call, Race

GAMMA = 0.5  # the default for standardised columns
MOST_FOR_KMODES = 1_000_000  # rows × columns × k; the kmodes package takes a long time on more


def survey(rows: int, columns: int, numeric: int) -> Arrays:
    """Overlapping groups. The first columns are standardised, and the rest cut into 2 to 9 answers."""
    table = groups(rows, columns, count=12)
    table = (table - table.mean(axis=0)) / table.std(axis=0)
    for column in range(numeric, columns):
        table[:, column] = np.digitize(table[:, column], np.linspace(-2, 2, 3 + column % 8)[1:-1])
    return {"table": table if numeric else table.astype(np.uint8), "numeric": np.array(numeric)}


def mushrooms() -> Arrays:
    """8,124 mushrooms, each described by 22 categories (Schlimmer 1987)."""
    text = np.loadtxt(SHARED / "classic" / "mushrooms.csv", str, delimiter=",", skiprows=1)
    codes = [np.unique(column, return_inverse=True)[1] for column in text.T[1:]]
    return {"table": np.column_stack(codes).astype(np.uint8), "numeric": np.array(0)}


def cost(found: Any, table: np.ndarray, numeric: np.ndarray) -> float:
    """Squared distance + γ × mismatches to the nearest centre, summed. Lower is better."""
    nearest, gamma = np.inf, GAMMA if numeric else 1
    for centre in np.asarray(found, float):
        squares = np.square(table[:, :numeric] - centre[:numeric]).sum(axis=1)
        nearest = np.minimum(nearest, squares + gamma * (table[:, numeric:] != centre[numeric:]).sum(axis=1))
    return float(np.sum(nearest))


def fit_like_kmodes(homes: tuple[str, str], table: np.ndarray, numeric: np.ndarray, **options: Any) -> Call:
    if numeric:
        kind = partial(import_module(homes[1]).KPrototypes, gamma=GAMMA)
    else:
        kind = import_module(homes[0]).KModes
    columns = {"categorical": list(range(numeric, table.shape[1]))} if numeric else {}

    def call() -> Answer:
        model = kind(random_state=0, **options).fit(table, **columns)
        return Answer(model.cluster_centroids_, model.n_iter_)

    return call


def fit_faster(table: np.ndarray, numeric: np.ndarray, **options: Any) -> Call:
    """FasterKModes compiles its kernels on first use, which is left out of the time."""
    from FasterKModes import FasterKModes, FasterKPrototypes

    options |= {"random_state": 0, "print_log": False, "n_jobs": cpu_count()}

    def call() -> Answer:
        if not numeric:
            modes = FasterKModes(**options)
            modes.fit(table)
            return Answer(modes.C)
        model = FasterKPrototypes(gamma=GAMMA, **options)
        model.fit(table, list(range(numeric, table.shape[1])))
        return Answer(np.hstack([model.Cnum + model.Xnum_mean, model.Ccat]))

    call()
    return call


def race(name: str, data: Callable[[], Arrays], cells: int, k: int, starts: str) -> Race:
    contenders: dict[str, Any] = {OURS: partial(fit_like_kmodes, (OURS, OURS)), "FasterKModes": fit_faster}
    if cells * k <= MOST_FOR_KMODES and (starts == "one" or name.startswith("kmodes")):
        contenders["kmodes"] = partial(fit_like_kmodes, ("kmodes.kmodes", "kmodes.kprototypes"))
    options = {"n_clusters": k} | ({"init": "cao", "n_init": 1} if starts == "one" else {})
    return Race(f"{name}-k{k}-{starts}", data, contenders, cost, options)


def survey_race(rows: int, columns: int, numeric: int, k: int, starts: str) -> Race:
    name = f"{'kprototypes' if numeric else 'kmodes'}/survey-{rows}x{columns}"
    return race(name, partial(survey, rows, columns, numeric), rows * columns, k, starts)


RACES = [
    each
    for starts in ("one", "default")
    for each in (
        survey_race(300, 8, 0, 4, starts),
        race("kmodes/mushrooms-8124x22", mushrooms, 8124 * 22, 5, starts),
        survey_race(20_000, 20, 0, 8, starts),
        survey_race(30_000, 100, 0, 20, starts),
        replace(survey_race(300, 6, 3, 4, starts), aside=WORSE if starts == "one" else ""),
        survey_race(20_000, 12, 6, 8, starts),
        survey_race(100_000, 30, 10, 16, starts),
    )
]
