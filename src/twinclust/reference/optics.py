"""OPTICS (Ankerst, Breunig, Kriegel and Sander 1999): DBSCAN for every eps, as one order of the rows."""

from math import inf
from typing import Any

from twinclust.contract.optics import NO_PREDECESSOR, Reachability, as_max_eps
from twinclust.reference.metrics import Space


def optics(
    points: Any, min_samples: int = 5, max_eps: float = inf, metric: Any = "euclidean"
) -> Reachability:
    """Walk through the rows, always to the one that is easiest to reach from those already visited.

    >>> optics([[0], [10], [1], [11]], min_samples=2)[:2]
    ([0, 2, 1, 3], [inf, 9.0, 1.0, 1.0])
    """
    space = Space(points, metric)
    max_eps = as_max_eps(max_eps, min_samples, space.n)
    cores = [core_distance(space, row, min_samples, max_eps) for row in range(space.n)]
    reachability, predecessors = [inf] * space.n, [NO_PREDECESSOR] * space.n
    ordering, waiting = [], list(range(space.n))
    while waiting:
        row = min(waiting, key=reachability.__getitem__)  # the lowest, if several tie
        waiting.remove(row)
        ordering.append(row)
        for other in waiting:
            reach = max(cores[row], space.distance(row, other))
            if reach <= max_eps and reach < reachability[other]:
                reachability[other], predecessors[other] = reach, row
    return Reachability(ordering, reachability, cores, predecessors)


def core_distance(space: Space, row: int, min_samples: int, max_eps: float) -> float:
    """The least eps at which a row has `min_samples` neighbours, counting itself; infinite past `max_eps`."""
    distance = sorted(space.distance(row, other) for other in range(space.n))[min_samples - 1]
    return distance if distance <= max_eps else inf
