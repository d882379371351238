"""OPTICS where `max_eps` leaves each row few neighbours: a radius graph, and a heap of the rows in reach."""

from heapq import heappop, heappush
from math import inf
from typing import Any

import numpy as np

from twinclust.contract.optics import NO_PREDECESSOR
from twinclust.fast.engine.spatial.index import NeighbourIndex

# An edge costs Python about as much as this many pairs cost the SIMD walk. Edges also take memory.
PAIRS_PER_EDGE, MOST_EDGES = 60, 100_000_000


def has_few_neighbours(index: NeighbourIndex, n: int, max_eps: float) -> bool:
    """Whether `walk_graph` would beat the walk over all pairs."""
    if index.is_plain or max_eps == inf:
        return False
    return index.count_within(max_eps).sum() <= min(n * n / PAIRS_PER_EDGE, MOST_EDGES)


def walk_graph(index: NeighbourIndex, cores: np.ndarray, max_eps: float) -> tuple[Any, ...]:
    """The ordering, reachability and predecessors. A heap of (reach, row) breaks ties as `min` does."""
    distances, others, starts = index.radius_graph(max_eps)
    reaches, starts, n = np.maximum(distances, cores.repeat(np.diff(starts))), starts.tolist(), len(cores)
    ordering, reachability, predecessors, is_waiting = [], [inf] * n, [NO_PREDECESSOR] * n, [True] * n
    for seed in range(n):
        heap = [(inf, seed)]
        while heap:
            _, row = heappop(heap)
            if is_waiting[row]:
                is_waiting[row] = False
                ordering.append(row)
                edges = slice(starts[row], starts[row + 1])
                for other, reach in zip(others[edges].tolist(), reaches[edges].tolist(), strict=True):
                    if reach < reachability[other] and is_waiting[other]:
                        reachability[other], predecessors[other] = reach, row
                        heappush(heap, (reach, other))
    return np.array(ordering), np.array(reachability), np.array(predecessors)
