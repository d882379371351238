"""The fast twins' switches. They change how long a call takes, never what it returns."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from twinclust.contract.inputs import check_choice, check_count
from twinclust.fast.engine.runtime.cpu import TARGETS

SCREENS = ("auto", "off", "float32", "int8")


@dataclass
class Tally:
    """How the fast twin dealt with the distances that the reference works out, and by which routes."""

    needed: int = 0
    screened: int = 0  # estimated in float32 or int8
    exact: int = 0  # worked out in float64
    routes: list[str] = field(default_factory=list)  # such as "k-d tree", each once, in order of first use

    @property
    def avoided(self) -> float:
        """The share of the reference's distances that were not worked out in float64."""
        return max(0.0, 1 - self.exact / self.needed) if self.needed else 0.0


class Settings(NamedTuple):
    threads: int | None = None  # None: OMP_NUM_THREADS, or else every core
    target: str = TARGETS[-1]  # the instruction set of the kernels
    simd: bool = True  # False: the plain Cython loops, with no kernel, screen or pruning
    screen: str = "auto"  # one of SCREENS
    pruning: bool = True
    grain: int | None = None  # the most rows in a shard
    shortcuts: bool = True  # False: small inputs get the kernels and threads that large ones do
    tally: Tally | None = None  # where to count distances

    def thread_count(self) -> int:
        if self.threads is not None:
            return self.threads
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        limit = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
        return min(cores, int(limit) or cores) if limit.isdecimal() else cores


_DEFAULTS = Settings()
_current = ContextVar("twinclust settings", default=_DEFAULTS)
current = _current.get


@contextmanager
def settings(**changes: Any) -> Iterator[Settings]:
    """Change any field of `Settings` for the calls in a `with` block, on this thread only."""
    for name in changes:
        check_choice("a setting", name, Settings._fields)
    changed = current()._replace(**changes)
    check_choice("target", changed.target, TARGETS)
    check_choice("screen", changed.screen, SCREENS)
    for name in ("threads", "grain"):
        if changes.get(name) is not None:
            check_count(name, changes[name])
    token = _current.set(changed)
    try:
        yield changed
    finally:
        _current.reset(token)
