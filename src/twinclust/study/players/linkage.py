"""Hierarchies, from below and from above."""

from twinclust.study.tracing import marks
from twinclust.study.tracing.player import Player

PLAYERS = [
    Player(
        "linkage",
        [
            marks.merges("the merges so far", "merges"),
            marks.edges("the rows that stand for two merged clusters", "merges", "edges"),
            marks.halos("the pair being merged", lambda v: v["merges"][-1][1:]),
        ],
        n=24,
    ),
    Player(
        "diana",
        [
            marks.splits("the splits so far", "splits"),
            marks.halos("the splinter group", "splinter"),
        ],
        n=24,
    ),
]
