"""Nearest neighbours."""

from twinclust.study.tracing import marks
from twinclust.study.tracing.player import Player

PLAYERS = [
    Player(
        "nearest_neighbors",
        [
            marks.focus("the query", "i"),
            marks.edges(
                "to its k nearest rows",
                lambda v: [(i, j) for i, near in enumerate(v["indices"]) for j in near],
                lambda v: [(v["i"], j) for _, j in v["nearest()"]],
            ),
        ],
        n=30,
        options=lambda rows, k: {"queries": None},
    ),
]
