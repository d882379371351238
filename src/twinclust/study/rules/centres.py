"""The rules of Lloyd's two steps, which k-means, k-modes and k-prototypes share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from twinclust.contract.mixed import MISSING
from twinclust.study.answers import fields_of
from twinclust.study.extras import quickest_backend
from twinclust.study.rulebook import HUGE_TOL, Arguments, Convention, Fields, Rule, Rulebook
from twinclust.study.rules import agree, close, has_tied_minimum

TIE = "A row equally near two centres goes to the lower-numbered."
EMPTY = "empty clusters"
REFILL = "An empty cluster takes the row farthest from its own centre, in any cluster with two distinct rows."
# Moves up to this size, or up to this share of a centre's own size, pass for none in common stopping tests.
SMALL_MOVE, SMALL_SHARE = 1e-2, 1e-5


def take(table: Any, rows: Any) -> Any:
    """Some rows of a table, or of both halves of a mixed one."""
    return tuple(take(half, rows) for half in table) if isinstance(table, tuple) else np.asarray(table)[rows]


@dataclass(frozen=True)
class Alternation:
    """One such algorithm, by its name, with the table of distances from its rows to any centres."""

    name: str
    distances: Callable[[Arguments, Any], Any]

    def run(self, arguments: Arguments, **changes: Any) -> Any:
        return getattr(quickest_backend(), self.name)(**arguments | changes)

    def steps(self, arguments: Arguments) -> Iterator[Any]:
        """The fit as it starts, and after each iteration until it stops."""
        yield (fit := self.run(arguments, max_iter=0))
        for _ in range(self.run(arguments).iterations):
            yield (fit := self.run(arguments, centres=fit.centres, max_iter=1))

    def meets_a_tie(self, arguments: Arguments) -> bool:
        return any(has_tied_minimum(self.distances(arguments, fit.centres)) for fit in self.steps(arguments))

    def members(self, arguments: Arguments, fit: Any) -> list[np.ndarray]:
        has_weight = True if arguments["weights"] is None else arguments["weights"] > 0
        k = np.shape(self.distances(arguments, fit.centres))[1]
        return [np.flatnonzero((np.asarray(fit.labels) == cluster) & has_weight) for cluster in range(k)]

    def goes_empty(self, arguments: Arguments) -> bool | str:
        for fit in self.steps(arguments):
            for cluster, rows in enumerate(self.members(arguments, fit)):
                if not len(rows):
                    return f"cluster {cluster} went empty; the reference refills it"
        return False

    def refitted(self, arguments: Arguments, fit: Any) -> Iterator[tuple[int, Any, Any]]:
        """Each cluster that has rows, as a fit of its own before and after its centre moves."""
        name, table = next(iter(arguments.items()))
        for cluster, rows in enumerate(self.members(arguments, fit)):
            if len(rows):
                weights = None if arguments["weights"] is None else arguments["weights"][rows]
                own = {name: take(table, rows), "centres": take(fit.centres, [cluster]), "weights": weights}
                yield cluster, self.run(arguments, **own, max_iter=0), self.run(arguments, **own, max_iter=1)

    def leaves_empty(self, arguments: Arguments, expected: Fields, found: Fields) -> bool:
        fit = self.run(arguments, max_iter=0)
        for _ in range(arguments["max_iter"]):
            centres, labels = take(fit.centres, slice(None)), list(fit.labels)
            for cluster, _, after in list(self.refitted(arguments, fit)):
                for half, moved in zip(halves(centres), halves(after.centres), strict=True):
                    half[cluster] = moved[0]
            if list((fit := self.run(arguments, centres=centres, max_iter=0)).labels) == labels:
                break
        return agree(fields_of(fit), found, but=["iterations"])

    def is_settled(self, arguments: Arguments, expected: Fields, found: Fields) -> bool:
        """Whether each row is at its nearest centre, and no centre could be placed better."""
        centres = found["centres"] if "centres" in found else (found["numbers"], found["codes"])
        fit = self.run(arguments, centres=centres, max_iter=0)
        gains = (close(before.inertia, after.inertia) for _, before, after in self.refitted(arguments, fit))
        return agree(fields_of(fit), found, but=["iterations"]) and all(gains)

    def refills_otherwise(self, arguments: Arguments, expected: Fields, found: Fields) -> bool:
        used = len(set(found["labels"])) == len(set(expected["labels"]))
        return used and self.is_settled(arguments, expected, found)

    def has_old_labels(self, arguments: Arguments, expected: Fields, found: Fields) -> bool:
        earlier = self.run(arguments, max_iter=expected["iterations"] - 1)
        return agree(expected | {"labels": earlier.labels}, found, but=["inertia", "iterations"])

    def rules(self, ties: list[Arguments], empty: list[Arguments]) -> list[Rule]:
        return [
            Rule("ties", TIE, ties, self.meets_a_tie),
            Rule(EMPTY, REFILL, empty, self.goes_empty),
            Rule("inertia", "The inertia adds up each row's cost at its final centre.", field="inertia"),
            Rule("iterations", "An iteration is one move of the centres.", field="iterations"),
        ]

    def conventions(self) -> list[Convention]:
        return [
            Convention("It leaves an empty cluster's centre where it is.", self.leaves_empty, EMPTY),
            Convention("It refills an empty cluster in another way.", self.refills_otherwise, EMPTY),
            Convention(
                "Cut short, it returns the labels from before the last move.", self.has_old_labels, "max_iter"
            ),
            Convention(
                "It also counts the last pass, in which nothing changes.",
                lambda _, expected, found: found["iterations"] == expected["iterations"] + 1,
                "iterations",
            ),
        ]


def halves(table: Any) -> tuple[Any, ...]:
    return table if isinstance(table, tuple) else (table,)


def to_centres(arguments: Arguments, centres: Any) -> Any:
    return quickest_backend().centre_distances(arguments["points"], centres, arguments["metric"])


def to_prototypes(arguments: Arguments, centres: Any) -> Any:
    if "codes" in arguments:
        return quickest_backend().prototype_distances((None, arguments["codes"]), (None, centres))
    return quickest_backend().prototype_distances(arguments["points"], centres, arguments["gamma"])


def stops_at(arguments: Arguments, found: Fields) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each iteration at which k-means could have stopped with this answer, with its old and new centres."""
    fits = list(KMEANS.steps(arguments | {"tol": 0.0}))
    for count, (old, new) in enumerate(pairwise(fits), start=1):
        endings = [(new.centres, new.labels), (new.centres, old.labels), (old.centres, old.labels)]
        if any(agree({"centres": centres, "labels": labels}, found) for centres, labels in endings):
            yield count, np.asarray(old.centres), np.asarray(new.centres)


