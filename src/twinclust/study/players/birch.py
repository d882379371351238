"""BIRCH."""

from twinclust.models.birch import subclusters
from twinclust.study.tracing import marks
from twinclust.study.tracing.player import Player

PLAYERS = [
    Player(
        "birch",
        [
            marks.centres(
                "a subcluster",
                lambda found: [feature.mean for feature in subclusters(found["root"])],
                radius="threshold",
            ),
            marks.focus("the row being inserted", "point"),
        ],
        options=lambda rows, k: {"branching_factor": 4},
    ),
]
