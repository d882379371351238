"""The rules of kernel k-means and its matrix."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from twinclust.study.extras import quickest_backend
from twinclust.study.rulebook import Arguments, Convention, Fields, Rule, Rulebook
from twinclust.study.rules import TOLERANCE


def steps(arguments: Arguments) -> Iterator[Any]:
    fit = quickest_backend().kernel_kmeans
    return (fit(**arguments | {"max_iter": count}) for count in range(fit(**arguments).iterations + 1))


def weights_of(arguments: Arguments) -> np.ndarray:
    return np.ones(len(arguments["gram"])) if arguments["weights"] is None else arguments["weights"]


def meets_a_tie(arguments: Arguments) -> bool:
    for fit in steps(arguments):
        mass = (np.asarray(fit.members)[:, None] == np.unique(fit.members)) * weights_of(arguments)[:, None]
        shares = mass[:, mass.any(axis=0)] / mass.sum(axis=0)[mass.any(axis=0)]
        products = arguments["gram"] @ shares
        costs = np.sort((shares * products).sum(axis=0) - 2 * products, axis=1)
        if (np.diff(costs[:, :2]) <= TOLERANCE * abs(costs).max()).any():
            return True
    return False


def goes_empty(arguments: Arguments) -> bool | str:
    clusters, has_weight = set(range(max(arguments["members"]) + 1)), weights_of(arguments) > 0
    for labels in (arguments["members"], *(fit.labels for fit in steps(arguments))):
        if empty := clusters - set(np.asarray(labels)[has_weight]):
            return f"cluster {min(empty)} went empty; the reference refills it"
    return False


def lets_it_go(arguments: Arguments, expected: Fields, found: Fields) -> bool:
    """Whether fewer clusters are left, and no row would leave its own."""
    used, members = np.unique(found["labels"], return_inverse=True)
    again = quickest_backend().kernel_kmeans(**arguments | {"members": members, "max_iter": 0})
    return len(used) < len(set(expected["labels"])) and list(again.labels) == list(members)


def linear(values: list[int], members: list[int]) -> Arguments:
    return {"gram": [[x * y for y in values] for x in values], "members": members}


def gram_and_members(rows: np.ndarray, k: int, rng: np.random.Generator) -> Arguments:
    """Bands along the first column, which leave the iterations something to do."""
    ranks = np.argsort(np.argsort(rows[:, 0], kind="stable"))
    return {"members": np.minimum(ranks // max(1, len(rows) // (k + 1)), k - 1)}


KERNEL_KMEANS = Rulebook(
    [
        Rule(
            "ties",
            "A row equally near two centres goes to the lower-numbered.",
            [linear([0, 4, 6], [0, 0, 1])],
            meets_a_tie,
        ),
        Rule(
            "empty clusters",
            "An empty cluster takes the row farthest from its own centre.",
            [
                linear([0, 2, 20, 24], [0, 1, 1, 2]),
                linear([0, 2, 20, 22], [0, 1, 1, 2]),  # two rows are equally far
                linear([0, 2, 4, 20, 200], [0, 0, 0, 2, 2]),  # the farthest is left alone
            ],
            goes_empty,
        ),
        Rule("inertia", "The inertia adds up each row's squared distance to its centre.", field="inertia"),
        Rule("iterations", "An iteration is one move of the centres.", field="iterations"),
    ],
    [
        Convention(
            "It also counts the last pass, in which nothing changes.",
            lambda _, expected, found: found["iterations"] == expected["iterations"] + 1,
            "iterations",
        ),
        Convention(
            "It lets an empty cluster go.",
            lets_it_go,
            "empty clusters",
        ),
    ],
    arguments=gram_and_members,
)
KERNEL_MATRIX = Rulebook(
    [
        Rule(
            name,
            f"The polynomial kernel is (γ x·y + coef0)^degree, whatever `{name}` is.",
            [{"points": [[1], [2]], "kernel": "polynomial", "gamma": 0.5, name: value}],
        )
        for name, value in (("degree", 2), ("coef0", 3.0))
    ],
    options={"kernel": ["linear", "polynomial"]},
)
