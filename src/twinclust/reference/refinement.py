"""The two questions that refinement asks: where would a centre help, and which could be spared?"""

from math import fsum, inf
from typing import Any

from twinclust.contract import inputs
from twinclust.contract.inputs import Rows
from twinclust.contract.refinement import MODULUS, STRIDE, Mergers, Survey, as_sizes
from twinclust.reference.distance import prepare, squared_distance
from twinclust.reference.kmeans import Lloyd, costs, members


class RefinableLloyd(Lloyd):
    """A fit that can report on its clusters. models/starts/breathing.py acts on the reports."""

    def sizes(self) -> list[float]:
        """The weight of each cluster."""
        rows = members(self.labels, self.weights)
        return [fsum(self.weights[row] for row in rows.get(j, [])) for j in range(len(self.centres))]

    def survey(self, seed: int) -> Survey:
        """Add up each cluster's error, and draw one of its rows about in proportion to its error.

        This is priority sampling: divide each row's error by a random number, and take the highest.
        A cluster with no error gives its centre.

        >>> RefinableLloyd([[0], [4], [9]], [[1], [9]]).survey(seed=2**31)[:2]
        ([10.0, 0.0], [[4.0], [9.0]])
        """
        inputs.check_count("seed", seed, least=0)
        terms: list[list[float]] = [[] for _ in self.centres]
        drawn, priorities = list(self.centres), [0.0] * len(self.centres)
        distances = costs(self.points, self.centres, self.labels)
        for row, cluster in enumerate(self.labels):
            error = self.weights[row] * distances[row]
            terms[cluster].append(error)
            priority = error / (1 + (int(seed) + row * STRIDE) % MODULUS)
            if priority > priorities[cluster]:
                drawn[cluster], priorities[cluster] = self.points[row], priority
        return Survey(list(map(fsum, terms)), list(map(list, drawn)), priorities)


def mergers(centres: Any, sizes: Any) -> Mergers:
    """Price the joining of each cluster to its nearest, by Ward's formula: distance² × a·b / (a + b).

    >>> mergers([[0], [2], [9]], sizes=[1, 1, 1])
    Mergers(partners=[1, 0, 1], costs=[2.0, 2.0, 24.5])
    """
    centres = prepare(centres, name="centres")
    sizes = as_sizes(sizes, len(centres))
    partners, prices = [], []
    for cluster, centre in enumerate(centres):
        distances = [squared_distance(centre, other) for other in centres]
        distances[cluster] = inf
        partner = distances.index(min(distances))
        a, b = sizes[cluster], sizes[partner]
        partners.append(partner)
        prices.append(distances[partner] * (a * b / (a + b)) if a else 0.0)
    return Mergers(partners, prices)


def join_cheapest(centres: Any, sizes: Any, k: int) -> Rows:
    """The centres of the k clusters that are left after joining the cheapest pairs, a round at a time.

    >>> join_cheapest([[0], [2], [9]], sizes=[3, 1, 1], k=2)
    [[0.5], [9.0]]
    """
    centres = list(prepare(centres, name="centres"))
    sizes = as_sizes(sizes, len(centres))
    inputs.check_cluster_count(k, len(centres))
    while len(centres) > k:
        pairs = cheapest_pairs(mergers(centres, sizes), len(centres) - k)
        for kept, gone in pairs:
            sizes[kept] += sizes[gone]
            part = sizes[gone] / (sizes[kept] or 1)
            centres[kept] = [between(a, b, part) for a, b in zip(centres[kept], centres[gone], strict=True)]
        for hole in sorted((gone for _, gone in pairs), reverse=True):  # the rest keep their numbers
            centres[hole], sizes[hole] = centres[-1], sizes[-1]
            del centres[-1], sizes[-1]
    return centres


def cheapest_pairs(found: Mergers, most: int) -> list[tuple[int, int]]:
    """Pairs to join, the lower number first. No cluster is in two."""
    pairs, taken = [], set[int]()
    # Look no further down the list, or a dear pair would stand in for a cheap one that must wait its turn.
    for cluster in sorted(range(len(found.costs)), key=found.costs.__getitem__)[:most]:
        low, high = sorted([cluster, found.partners[cluster]])
        if taken.isdisjoint([low, high]):
            pairs.append((low, high))
            taken.update([low, high])
    return pairs


def between(a: float, b: float, part: float) -> float:
    """That part of the way from a to b. Rounding could carry it past the limit on values."""
    return max(-inputs.LARGEST_VALUE, min(a + (b - a) * part, inputs.LARGEST_VALUE))
