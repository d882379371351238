"""The elbow: the k after which another cluster no longer lowers the cost by much."""

from twinclust.models.knee import knee
from twinclust.selection.sweep import Curve, Sweep


def by_elbow(sweep: Sweep) -> Curve:
    """The knee of the cost against k. Nearly every curve has one, whether or not there are clusters."""
    # A leap from 1 to a range that starts far above it would itself be the bend.
    ks = sweep.ks if sweep.ks[1] == 2 else sweep.ks[1:]
    costs = {k: sweep.cost(k) for k in sweep.each("elbow", ks)}
    return Curve(ks[knee(list(costs.values()), ks)], "cost (look for the bend)", costs)
