"""The questions that starts ask, answered without gathering the rows or their weights."""

from functools import partial
from typing import Any

import numpy as np

from twinclust import fast
from twinclust.distributed.chunk import Chunk
from twinclust.models.input.fit_data import Finishers, Problem, first_finishers


class ChunkedProblem(Problem):
    def rows(self, numbers: Any) -> np.ndarray:
        return self.points.take(numbers)

    def part(self, numbers: Any) -> Problem:
        weights = None if self.weights is None else self.points.fetch(weights_of, self.points.edges, numbers)
        return Problem(fast, fast.prepare(self.rows(numbers), self.metric), weights, self.metric)

    def finishers(self, seed: int, size: int) -> Finishers:
        return self.points.merged(partial(earliest, size), finishers, seed, size)

    def need_one_array(self, start: str) -> None:
        raise ValueError(
            f"the {start!r} start needs the rows in one array, and these are read in chunks: "
            "use 'k-means++', 'farthest-sample' or 'hierarchical'"
        )


def weights_of(chunk: Chunk, numbers: np.ndarray) -> np.ndarray:
    return chunk.weights[numbers]


def finishers(chunk: Chunk, seed: int, size: int) -> Finishers:
    return first_finishers(np.asarray(chunk.weights, float), chunk.start, seed, size)


def earliest(size: int, a: Finishers, b: Finishers) -> Finishers:
    return Finishers(*map(np.concatenate, zip(a, b, strict=True))).first(size)
