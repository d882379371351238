"""k-means, and two ways to start it."""

from twinclust.study.tracing import marks
from twinclust.study.tracing.player import Player

PLAYERS = [
    Player(
        "lloyd",
        [
            marks.labels("each row's cluster", "labels"),
            marks.centres("the centres, and their paths", "centres"),
            marks.halos("the rows being averaged", "rows", "members"),
            marks.focus("the row being assigned", "point"),
        ],
        # The leftmost rows are a poor start, which gives the centres somewhere to go.
        options=lambda rows, k: {"centres": rows[rows[:, 0].argsort()[:k]]},
    ),
    Player(
        "kmeans_plusplus",
        [
            marks.sizes("the chance of being drawn", "costs"),
            marks.centres("the chosen rows", "chosen"),
            marks.halos("the candidates", "candidates"),
        ],
        k=5,
    ),
    Player(
        "canopy_centres",
        [
            marks.centres("the canopies, with the tight radius", "centres", radius="tight"),
            marks.rings("still a candidate", "candidates"),
        ],
        k=6,
    ),
]
