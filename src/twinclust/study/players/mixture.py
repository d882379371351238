"""The Gaussian mixture."""

from twinclust.study.tracing import marks
from twinclust.study.tracing.player import Player, stretched

PLAYERS = [
    Player(
        "em",
        [
            marks.ellipses("each Gaussian, at one and two standard deviations", "mixture"),
            marks.centres("the means, and their paths", "mixture.means", "centres"),
            marks.shares("each row's likeliest component", "r", "responsibilities"),
        ],
        shape=stretched,
        n=90,
        options=lambda rows, k: {"max_iter": 40, "tol": 1e-4},
    ),
]
