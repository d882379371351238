"""The graph of spectral clustering, on moons between which no link is strong."""

from typing import Any

from twinclust.study.tracing import marks
from twinclust.study.tracing.player import Player, moons


def weighed_links(variables: dict[str, Any]) -> list[tuple[int, int]]:
    return [(i, j) for i in range(len(variables["weights"])) for j in variables["indices"][i]]


PLAYERS = [
    Player(
        "neighbour_graph",
        [
            marks.edges("a link that has been weighed", weighed_links),
            marks.sizes("a row's scale: its mean distance to its neighbours", "scales"),
            marks.focus("the row in hand", "i"),
        ],
        shape=moons,
        n=40,
        k=2,
        options=lambda rows, k: {"k": min(4, len(rows) - 1)},
    ),
]
