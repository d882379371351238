"""The players of `twinclust trace`. Each module here is one family, and holds `PLAYERS`."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from twinclust.study.tracing import marks
from twinclust.study.tracing.player import Player

# For a function with no player of its own, the names that the references usually use.
USUAL_MARKS = [
    marks.labels("the clusters", "labels"),
    marks.centres("the centres", "centres"),
    marks.focus("the row in hand", "point", "row", "i"),
]


@cache
def declared() -> dict[str, Player]:
    families = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
    return {player.name: player for family in families for player in family.PLAYERS}


def find_player(name: str) -> Player:
    return declared().get(name) or Player(name, USUAL_MARKS)
