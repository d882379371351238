"""The first pass over a table in chunks: check it, and learn what every chunk must agree on."""

from typing import NamedTuple

import numpy as np

from twinclust.contract import inputs
from twinclust.distributed.chunk import Chunk
from twinclust.fast.engine.data.dense_rows import Weights
from twinclust.fast.engine.exact.cluster_sums import Whole, measure_whole

FEW_ROWS = 64  # rows that nearly always show that a chunk's values differ enough


class Census(NamedTuple):
    whole: Whole
    # The first row, then bounds on each column: they stand in for the table wherever only its spread matters.
    outline: np.ndarray
    weighted_counts: list[int]  # for each chunk, how many rows have weight
    is_weighted: bool

    def check(self) -> None:
        if not any(self.weighted_counts):
            inputs.as_weights([0], 1)
        inputs.check_spread(np.abs(self.outline - self.outline[0]).max())


def take_census(chunk: Chunk) -> Census:
    rows = np.asarray(chunk.points)
    whole = measure_whole(chunk.points, Weights(chunk.weights, len(rows), is_part=True))
    if np.ptp(rows[:FEW_ROWS].astype(float), axis=0).max() > 2 * inputs.SMALLEST_SPREAD:
        rows = rows[:FEW_ROWS]
    if chunk.weights is None:
        return Census(whole, outline(rows), [whole.rows], False)
    count = int(np.count_nonzero(chunk.weights))
    return Census(whole, outline(rows), [count], bool(np.any(chunk.weights != 1)))


def together(a: Census, b: Census) -> Census:
    whole = Whole(
        a.whole.rows + b.whole.rows, max(a.whole.top, b.whole.top), min(a.whole.bottom, b.whole.bottom)
    )
    rows = np.vstack([a.outline, b.outline])
    return Census(whole, outline(rows), a.weighted_counts + b.weighted_counts, a.is_weighted or b.is_weighted)


def outline(rows: np.ndarray) -> np.ndarray:
    return np.array([rows[0], rows.min(axis=0), rows.max(axis=0)], float)
