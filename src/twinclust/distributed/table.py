"""A table cut into chunks, and the way to put a question to them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np

from twinclust.distributed.blocks import block_rows, in_blocks
from twinclust.distributed.census import Census, take_census, together
from twinclust.distributed.chunk import Chunk, Question
from twinclust.fast.engine.runtime.settings import current

Call = tuple[int, tuple[Any, ...]]  # a chunk's number, and the arguments for it
Merge = Callable[[Any, Any], Any]


class ChunkedTable(ABC):
    """Rows in chunks, none empty, with their weights and metric."""

    edges: Sequence[int]  # each chunk's first row, then the number of rows
    weights: Any  # or None

    @abstractmethod
    def ask(self, question: Question, calls: Sequence[Call]) -> list[Any]:
        """The answer to each call."""

    @abstractmethod
    def merged(self, merge: Merge, question: Question, *arguments: Any) -> Any:
        """Every chunk's answer, merged in the order of the rows. `merge` must be associative."""

    @abstractmethod
    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> Any:
        """A label for every row, from a function that labels any block of them."""

    def each(self, question: Question, *arguments: Any) -> list[Any]:
        """Every chunk's answer to the same question."""
        return self.ask(question, [(number, arguments) for number in range(len(self.edges) - 1)])

    def __len__(self) -> int:
        return self.edges[-1]

    @cached_property
    def census(self) -> Census:
        return self.merged(together, take_census)

    def take(self, numbers: Any) -> np.ndarray:
        """The rows of these numbers, as the metric sees them."""
        return self.fetch(rows_of, self.edges, numbers)

    def rows_with_weight(self, numbers: Any) -> np.ndarray:
        """The same, counting only the rows that have weight."""
        return self.fetch(rows_with_weight_of, np.cumsum([0, *self.census.weighted_counts]), numbers)

    def fetch(self, question: Question, edges: Any, numbers: Any) -> np.ndarray:
        homes = np.searchsorted(edges, numbers, side="right") - 1
        within = np.asarray(numbers) - np.asarray(edges)[homes]
        found = self.ask(question, [(home, (within[homes == home],)) for home in np.unique(homes)])
        return np.concatenate(found)[np.argsort(np.argsort(homes, kind="stable"))]


def rows_of(chunk: Chunk, numbers: np.ndarray) -> np.ndarray:
    return chunk.points[numbers]


def rows_with_weight_of(chunk: Chunk, numbers: np.ndarray) -> np.ndarray:
    return rows_of(chunk, numbers if chunk.weights is None else np.flatnonzero(chunk.weights)[numbers])


class MappedTable(ChunkedTable):
    """A memory map whose rows must be converted. Each question converts them anew, a block at a time."""

    def __init__(self, rows: np.ndarray, weights: np.ndarray | None, metric: str, alignment: int) -> None:
        self.rows, self.weights, self.metric = rows, weights, metric
        step = -(-block_rows(rows) // alignment) * alignment
        self.edges = [*range(0, len(rows), step), len(rows)]

    def answer(self, number: int, question: Question, arguments: tuple[Any, ...]) -> Any:
        span = slice(self.edges[number], self.edges[number + 1])
        weights = None if self.weights is None else self.weights[span]
        chunk = Chunk(self.rows[span], weights, span.start, self.metric)
        return chunk.answer(question, current().threads, *arguments)

    def answers(self, question: Question, arguments: tuple[Any, ...]) -> Iterator[Any]:
        return (self.answer(number, question, arguments) for number in range(len(self.edges) - 1))

    def ask(self, question: Question, calls: Sequence[Call]) -> list[Any]:
        return [self.answer(number, question, arguments) for number, arguments in calls]

    def merged(self, merge: Merge, question: Question, *arguments: Any) -> Any:
        return reduce(merge, self.answers(question, arguments))

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        return in_blocks(function, self.rows)
