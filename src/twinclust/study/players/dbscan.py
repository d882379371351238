"""DBSCAN."""

from twinclust.study.tracing import marks
from twinclust.study.tracing.player import Player, moons

PLAYERS = [
    Player(
        "dbscan",
        [
            marks.labels("each row's cluster; grey is noise, or not yet reached", "labels"),
            marks.rings("a core row", "is_core"),
            marks.halos("waiting to draw in its neighbours", "frontier"),
            marks.focus("the row whose neighbours are sought, within eps", "i", radius="eps"),
        ],
        shape=moons,
        options=lambda rows, k: {"min_samples": 4},
    ),
]
