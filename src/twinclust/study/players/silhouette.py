"""The silhouette."""

from twinclust.study.tracing import marks
from twinclust.study.tracing.player import Player

PLAYERS = [
    Player(
        "silhouette_samples",
        [
            marks.labels("the clusters being judged", "labels"),
            marks.halos("the cluster being measured to", "members"),
            marks.sizes("the mean distance to the row's own cluster", "own"),
            marks.bars("each row's silhouette", "silhouette_samples()"),
        ],
        n=36,
    ),
]
