"""One line of progress on standard error, which goes when its step ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any

from tqdm import tqdm

_TICK = 0.5  # seconds


@contextmanager
def step(description: str, shown: bool, total: int | None = None) -> Iterator[Any]:
    """A bar of `total` parts, or else a clock that keeps running while the step does."""
    layout = "{desc} {bar:20} {n}/{total} {elapsed}" if total else "{desc} {elapsed}"
    done = Event()

    def tick() -> None:
        while shown and not done.wait(_TICK):
            bar.refresh()

    with tqdm(desc=description, total=total, bar_format=layout, leave=False, disable=not shown) as bar:
        clock = Thread(target=tick, daemon=True)
        clock.start()
        try:
            yield bar
        finally:
            done.set()
            clock.join()