def reads_tol_otherwise(arguments: Arguments, expected: Fields, found: Fields) -> bool:
    return any(count <= 2 or arguments["tol"] < HUGE_TOL for count, _, _ in stops_at(arguments, found))


def stops_on_small_moves(arguments: Arguments, expected: Fields, found: Fields) -> bool:
    return any(np.allclose(old, new, SMALL_SHARE, SMALL_MOVE) for _, old, new in stops_at(arguments, found))


def has_tied_mode(algorithm: Alternation) -> Callable[[Arguments], bool]:
    def when(arguments: Arguments) -> bool:
        codes = halves(next(iter(arguments.values())))[-1]
        weights = np.ones(len(codes)) if arguments["weights"] is None else arguments["weights"]
        clusters = (rows for fit in algorithm.steps(arguments) for rows in algorithm.members(arguments, fit))
        votes = (
            np.bincount(column - MISSING, weights[rows], 2)[1:]
            for rows in clusters
            if len(rows)
            for column in codes[rows].T
        )
        return any(has_tied_minimum([-each]) for each in votes)

    return when


def categorical(algorithm: Alternation, gaps: list[Arguments], **more: Any) -> Rulebook:
    """The rulebook of k-modes or k-prototypes. `gaps` are examples with missing numbers."""

    def example(codes: list[list[int]], centres: list[list[int]], **options: Any) -> Arguments:
        if algorithm.name == "kmodes":
            return {"codes": codes, "centres": centres, **options}
        return {"points": ([[0]] * len(codes), codes), "centres": ([[0]] * len(centres), centres), **options}

    ties = [example([[0, 0], [0, 0], [1, 1], [1, 1], [0, 1]], [[0, 0], [1, 1]])]
    empty = [
        example([[0, 0], [0, 0], [0, 1]], [[0, 0], [2, 2]]),
        example([[2, 1], [0, 0], [0, 0], [0, 1]], [[0, 0], [2, 2]], weights=[0, 1, 1, 1]),
    ]
    modes = [example([[0, 2], [0, 1]], [[0, 2]]), example([[0, 1], [0, 2]], [[0, 1]])]
    gaps = [example([[0, MISSING], [0, MISSING], [0, 1]], [[0, 0]]), *gaps]
    rules = [
        *algorithm.rules(ties, empty),
        Rule("tied modes", "Of tied categories, the mode is the lowest.", modes, has_tied_mode(algorithm)),
        Rule("missing values", "A code of −1 or a NaN adds to no cost, mode or mean.", gaps),
    ]
    conventions = [
        *algorithm.conventions(),
        Convention("It picks another of the equally common categories.", algorithm.is_settled, "tied modes"),
        Convention("It does not leave missing values out.", lambda *_: True, "missing values"),
    ]
    return Rulebook(rules, conventions, **more)


