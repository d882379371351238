"""OPTICS."""

from twinclust.study.tracing import marks
from twinclust.study.tracing.player import Player, moons

PLAYERS = [
    Player(
        "optics",
        [
            marks.bars("reachability so far, in the order of the walk", "reachability"),
            marks.order("", "ordering"),
            marks.rings("visited", "ordering"),
            marks.focus("the row in hand", "row"),
        ],
        shape=moons,
        options=lambda rows, k: {"min_samples": 4},
    ),
]
