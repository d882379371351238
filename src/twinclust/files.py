"""The one way to write a file: whole or not at all, over nothing but our own output, leaving no debris."""

import os
import re
import shutil
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

FilePath = str | os.PathLike[str]

# A picture carries this in its metadata.
MARK = "Made by twinclust"
# How a page and a JSON file of ours begin.
_OPENINGS = re.compile(r'<!doctype html>.*· twinclust</title>|\{\s*"format": "twinclust ', re.DOTALL)
_PICTURES = (".png", ".gif", ".jpg", ".jpeg", ".svg", ".pdf")
_SEARCHED_BYTES = 4096
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class WriteError(ValueError):
    """A file cannot or may not be written. The message is one line, fit to show as it is."""


def is_marked(path: Path) -> bool:
    """Whether a file is a page, a picture or JSON that twinclust wrote."""
    with path.open("rb") as file:
        start = file.read(_SEARCHED_BYTES)
        file.seek(max(path.stat().st_size - 4 * _SEARCHED_BYTES, 0))  # a PDF keeps its metadata at the end
        end = file.read()
    if path.suffix.lower() in _PICTURES:
        return MARK.encode() in start + end
    return bool(_OPENINGS.match(start.decode(errors="replace")))


def check_target(
    path: FilePath,
    *,
    force: bool = False,
    inputs: Iterable[FilePath] = (),
    is_ours: Callable[[Path], bool] = is_marked,
) -> None:
    """Raise `WriteError` unless `path` may be written. Call it before a long job, to fail early.

    Args:
        force: replace a file even if it is not ours.
        inputs: files that are never replaced, under any name.
        is_ours: whether an existing file is our own earlier output.
    """
    target = Path(os.path.realpath(path))
    with _one_line_errors(path):
        if not target.parent.is_dir():
            raise WriteError(f"Cannot write {path}: there is no such folder.")
        if not target.exists():
            return
        if any(os.path.exists(source) and target.samefile(source) for source in inputs):
            raise WriteError(f"Will not write over the input {target.name}; choose another name.")
        if not target.is_file():
            raise WriteError(f"Cannot write {path}: it is not an ordinary file.")
        if not os.access(target, os.W_OK):
            raise WriteError(f"Cannot write {path}: it is read-only.")
        if not (force or target.stat().st_size == 0 or is_ours(target)):
            raise WriteError(
                f"Will not write over {path}, which is not twinclust's own output; "
                "choose another name, or replace it with --force (in Python, force=True)."
            )


@contextmanager
def whole_file(path: FilePath, **rules: Any) -> Iterator[Path]:
    """Give a scratch file to write, which takes the place of `path` only if the block ends well.

    The scratch file has the same name, in a private folder where a library may keep its temporary files too.
    The `rules` are those of `check_target`.
    """
    check_target(path, **rules)
    target = Path(os.path.realpath(path))
    with (
        _one_line_errors(path),
        _unwind_when_stopped(),
        TemporaryDirectory(prefix=".twinclust-", dir=target.parent) as folder,
    ):
        scratch = Path(folder, Path(path).name)
        scratch.touch()
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        check_target(path, **rules)  # somebody may have saved a file there meanwhile
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)


def write_text(path: FilePath, text: str, **rules: Any) -> None:
    """Write UTF-8 text through `whole_file`."""
    with whole_file(path, **rules) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="replace", newline="")


@contextmanager
def _one_line_errors(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WriteError(f"Cannot write {path}: {error.strerror or error}.") from None


@contextmanager
def _unwind_when_stopped() -> Iterator[None]:
    """By default these signals end Python at once, and no `finally` runs. A program's own handlers stay."""

    def stop(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_IGN)  # a second one must not cut the cleaning short
        raise SystemExit(f"Stopped by {signal.Signals(number).name}; no unfinished file was left.")

    may_handle = threading.current_thread() is threading.main_thread()
    taken = [number for number in _STOP_SIGNALS if may_handle and signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
