"""The rules of DBSCAN and HDBSCAN, and of the search for neighbours."""

import numpy as np

from twinclust.contract.labels import NOISE
from twinclust.study.answers import matching
from twinclust.study.extras import quickest_backend
from twinclust.study.rulebook import Arguments, Convention, Fields, Rule, Rulebook
from twinclust.study.rules import COPIES, close

# Each order of two tied edges comes up half the time, so this many shuffles all but surely try both.
SHUFFLES = 20


def distances(arguments: Arguments) -> np.ndarray:
    """From each query, or else each point, to each point."""
    points, queries, metric = arguments["points"], arguments.get("queries"), arguments["metric"]
    if metric == "precomputed":
        return points if queries is None else queries
    return np.asarray(
        quickest_backend().pairwise_distances(points if queries is None else queries, points, metric)
    )


def points_and_eps(rows: np.ndarray, k: int, rng: np.random.Generator) -> Arguments:
    """An eps at which some of the rows are core rows. Among whole numbers, it is one of their distances."""
    table = np.sort(distances({"points": rows, "metric": "euclidean"}), axis=1)
    eps = float(np.quantile(table[:, min(4, len(rows) - 1)], rng.uniform(0.3, 0.8), method="lower"))
    return {"eps": (eps if eps.is_integer() else 1.001 * eps) or 1.0}


def lies_on_the_edge(arguments: Arguments) -> bool | str:
    edge = np.argwhere(distances(arguments) == arguments["eps"])
    return len(edge) > 0 and f"rows {edge[0][0]} and {edge[0][1]} are exactly eps apart"


def is_contested(arguments: Arguments) -> bool | str:
    labels, is_core = map(np.asarray, quickest_backend().dbscan(**arguments))
    for row, near in enumerate(distances(arguments) <= arguments["eps"]):
        if len(set(labels[near & is_core])) > 1:
            return f"row {row} is a border row of more than one cluster"
    return False


def marks_noise_otherwise(arguments: Arguments, expected: Fields, found: Fields) -> bool | str:
    mark = found["labels"][expected["labels"].index(NOISE)]
    labels = [NOISE if label == mark else label for label in found["labels"]]
    is_mark = mark is None or mark == 0 or mark < NOISE
    return (
        is_mark and bool(matching(expected["labels"], labels)) and f"It marks noise with {mark}, and not −1."
    )


def turns_on_tied_edges(arguments: Arguments) -> bool:
    """Whether HDBSCAN's clusters can change if edges of one weight are taken one at a time."""
    hdbscan, size = quickest_backend().hdbscan, arguments["min_cluster_size"]
    labels, table = list(hdbscan(**arguments).labels), distances(arguments)
    cores = np.sort(table, axis=1)[:, (arguments["min_samples"] or size) - 1]
    reach = np.maximum(table, np.maximum.outer(cores, cores)) * (1 - np.eye(len(table)))
    rng = np.random.default_rng(0)
    for _ in range(SHUFFLES):
        jitter = 1e-12 * rng.random(reach.shape)
        if list(hdbscan(reach * (1 + (jitter + jitter.T)), size, 1, "precomputed").labels) != labels:
            return True
    return False


def asked(arguments: Arguments) -> np.ndarray:
    """The distances among which each query chooses."""
    table = distances(arguments).astype(float)
    if arguments.get("queries") is None:
        np.fill_diagonal(table, np.inf)
    return table


def has_tied_neighbours(arguments: Arguments) -> bool:
    return bool((np.diff(np.sort(asked(arguments), axis=1)[:, : arguments["k"] + 1]) == 0).any())


def orders_ties_otherwise(arguments: Arguments, expected: Fields, found: Fields) -> bool:
    indices = np.array(found["indices"])
    are_distinct = indices.min() >= 0 and all(len(set(row)) == len(row) for row in found["indices"])
    return are_distinct and close(
        expected["distances"], np.take_along_axis(asked(arguments), indices, axis=1)
    )


def column(*values: float) -> list[list[float]]:
    return [[value] for value in values]


DBSCAN = Rulebook(
    [
        COPIES,
        Rule(
            "boundary",
            "A row at exactly `eps` is a neighbour.",
            [
                {"points": column(0, 1), "eps": 1.0, "min_samples": 2},
                {"points": column(0, 1, 2, 3, 8), "eps": 5.0, "min_samples": 5},
            ],
            lies_on_the_edge,
        ),
        Rule(
            "shared borders",
            "A border row stays in the first cluster that reaches it, in row order.",
            [
                {"points": column(*values), "eps": 45.0, "min_samples": 5}
                for values in (
                    (0, 1, 2, 20, 60, 100, 118, 119, 120),
                    (120, 119, 118, 100, 60, 20, 2, 1, 0),
                    (0, 1, 2, 20, 60, 90, 118, 119, 120),  # the later cluster is nearer
                    (60, 0, 90, 118, 119, 120, 20, 1, 2),  # and has the lower row beside it
                )
            ],
            is_contested,
        ),
        Rule(
            "core rows", "A core row has `min_samples` rows within `eps`, itself among them.", field="is_core"
        ),
    ],
    [Convention("It marks noise otherwise.", marks_noise_otherwise)],
    options={"min_samples": [1, 2, 3, 8]},
    arguments=points_and_eps,
    sizes=[(5, 1, 1), (7, 1, 2), (12, 1, 2), (16, 2, 2), (11, 9, 2), (24, 2, 3), (32, 3, 4), (40, 2, 5)],
)
HDBSCAN = Rulebook(
    [Rule("ties", "All the edges of one weight are taken at once.", when=turns_on_tied_edges)],
    [
        Convention(
            "It takes edges of one weight one at a time, as scikit-learn does.", lambda *_: True, "ties"
        )
    ],
)
NEAREST_NEIGHBORS = Rulebook(
    [
        Rule(
            "ties",
            "Of points equally far, the lowest comes first.",
            [
                {"points": column(-1, 1, 3), "k": 1, "queries": column(0)},
            ],
            has_tied_neighbours,
        ),
        Rule(
            "queries",
            "With no queries, each point asks, and leaves out itself but not its copies.",
            [{"points": column(4, 4), "k": 1, "queries": None}],
        ),
        Rule("distances", "Each neighbour comes with its distance, not the square.", field="distances"),
    ],
    [Convention("It takes equally far points in another order.", orders_ties_otherwise, "ties")],
)
