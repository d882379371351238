"""k-medoids by FasterPAM (Schubert and Rousseeuw 2021): each centre is a row, so any distance will do."""

from math import fsum
from typing import Any, NamedTuple

from twinclust.contract import inputs
from twinclust.contract.kmedoids import OUT_OF_REACH, Medoids, as_medoids
from twinclust.reference.metrics import Space


class Assignment(NamedTuple):
    """For each row: its nearest medoid, the distance to that one, and the distance to the second nearest."""

    labels: list[int]
    first: list[float]
    second: list[float]


def kmedoids(
    points: Any,
    medoids: Any,
    weights: Any = None,
    metric: Any = "euclidean",
    max_iter: int = 300,
    queries: Any = None,
) -> Medoids:
    """Try each point in place of each medoid, and swap at once if that lowers the total distance.

    The total is over the points themselves or, if they are given, over the `queries`.

    >>> kmedoids([[0], [1], [2], [10], [11], [12]], medoids=[0, 1])
    Medoids(medoids=[4, 1], labels=[1, 1, 1, 0, 0, 0], inertia=4.0, iterations=2)
    """
    inputs.check_count("max_iter", max_iter, least=0)
    space = Space(points, metric, queries)
    medoids, weights = as_medoids(medoids, space.n), inputs.as_weights(weights, space.n_queries)
    assignment, iterations, has_swapped = assign(space, medoids), 0, True
    while has_swapped and iterations < max_iter:
        iterations, has_swapped = iterations + 1, False
        for candidate in range(space.n):
            changes = swap_changes(space, candidate, assignment, weights, len(medoids))
            if min(changes) < 0:
                medoids[changes.index(min(changes))] = candidate
                assignment, has_swapped = assign(space, medoids), True
    costs = (w * space.distance(i, medoids[assignment.labels[i]]) for i, w in enumerate(weights) if w)
    return Medoids(medoids, assignment.labels, fsum(costs), iterations)


def assign(space: Space, medoids: list[int]) -> Assignment:
    labels, first, second = [], [], []
    for i in range(space.n_queries):
        distances = [min(space.distance(i, medoid), OUT_OF_REACH) for medoid in medoids]
        least, next_least, *_ = sorted([*distances, OUT_OF_REACH])
        labels.append(distances.index(least))
        first.append(least)
        second.append(next_least)
    return Assignment(labels, first, second)


def swap_changes(
    space: Space, candidate: int, assignment: Assignment, weights: list[float], k: int
) -> list[float]:
    """For each medoid, how the total would change if the candidate took its place. One pass serves all k.

    The new costs and the old are added exactly, so a swap that changes nothing is never taken for a gain.
    """
    shared: list[float] = []
    own: list[list[float]] = [[] for _ in range(k)]
    for i, (label, first, second, weight) in enumerate(zip(*assignment, weights, strict=True)):
        distance = space.distance(i, candidate)
        if distance < first:  # the row moves to the candidate, whichever medoid goes
            shared += [weight * distance, -weight * first]
        else:  # it moves only if its own medoid goes
            own[label] += [weight * min(distance, second), -weight * first]
    return [fsum(shared + terms) for terms in own]
