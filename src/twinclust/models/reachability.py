"""Clusters from a reachability plot, where each is a valley: below one height, or between steep walls."""

from dataclasses import dataclass
from math import inf

import numpy as np

from twinclust.contract.labels import NOISE
from twinclust.contract.optics import Reachability


def labels_at(found: Reachability, eps: float) -> np.ndarray:
    """DBSCAN's clusters for this eps. A border row that the walk met before its core rows is noise."""
    is_far, is_core = found.reachability > eps, found.core_distances <= eps
    labels = np.empty(len(is_far), np.int32)
    labels[found.ordering] = np.cumsum((is_far & is_core)[found.ordering]) - 1
    labels[is_far & ~is_core] = NOISE
    return labels


def leaf_labels(ordering: np.ndarray, valleys: np.ndarray) -> np.ndarray:
    """Number the valleys that hold no other. Those come first in the list."""
    in_order, count = np.full(len(ordering), NOISE, np.int32), 0
    for start, end in valleys:
        if in_order[start : end + 1].max() == NOISE:
            in_order[start : end + 1], count = count, count + 1
    return in_order[np.argsort(ordering)]


@dataclass
class SteepArea:
    start: int
    end: int
    highest_since: float = 0.0  # the plot's highest point between this area and the one in hand


class ReachabilityPlot:
    """The ξ method: a cluster runs from an area that falls by ξ a step to one that rises by as much."""

    def __init__(self, found: Reachability, xi: float, min_samples: int) -> None:
        heights = np.append(found.reachability[found.ordering], inf)  # the last valley needs a wall too
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            ratios = heights[:-1] / heights[1:]
            self.is_steep = {-1: (ratios >= np.divide(1, 1 - xi)).tolist(), 1: (ratios <= 1 - xi).tolist()}
        self.turns_back = {-1: (ratios < 1).tolist(), 1: (ratios > 1).tolist()}
        self.heights, self.lowered, self.min_samples = heights.tolist(), 1 - xi, min_samples
        places = np.append(np.argsort(found.ordering), -1)
        self.predecessor_places = places[found.predecessors[found.ordering]].tolist()

    def valleys(self, min_cluster_size: int, corrects: bool) -> np.ndarray:
        """The first and last place of each cluster. One that holds others comes after them."""
        found: list[tuple[int, int]] = []
        falls: list[SteepArea] = []
        place = 0
        for start in np.flatnonzero(np.logical_or(self.is_steep[-1], self.is_steep[1])).tolist():
            if start < place:
                continue
            falls = self.still_open(falls, max(self.heights[place : start + 1]))
            direction = -1 if self.is_steep[-1][start] else 1
            area = SteepArea(start, self.end_of_area(start, direction))
            place = area.end + 1
            if direction < 0:
                falls.append(area)
                continue
            for fall in reversed(falls):
                first, last = self.between(fall, area, corrects)
                if last - first + 1 >= min_cluster_size and first <= fall.end and last >= area.start:
                    found.append((first, last))
        return np.array(found, np.intp).reshape(-1, 2)

    def end_of_area(self, start: int, direction: int) -> int:
        """A steep area never turns back, and never goes on for over `min_samples` gentle steps."""
        end = start
        for place in range(start + 1, len(self.heights) - 1):
            if self.is_steep[direction][place]:
                end = place
            elif self.turns_back[direction][place] or place - end > self.min_samples:
                break
        return end

    def still_open(self, falls: list[SteepArea], highest: float) -> list[SteepArea]:
        """A fall can start a cluster only while the plot has stayed well below its top."""
        for fall in falls:
            fall.highest_since = max(fall.highest_since, highest)
        return [
            fall for fall in falls if highest < inf and highest <= self.heights[fall.start] * self.lowered
        ]

    def between(self, fall: SteepArea, rise: SteepArea, corrects: bool) -> tuple[int, int]:
        """The valley from a fall to a rise, with the higher wall cut down to the other. It may be empty."""
        heights, first, last = self.heights, fall.start, rise.end
        left, right = heights[first], heights[last + 1]
        if right * self.lowered < fall.highest_since:
            return first, first - 1
        if left * self.lowered >= right:
            while first < fall.end and heights[first + 1] > right:
                first += 1
        elif right * self.lowered >= left:
            while last > rise.start and heights[last - 1] > left:
                last -= 1
        # Schubert and Gertz: a last row that was reached from outside the valley is no part of it.
        while corrects and first < last and heights[first] <= heights[last]:
            if first <= self.predecessor_places[last] < last:
                break
            last -= 1
        return first, last
