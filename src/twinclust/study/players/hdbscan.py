"""HDBSCAN and Genie."""

from typing import Any

from twinclust.contract.linkage import Edge
from twinclust.study.tracing import marks
from twinclust.study.tracing.player import Player, moons


def in_row_order(variables: Any, name: str) -> list[Edge]:
    """Genie numbers the rows by their values, and the picture as they were given."""
    order = variables["order"]
    return [(weight, order[a], order[b]) for weight, a, b in variables[name]]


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
            marks.edges("the spanning tree", lambda v: in_row_order(v, "edges")),
            marks.merges("the merges so far", lambda v: in_row_order(v, "merges")),
            marks.halos("the pair being merged", lambda v: in_row_order(v, "merges")[-1][1:]),
        ],
        shape=moons,
        n=24,
    ),
]
