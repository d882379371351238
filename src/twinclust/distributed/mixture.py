"""A mixture's fit whose rows are in chunks.

EM merges its blocks of rows in one fixed binary tree. A chunk holds whole blocks, so it can send the few
largest subtrees that lie within it, and the tree is finished from those exactly as it would be in memory.
"""

from collections.abc import Iterator
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from twinclust import fast
from twinclust.contract.mixture import BLOCK, Summary, sample_numbers
from twinclust.distributed.chunk import Chunk
from twinclust.distributed.table import ChunkedTable
from twinclust.fast.accel.mixture.constant_columns import constant_columns, first_others
from twinclust.fast.engine.exact.cluster_sums import Whole, as_part


class Model(NamedTuple):
    """What an E-step needs: the mixture so far or, before there is one, the centres to begin from."""

    whole: Whole
    centres: np.ndarray
    covariance_type: str
    mixture: Any

    def fit(self) -> Any:
        fit = fast.EM(self.centres[:1], self.centres, None, self.covariance_type)
        fit.mixture = self.mixture
        return fit


class Subtree(NamedTuple):
    first: int
    blocks: int  # a power of two that divides `first`
    summary: Summary


class EM(fast.EM):
    """The twins' class of this name, for a table that already holds its weights."""

    def __init__(
        self, points: ChunkedTable, centres: Any, weights: Any, covariance_type: str, reg_covar: float
    ) -> None:
        outline, sample = points.census.outline, sample_for_spreads(points)
        counted = [0] * len(outline) + [1] * len(sample)
        super().__init__(np.vstack([outline, sample]), centres, counted, covariance_type, reg_covar)
        self.start = Model(points.census.whole, np.asarray(centres, float), covariance_type, None)

    def expect(self, points: ChunkedTable, weights: Any = None) -> Summary:
        trees = points.merged(
            partial(merged_subtrees, self.start), subtrees, self.start._replace(mixture=self.mixture)
        )
        return reduce(lambda later, earlier: self.merge(earlier, later), [t.summary for t in reversed(trees)])


def sample_for_spreads(points: ChunkedTable) -> np.ndarray:
    """Rows that have the whole table's spreads: its sample, with any rare values that this missed."""
    sample = np.array(points.rows_with_weight(sample_numbers(sum(points.census.weighted_counts))), float)
    if len(columns := constant_columns(sample)):
        others = points.merged(partial(earlier_others, sample[0]), others_in, (columns, sample[0]))
        sample[-1, columns] = others[columns]
    return sample


def others_in(chunk: Chunk, wanted: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    return first_others(np.asarray(chunk.points), chunk.weights, *wanted)


def earlier_others(usual: np.ndarray, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    return np.where(earlier == usual, later, earlier)


def spans(first: int, stop: int) -> Iterator[tuple[int, int]]:
    """Cut a run of blocks into whole subtrees, as few as can be."""
    while first < stop:
        blocks = 1 << ((stop - first).bit_length() - 1)
        blocks = min(blocks, first & -first or blocks)
        yield first, blocks
        first += blocks


def subtrees(chunk: Chunk, model: Model) -> list[Subtree]:
    fit, found = model.fit(), []
    for first, blocks in spans(chunk.start // BLOCK, -(-(chunk.start + len(chunk.rows)) // BLOCK)):
        span = slice(first * BLOCK - chunk.start, (first + blocks) * BLOCK - chunk.start)
        points = as_part(fast.prepare(chunk.rows[span], name="X"), model.whole)
        weights = None if chunk.weights is None else chunk.weights[span]
        found.append(Subtree(first, blocks, fit.expect(points, weights)))
    return found


def merged_subtrees(model: Model, earlier: list[Subtree], later: list[Subtree]) -> list[Subtree]:
    """The subtrees of two neighbouring runs, with siblings merged."""
    fit, trees = model.fit(), list(earlier)
    for tree in later:
        while trees and trees[-1].blocks == tree.blocks and tree.first & tree.blocks:
            left = trees.pop()
            tree = Subtree(left.first, 2 * left.blocks, fit.merge(left.summary, tree.summary))
        trees.append(tree)
    return trees
