"""One chunk of rows, wherever it lives."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from twinclust import fast
from twinclust.distributed.blocks import naming_rows

Question = Callable[..., Any]  # takes a Chunk first

STATE_BYTES = 32  # for each row: its label, its bounds and its cost while seeding
SCREEN_BYTES = 2  # for each value, in the screens' coarse copy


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
        """About what the chunk will hold during a fit. Dask asks only once, before any of that is made."""
        n, d = self.rows.shape
        is_copied = self.metric == "cosine" or self.rows.dtype not in (np.float32, np.float64)
        per_row = STATE_BYTES + d * (SCREEN_BYTES + 8 * is_copied) + 8 * (self.weights is not None)
        return self.rows.nbytes + n * per_row
