"""Load a learner's function, and call it as its author would expect."""

import inspect
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from twinclust.contract.results import plain
from twinclust.study.arguments import with_arrays_changed
from twinclust.study.pair import Arguments, Pair
from twinclust.study.timing import Function


class TooSlow(BaseException):
    """Not an `Exception`, so that the learner's own `except` does not swallow it."""


def load_function(address: str) -> Function:
    """Run the file of "FILE.py:FUNCTION" and return the function."""
    file, _, name = address.rpartition(":")
    if not file or not name.isidentifier():
        raise ValueError(f"expected FILE.py:FUNCTION, not {address!r}")
    if not Path(file).is_file():
        raise ValueError(f"there is no file {file}")
    folder = str(Path(file).resolve().parent)
    if folder not in sys.path:
        sys.path.append(folder)  # so that it can import its neighbours
    module = type(sys)(f"learner_{Path(file).stem}")
    module.__file__, sys.modules[module.__name__] = file, module
    try:
        with redirect_stdout(sys.stderr):
            exec(compile(Path(file).read_bytes(), file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise ValueError(f"cannot load {file}: {describe_error(error, file)}") from error
    if not callable(function := vars(module).get(name)):
        raise ValueError(f"{file} has no function called {name}")
    return function


def describe_error(error: BaseException, file: str | None) -> str:
    """One line, with the last line of `file` that the error passed through."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    message = f"{type(error).__name__}: {' '.join(str(error).split())}".removesuffix(": ")
    return f"{message} (line {lines[-1]})" if lines else message


class Learner:
    """A function that stands in for a twin.

    It gets the reference's required arguments by position, so their names are free, and the others by
    name. `pair` is the entry less any option that the function lacks, so that all three do the same job.
    """

    def __init__(self, function: Function, pair: Pair) -> None:
        self.function = function
        self.name = getattr(function, "__name__", "yours")
        self.file = getattr(getattr(function, "__code__", None), "co_filename", None)
        self.takes_arrays = uses_numpy(function)
        parameters = inspect.signature(pair.twin("reference")).parameters
        self.required = [name for name, each in parameters.items() if each.default is each.empty]
        if not self.accepts():
            raise ValueError(
                f"{self.name} must take the arguments of {pair.name}({', '.join(self.required)})"
            )
        known = {*self.required, *(name for name in parameters if self.accepts(name))}
        self.pair = replace(
            pair,
            arguments=lambda rows, k: {
                n: value for n, value in pair.arguments(rows, k).items() if n in known
            },
        )

    def accepts(self, *options: str) -> bool:
        try:
            inspect.signature(self.function).bind(*self.required, **dict.fromkeys(options))
        except TypeError:
            return False
        return True

    def own(self, arguments: Arguments) -> Arguments:
        """The arguments with each array copied, as an array or as lists: the function may change them."""
        return with_arrays_changed(arguments, np.copy if self.takes_arrays else plain)

    def __call__(self, **arguments: Any) -> Any:
        return self.function(*[arguments.pop(name) for name in self.required], **arguments)


def uses_numpy(function: Function) -> bool:
    """Whether the function is compiled or wrapped, or it or its file imports NumPy."""
    if not inspect.isfunction(function):
        return True
    values = function.__globals__.values()
    homes = [each.__name__ if inspect.ismodule(each) else getattr(each, "__module__", "") for each in values]
    return any(str(home).partition(".")[0] == "numpy" for home in [*homes, *function.__code__.co_names])


@contextmanager
def contained() -> Iterator[None]:
    """Keep a learner's prints out of the report, and warnings out of sight: the verdict covers them."""
    with redirect_stdout(sys.stderr), warnings.catch_warnings(action="ignore"):
        yield


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise `TooSlow` in a block that overruns. Alarms reach only the main thread, and not on Windows."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return

    def ring(*_: Any) -> None:
        raise TooSlow(f"no answer after {seconds:.3g} s")

    previous = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
