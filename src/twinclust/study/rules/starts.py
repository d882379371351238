"""The rules of the ways to choose starting rows: k-means++, farthest first and canopies."""

from collections.abc import Callable

import numpy as np

from twinclust.study.extras import quickest_backend
from twinclust.study.rulebook import Arguments, Convention, Fields, Rule, Rulebook
from twinclust.study.rules import has_tied_minimum


def as_first_copies(arguments: Arguments, fields: Fields) -> Fields:
    """Row numbers, though the answer gave the rows themselves. Copies of a row count as the first."""
    rows = arguments["points"].tolist()
    return {
        "result": [rows.index(each if isinstance(each, list) else rows[each]) for each in fields["result"]]
    }


def runs_out(arguments: Arguments) -> bool:
    points, weights = np.asarray(quickest_backend().prepare(arguments["points"])), arguments["weights"]
    if arguments["metric"] == "cosine":
        points = points / np.linalg.norm(points, axis=1, keepdims=True)
    return len(np.unique(points if weights is None else points[weights > 0], axis=0)) < arguments["k"]


def meets_a_tie(arguments: Arguments) -> bool:
    fast, points = quickest_backend(), arguments["points"]
    chosen = fast.farthest_first(**arguments)
    distances = np.asarray(fast.centre_distances(points, points[chosen], arguments["metric"]))
    return len(chosen) > 1 and has_tied_minimum(-np.minimum.accumulate(distances, axis=1).T[:-1])


def lies_on_the_edge(radius: str, centres: str) -> Callable[[Arguments], bool]:
    def when(arguments: Arguments) -> bool:
        distances = quickest_backend().centre_distances(
            arguments["points"], arguments[centres], arguments["metric"]
        )
        return bool(np.isclose(distances, arguments[radius], rtol=1e-12, atol=0).any())

    return when


def points_and_radius(rows: np.ndarray, k: int, rng: np.random.Generator) -> Arguments:
    return {"tight": float(np.linalg.norm(rows.std(axis=0)) * rng.uniform(0.3, 1.2))}


KMEANS_PLUSPLUS = Rulebook(
    [
        # On these, another way of weighing the rows shows in how often each is drawn.
        Rule(
            "basics",
            "Each centre is drawn in proportion to its squared distance from the others.",
            [
                {"points": [[0], [0], [5], [5], [-7]], "k": 2},
                {"points": [[0, 0], [1, 0], [0, 3], [7, 1]], "k": 3},
            ],
        ),
        Rule(
            "no rows left",
            "Once every row lies on a centre, further centres are drawn as the first was.",
            [{"points": [[0], [0], [5]], "k": 3}],
            runs_out,
        ),
    ],
    [
        Convention(
            "It draws one candidate for each centre, where the reference is greedy.", options={"trials": 1}
        )
    ],
    options={"trials": [1, 5]},
    tidy=as_first_copies,
)
FARTHEST_FIRST = Rulebook(
    [
        Rule(
            "ties",
            "Of rows equally far, it takes the lowest.",
            [{"points": [[0], [-3], [3]], "k": 2}],
            meets_a_tie,
        )
    ]
)
CANOPY_CENTRES = Rulebook(
    [
        Rule(
            "boundary",
            "A row at exactly `tight` is struck off.",
            [{"points": [[0], [2]], "tight": 2.0}],
            lies_on_the_edge("tight", "points"),
        )
    ],
    arguments=points_and_radius,
)
CANOPY_MEMBERS = Rulebook(
    [
        Rule(
            "boundary",
            "A row at exactly `loose` is a member.",
            [{"points": [[0], [2]], "canopies": [[0]], "loose": 2.0}],
            lies_on_the_edge("loose", "canopies"),
        )
    ]
)
