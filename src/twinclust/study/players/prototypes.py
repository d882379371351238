"""k-modes and k-prototypes, whose categories are bands of the picture's two columns."""

from twinclust.study.tracing import marks
from twinclust.study.tracing.player import Player

MARKS = [
    marks.labels("each row's cluster; its categories are bands of the two columns", "labels"),
    marks.halos("the rows that place a centre", "rows", "members"),
]
PLAYERS = [Player("kmodes", MARKS), Player("kprototypes", MARKS)]
