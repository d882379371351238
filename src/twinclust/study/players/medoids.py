"""k-medoids and affinity propagation."""

from typing import Any

from twinclust.study.tracing import marks
from twinclust.study.tracing.player import Player


def favourites(variables: dict[str, Any]) -> list[tuple[int, int]]:
    """Each row, and the row for which its availability and responsibility add up to most."""
    totals = [
        list(map(sum, zip(a, r, strict=True))) for a, r in zip(variables["a"], variables["r"], strict=True)
    ]
    return [(i, row.index(max(row))) for i, row in enumerate(totals) if any(row)]


PLAYERS = [
    Player(
        "kmedoids",
        [
            marks.labels("each row's nearest medoid", lambda variables: variables["assignment"].labels),
            marks.centres("a medoid", "medoids"),
            marks.focus("the candidate, tried in place of each medoid", "candidate"),
        ],
        n=30,
        options=lambda rows, k: {"medoids": rows.sum(axis=1).argsort()[:k]},  # a poor start, in one corner
    ),
    Player(
        "affinity_propagation",
        [
            marks.labels("each row's cluster", "labels"),
            marks.edges("from a row to the exemplar that it now favours", favourites),
            marks.rings("an exemplar", "exemplars"),
        ],
        n=15,
        options=lambda rows, k: {"convergence_iter": 5},
    ),
]
