"""The elbow: the k after which another cluster no longer lowers the cost by much."""

from twinclust.models.knee import knee
from twinclust.selection.sweep import Curve, Sweep


def by_elbow(sweep: Sweep) -> Curve:
    """The knee of the cost against k. Nearly every curve has one, whether or not there are clusters."""
    costs = {k: sweep.cost(k) for k in sweep.each("elbow")}
    return Curve(sweep.ks[knee(list(costs.values()), sweep.ks)], "cost (look for the bend)", costs)
