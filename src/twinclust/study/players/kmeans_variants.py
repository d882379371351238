"""k-means of one column, with size limits, and by mini-batches."""

from typing import Any

from twinclust.study.tracing import marks
from twinclust.study.tracing.player import Player


def run_in_hand(found: dict[str, Any]) -> list[int]:
    """The rows of the last run, for the prefix that has just been solved."""
    values = sorted({value for [value] in found["points"]})[found["best"] : found["stop"]]
    return [row for row, [value] in enumerate(found["points"]) if value in values]


PLAYERS = [
    Player(
        "natural_breaks",
        [
            marks.labels("each row's cluster, by the horizontal column alone", "labels"),
            marks.halos("the best last run of a prefix", run_in_hand),
        ],
        n=30,
    ),
    Player(
        "constrained_kmeans",
        [
            marks.labels("each row's cluster", "labels", "self.labels"),
            marks.centres("the centres, and their paths", "centres"),
        ],
        n=36,
        options=lambda rows, k: {"centres": rows[rows[:, 0].argsort()[:k]]},
    ),
    Player(
        "mini_batch_kmeans",
        [
            marks.centres("the running means, and their paths", "centres"),
            marks.halos("the batch", "drawn"),
        ],
        options=lambda rows, k: {"centres": rows[rows[:, 0].argsort()[:k]]},
    ),
]
