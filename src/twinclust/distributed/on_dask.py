"""Chunks as Dask tasks, run by whichever scheduler is active."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from itertools import accumulate, chain, count, cycle, pairwise
from typing import Any
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
from dask.base import get_scheduler
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.task_spec import Task, TaskRef
from dask.threaded import get as threaded_get

from twinclust.contract import inputs
from twinclust.contract.storage import is_lazy
from twinclust.distributed.blocks import naming_rows
from twinclust.distributed.chunk import Chunk, Question
from twinclust.distributed.dask_input import with_known_shape
from twinclust.distributed.table import Call, ChunkedTable, Merge
from twinclust.fast.engine.runtime.settings import current

# Up to this many answers go straight to the caller; more are first merged on the workers, in such groups.
FAN_IN = 32

Convert = Callable[[Any], np.ndarray]  # makes a block numbers, or says why it cannot


class DaskTable(ChunkedTable):
    def __init__(
        self, rows: da.Array, weights: Any, metric: str, alignment: int, convert: Convert, is_threaded: bool
    ) -> None:
        self.edges = aligned_edges(rows.chunks[0], alignment)
        sizes = tuple(stop - start for start, stop in pairwise(self.edges))
        self.rows = rows.rechunk((sizes, -1))
        self.weights = None if weights is None else cut_weights(weights, sizes)
        blocks = self.rows.to_delayed().ravel()
        parts = [None] * len(sizes) if self.weights is None else self.weights.to_delayed()
        self.token, self.serial = uuid4().hex, count()
        chunks = [
            dask.delayed(read_chunk)(convert, block, part, start, metric, dask_key_name=self.key("chunk"))
            for block, part, start in zip(blocks, parts, self.edges, strict=False)
        ]
        self.get = get_scheduler() or threaded_get
        owner: Any = getattr(self.get, "__self__", None)
        self.client = owner if hasattr(owner, "who_has") else None
        self.chunks = dask.persist(*chunks)
        self.lanes = self.find_lanes()
        self.threads = current().threads if is_threaded else 1

    def key(self, name: str) -> Any:
        """A new key, in one task group for each name and fit: a scheduler never forgets a group."""
        return f"{name}-{self.token}", next(self.serial)

    def find_lanes(self) -> Sequence[Hashable]:
        """For each chunk, a thread of the worker that holds it. A stale answer costs time, never bits."""
        if self.client is None:
            return range(len(self.chunks))
        from distributed import futures_of, wait

        with self.client.as_current(), thread_given_up():
            wait(self.chunks)
        self.homes, threads = self.client.who_has(futures_of(self.chunks)), self.client.nthreads()
        turns = {worker: cycle(range(size)) for worker, size in threads.items()}
        homes = (next(iter(self.homes.get(chunk.key, ())), None) for chunk in self.chunks)
        return [(home, next(turns[home]) if home in turns else i) for i, home in enumerate(homes)]

    def task(self, question: Question, calls: Sequence[Call]) -> Task:
        """It gives a list, of the answer to each call."""
        call = partial(answers, question, self.threads, [arguments for _, arguments in calls])
        chunks = (TaskRef(self.chunks[number].key) for number, _ in calls)
        return Task(self.key(question.__name__), call, *chunks)

    def compute(self, tasks: list[Task], wanted: list[Task]) -> list[Any]:
        graph = {key: value for chunk in self.chunks for key, value in chunk.dask.items()}
        graph, keys = graph | {task.key: task for task in tasks}, [task.key for task in wanted]
        if self.client is None:
            return list(self.get(graph, keys))
        # Kept until the next question is sent: Dask spaces its messages out, and a release would delay it.
        self.futures = self.client.get(self.placed(graph, tasks), keys, sync=False)
        with thread_given_up():
            return self.client.gather(self.futures)

    def placed(self, graph: dict[Any, Any], tasks: list[Task]) -> HighLevelGraph:
        """Ask for each task to run where its chunks are. Dask would spread a large group without regard."""
        homes = {task.key: self.homes.get(next(iter(task.dependencies))) for task in tasks}
        annotations = {"workers": homes.get, "allow_other_workers": True}
        return HighLevelGraph({self.token: MaterializedLayer(graph, annotations)}, {self.token: set()})

    def ask(self, question: Question, calls: Sequence[Call]) -> list[Any]:
        """One task a lane, since scheduling a task takes about as long as a small chunk's step."""
        batches = defaultdict(list)
        for call in calls:
            batches[self.lanes[call[0]]].append(call)
        tasks = [self.task(question, batch) for batch in batches.values()]
        found = dict(zip(batches, map(iter, self.compute(tasks, tasks)), strict=True))
        return [next(found[self.lanes[number]]) for number, _ in calls]

    def merged(self, merge: Merge, question: Question, *arguments: Any) -> Any:
        if len(self.chunks) <= FAN_IN:
            return reduce(merge, self.each(question, *arguments))
        level = [self.task(question, [(number, arguments)]) for number in range(len(self.chunks))]
        tasks = list(level)
        while len(level) > FAN_IN:
            groups = [level[first : first + FAN_IN] for first in range(0, len(level), FAN_IN)]
            level = [
                Task(self.key("merge"), partial(merge_all, merge), *(task.ref() for task in group))
                for group in groups
            ]
            tasks += level
        return merge_all(merge, *self.compute(tasks, level))[0]

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> da.Array:
        """Lazy, and made from the caller's array, so that the fit's own state can leave the workers."""
        # Dask cannot hash a function that Cython 3.1.0 compiled, but it can a lambda.
        return self.rows.map_blocks(lambda rows: function(rows), drop_axis=1, meta=np.empty(0, np.int32))


def read_chunk(convert: Convert, block: Any, weights: Any, start: int, metric: str) -> Chunk:
    with naming_rows(start):
        return Chunk(convert(block), weights, start, metric)


@contextmanager
def thread_given_up() -> Iterator[None]:
    """A fit that is itself a task lends its worker's thread while it waits, or its own tasks may get none."""
    from distributed import rejoin, secede
    from distributed.worker import thread_state

    is_task = hasattr(thread_state, "key")
    if is_task:
        secede()
    try:
        yield
    finally:
        if is_task:
            rejoin()


def answers(
    question: Question, threads: int | None, arguments: list[tuple[Any, ...]], *chunks: Chunk
) -> list[Any]:
    return [chunk.answer(question, threads, *each) for chunk, each in zip(chunks, arguments, strict=True)]


def merge_all(merge: Merge, *lists: list[Any]) -> list[Any]:
    return [reduce(merge, chain(*lists))]


def aligned_edges(sizes: Sequence[int], alignment: int) -> list[int]:
    """Where the chunks start once each is moved back to a multiple of `alignment`, and the empty ones go."""
    return sorted({0, sum(sizes), *(edge - edge % alignment for edge in accumulate(sizes[:-1]))})


def cut_weights(weights: Any, sizes: tuple[int, ...]) -> da.Array:
    """One weight a row, in the rows' chunks."""
    if not is_lazy(weights):
        if np.ndim(weights) == 0:
            return da.full(sum(sizes), inputs.as_weight(weights, 0), chunks=(sizes,))
        weights = da.from_array(np.asarray(weights))
    weights = with_known_shape(weights)
    if weights.shape != (sum(sizes),):
        raise ValueError(f"there are {weights.size} weights, in shape {weights.shape}, for {sum(sizes)} rows")
    return weights.rechunk((sizes,))
