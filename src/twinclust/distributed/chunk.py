"""One chunk of rows, wherever it lives."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from twinclust import fast
from twinclust.distributed.blocks import naming_rows

Question = Callable[..., Any]  # takes a Chunk first


class Chunk:
    """Rows from number `start` on, and what a fit has worked out about them.

    That is only ever a cache. Every question says in full where the fit stands, so a chunk that was just
    read again, or rebuilt after its worker died, gives the same answer as one that has followed along.
    """

    def __init__(self, rows: Any, weights: Any, start: int, metric: str) -> None:
        self.rows = np.ascontiguousarray(rows)
        self.weights, self.start, self.metric = weights, start, metric
        self.cache: tuple[str, Any] = "", None

    @cached_property
    def points(self) -> Any:
        """The rows as the metric sees them."""
        return fast.prepare(self.rows, self.metric, "X")

    def recall(self, name: str, make: Callable[[], Any]) -> Any:
        """The state of that name: the one kept from the last question, or a new one in its place."""
        if self.cache[0] != name:
            self.cache = "", None  # frees the old state first
            self.cache = name, make()
        return self.cache[1]

    def answer(self, question: Question, threads: int | None, *arguments: Any) -> Any:
        with naming_rows(self.start), fast.settings(threads=threads):
            return question(self, *arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return Chunk, (self.rows, self.weights, self.start, self.metric)

    def __sizeof__(self) -> int:
        """Dask reads this, and so sends the questions to the rows rather than the rows to the questions."""
        return self.rows.nbytes
