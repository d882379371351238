"""The first pass over a table in chunks: check it, and learn what every chunk must agree on."""

from typing import NamedTuple

import numpy as np

from twinclust.contract import inputs
from twinclust.distributed.chunk import Chunk
from twinclust.fast.accel.kmeans import partial_lloyd
from twinclust.fast.accel.kmeans.partial_lloyd import Whole, as_part

__all__ = ["Census", "Whole", "as_part", "take_census", "together"]

GLANCE = 64  # rows that nearly always show that a chunk's values differ enough


class Census(NamedTuple):
    whole: Whole
    # The first row, then bounds on each column: they stand in for the table wherever only its spread matters.
    outline: np.ndarray
    weighty: list[int]  # for each chunk, how many rows have weight
    is_weighted: bool

    def check(self) -> None:
        if not any(self.weighty):
            inputs.as_weights([0], 1)
        partial_lloyd.check_spread(self.outline)


def take_census(chunk: Chunk) -> Census:
    whole, rows = partial_lloyd.measure_whole(chunk.points, chunk.weights), np.asarray(chunk.points)
    if np.ptp(rows[:GLANCE].astype(float), axis=0).max() > 2 * inputs.SMALLEST_SPREAD:
        rows = rows[:GLANCE]
    if chunk.weights is None:
        return Census(whole, outline(rows), [whole.rows], False)
    weighty = int(np.count_nonzero(chunk.weights))
    return Census(whole, outline(rows), [weighty], bool(np.any(chunk.weights != 1)))


def together(a: Census, b: Census) -> Census:
    whole = Whole(
        a.whole.rows + b.whole.rows, max(a.whole.top, b.whole.top), min(a.whole.bottom, b.whole.bottom)
    )
    rows = np.vstack([a.outline, b.outline])
    return Census(whole, outline(rows), a.weighty + b.weighty, a.is_weighted or b.is_weighted)


def outline(rows: np.ndarray) -> np.ndarray:
    return np.array([rows[0], rows.min(axis=0), rows.max(axis=0)], float)
