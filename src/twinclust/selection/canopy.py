"""The number of canopies: a rough count that needs no fit (McCallum, Nigam and Ungar 2000)."""

from twinclust.models.canopy import Canopy
from twinclust.selection.sweep import Curve, Sweep


def by_canopies(sweep: Sweep, *, t1: float | None = None, t2: float | None = None) -> Curve:
    """Cover the rows with canopies, and count them. The radii are those of `Canopy`."""
    count = Canopy(t1, t2, backend=sweep.backend).fit(sweep.rows).n_clusters_
    k = sweep.nearest_k(count)
    notes = () if k == count else (f"There are {count:,} canopies, which is outside the range.",)
    scores = {tried: float(abs(tried - count)) for tried in sweep.ks}
    return Curve(k, "distance from the count of canopies", scores, notes=notes)