def clear_categories(rows: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """k patterns in turn, with a cell changed here and there: cutting a table at random ties everywhere."""
    n, d = len(rows), 2 * rows.shape[1] + 3
    patterns = np.argsort(rng.random((k + 2, d)), axis=0)
    return np.where(rng.random((n, d)) < 0.15, rng.integers(k + 2, size=(n, d)), patterns[np.arange(n) % k])


def codes_and_centres(rows: np.ndarray, k: int, rng: np.random.Generator) -> Arguments:
    codes = clear_categories(rows, k, rng)
    return {
        "codes": codes,
        "centres": codes[:k] if rng.random() < 0.5 else codes[rng.permutation(len(codes))[:k]],
    }


def mixed_and_centres(rows: np.ndarray, k: int, rng: np.random.Generator) -> Arguments:
    points = rows, clear_categories(rows, k, rng)
    return {"points": points, "centres": take(points, np.arange(k))}


KMEANS = Alternation("lloyd", to_centres)
TIED = [{"points": [[0], [2], [4]], "centres": centres} for centres in ([[0], [4]], [[4], [0]])]
EMPTIED: list[Arguments] = [
    {"points": [[0], [2], [10], [14]], "centres": [[1], [11], [100]]},
    {"points": [[0], [2], [4], [40]], "centres": [[1], [30], [100]]},  # the farthest row is alone
    {"points": [[0], [0], [20], [25], [31]], "centres": [[-8], [27], [100]]},  # or has only a copy
    {"points": [[0], [4], [14], [20], [22]], "centres": [[-100], [3], [19], [100]]},
    {"points": [[0], [4], [-50], [100]], "centres": [[1], [100]], "weights": [1, 1, 0, 0]},
]
# The centres start at one end of a line, and creep along it for 22 iterations.
SLOW: Arguments = {"points": [[x**1.5] for x in range(40)], "centres": [[x**1.5] for x in range(8)]}
LLOYD = Rulebook(
    [
        *KMEANS.rules(TIED, EMPTIED),
        Rule("convergence", "It goes on until no label changes, however many iterations that takes.", [SLOW]),
        Rule(
            "tol",
            "It stops once Σ move² is at most `tol` × the least squared gap of two centres.",
            [{"points": [[0], [3], [6], [15]], "centres": [[0], [4]], "tol": 0.25}],
        ),
    ],
    [
        *KMEANS.conventions(),
        Convention(
            "Its `tol` is not a share of the squared gap between centres.", reads_tol_otherwise, "tol"
        ),
        Convention("It stops when the centres barely move, though rows still change.", stops_on_small_moves),
    ],
)
# The two squares are one bit apart, and have the same root.
ONE_ROOT = {"points": [[0, 0]], "centres": [[1, 2**-26], [1, 0]]}
NEAREST_CENTRES = Rulebook(
    [
        Rule("ties", TIE, TIED, lambda given: has_tied_minimum(to_centres(given, given["centres"]))),
        Rule(
            "near ties", "Squared distances that differ only in their last digits are told apart.", [ONE_ROOT]
        ),
    ]
)
KMODES = categorical(Alternation("kmodes", to_prototypes), [], arguments=codes_and_centres)
KPROTOTYPES = categorical(
    Alternation("kprototypes", to_prototypes),
    [{"points": ([[1], [np.nan], [3], [9]], [[0], [0], [0], [1]]), "centres": ([[9], [0]], [[1], [0]])}],
    arguments=mixed_and_centres,
)
