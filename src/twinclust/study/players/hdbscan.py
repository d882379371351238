"""HDBSCAN and Genie."""

from twinclust.study.tracing import marks
from twinclust.study.tracing.player import Player, moons

PLAYERS = [
    Player(
        "hdbscan",
        [
            marks.sizes("a row's core distance", "cores"),
            marks.edges("the spanning tree of mutual reachability", "tree", "edges"),
            marks.labels("each row's cluster in the tree, then as selected", "tree.last_clusters", "labels"),
            marks.halos("the parts into which a cluster comes apart", "parts"),
        ],
        shape=moons,
        n=40,
        options=lambda rows, k: {"min_samples": 3},
    ),
    Player(
        "genie",
        [
            marks.edges("the spanning tree", "edges"),
            marks.merges("the merges so far", "merges"),
            marks.halos("the pair being merged", lambda v: v["merges"][-1][1:]),
        ],
        shape=moons,
        n=24,
    ),
]
