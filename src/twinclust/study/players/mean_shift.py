"""Mean shift."""

from twinclust.study.tracing import marks
from twinclust.study.tracing.player import Player

PLAYERS = [
    Player(
        "mean_shift",
        [
            marks.centres("the peaks that are kept", "centres"),
            marks.focus("the window, as it climbs", "centre", radius="bandwidth"),
        ],
    ),
]
