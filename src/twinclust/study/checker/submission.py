"""A learner's function, kept in a child process and called as its author would expect."""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from pickle import PicklingError
from typing import Any, NamedTuple, Self

import numpy as np

from twinclust.study.awkward import groups
from twinclust.study.checker.building import build, module_name
from twinclust.study.checker.process import Child, Failure
from twinclust.study.checker.signatures import bind
from twinclust.study.pair import Arguments, Pair

LANGUAGES = {".py": "Python", ".pyx": "Cython", ".c": "C"}
# Seconds for one small input, with room for a just-in-time compiler; and for a file's imports.
PATIENCE, LOADING_PATIENCE = 10.0, 60.0
# Any other compiled code may step outside an array unnoticed.
TRUSTED = {"numpy", "scipy", "sklearn", "pandas", "twinclust"}


class Call(NamedTuple):
    result: Any
    seconds: float
    cpu_seconds: float


class Submission:
    """A function, or "FILE:FUNCTION", that stands in for a twin. Use it in a `with` block.

    `pair` is the entry less any option that the function lacks, so that the twins do the same job.
    With `checked`, an index out of bounds is caught, and the times mean nothing.
    """

    def __init__(self, function: Callable[..., Any] | str, pair: Pair, checked: bool = False) -> None:
        self.function, self.checked = function, checked
        self.child: Child | None = None
        self.path, self.name = (
            split_address(function) if isinstance(function, str) else file_and_name(function)
        )
        self.language = LANGUAGES[self.path.suffix] if self.path else "Python"
        is_source = isinstance(function, str) and self.language != "Python"
        self.module = build(self.path, checked) if self.path and is_source else None
        try:
            self.binding = bind(self.name, self.ask(PATIENCE, "parameters"), pair)
            self.pair = replace(pair, arguments=lambda rows, k: self.own_part(pair.arguments(rows, k), pair))
            self.choose_tables()
        except BaseException:
            self.close()
            raise

    @property
    def given(self) -> str:
        return "NumPy arrays" if self.takes_arrays else "lists"

    @property
    def annotation(self) -> Path | None:
        """The page of `cython -a`. The C that Cython wrote is beside it."""
        return next(self.module.parent.glob("*.html"), None) if self.module else None

    def own_part(self, arguments: Arguments, pair: Pair) -> Arguments:
        kept = self.binding.taken | set(pair.fixed)
        return {name: value for name, value in arguments.items() if name in kept}

    def choose_tables(self) -> None:
        """Arrays if it loads NumPy or other compiled code, and else lists; unless only the other will do."""
        compiled = self.ask(PATIENCE, "compiled_packages")
        self.takes_arrays, self.is_guarded = bool(compiled), False
        if self.rejects_tables():
            self.takes_arrays = not compiled
            if self.rejects_tables():
                self.takes_arrays = bool(compiled)
        self.is_guarded = self.checked and self.takes_arrays and bool(compiled - TRUSTED)

    def rejects_tables(self) -> bool:
        # Before any timing this call must finish: it pays for a late import or a just-in-time compiler.
        seconds = PATIENCE / 10 if self.checked else PATIENCE
        try:
            self.call(self.pair.arguments(groups(np.random.default_rng(0), 12, 2), 2), seconds)
        except Failure as failure:
            return failure.cause in ("TypeError", "AttributeError", "crash")
        return False

    def call(self, arguments: Arguments, seconds: float = PATIENCE) -> Call:
        """One call, on copies of the arguments. Raises `Failure` if there is no answer."""
        spread = self.spread(arguments)
        if self.is_guarded:
            self.ask(seconds, "call", *spread, "before")
        return Call(*self.ask(seconds, "call", *spread, "after" if self.is_guarded else None))

    def apply(self, tool: Callable[..., Any], arguments: Arguments, seconds: float = PATIENCE) -> Any:
        """What `tool(function, args, kwargs)` returns in the child."""
        return self.ask(seconds, "apply", tool, *self.spread(arguments))

    def spread(self, arguments: Arguments) -> tuple[list[Any], dict[str, Any]]:
        convert: Any = np.ascontiguousarray if self.takes_arrays else np.ndarray.tolist
        return self.binding.spread({name: converted(value, convert) for name, value in arguments.items()})

    def printed(self) -> str:
        """What the last call printed."""
        return self.child.printed() if self.child else ""

    def ask(self, seconds: float, method: str, *arguments: Any) -> Any:
        if not (self.child and self.child.alive):
            self.start()
        assert self.child
        return self.child.ask(seconds, method, *arguments)

    def start(self) -> None:
        self.close()
        self.child = child = Child(self.path.name if self.path else "")
        neighbours = [str(self.path.resolve().parent)] if self.path else []
        try:
            child.ask(LOADING_PATIENCE, "extend_path", [*sys.path, *neighbours, *loose_extensions()])
            if not isinstance(self.function, str):
                found = child.ask(LOADING_PATIENCE, "adopt", self.function)
            else:
                assert self.path
                name = module_name(self.path) if self.module else f"learner_{self.path.stem}"
                found = child.ask(LOADING_PATIENCE, "load", str(self.module or self.path), name, self.name)
        except Failure as failure:
            raise ValueError(f"cannot load {self.path or self.name}: {failure}") from None
        except (PicklingError, TypeError) as error:
            raise ValueError(
                f"cannot send {self.name} to another process ({error}): put it in a file"
            ) from None
        if not found:
            hint = " (Python cannot call a cdef function)" if self.language == "Cython" else ""
            raise ValueError(f"{self.path} has no function called {self.name}{hint}")

    def close(self) -> None:
        if self.child:
            self.child.close()
        self.child = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()


def split_address(address: str) -> tuple[Path | None, str]:
    file, _, name = address.rpartition(":")
    if Path(file).suffix not in LANGUAGES or not name.isidentifier():
        raise ValueError(f"expected FILE.py:FUNCTION, or the same with .pyx or .c, not {address!r}")
    if not Path(file).is_file():
        raise ValueError(f"there is no file {file}")
    return Path(file), name


def file_and_name(function: Callable[..., Any]) -> tuple[Path | None, str]:
    """A function's file, if it is Python and has one, and its name."""
    if not callable(function):
        raise ValueError(f"expected a function or FILE.py:FUNCTION, not a {type(function).__name__}")
    path = Path(getattr(getattr(function, "__code__", None), "co_filename", ""))
    return path if path.suffix == ".py" and path.is_file() else None, getattr(function, "__name__", "yours")


def loose_extensions() -> list[str]:
    """The folders of compiled modules that were loaded from off the path, as a notebook's `%%cython` is."""
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("_cython_magic")]
    return [str(Path(module.__file__ or "").parent) for module in modules]


def converted(value: Any, convert: Callable[[np.ndarray], Any]) -> Any:
    """The value with each array converted, those inside lists and tuples too."""
    if isinstance(value, list | tuple):
        items = [converted(each, convert) for each in value]
        return value._make(items) if hasattr(value, "_make") else type(value)(items)
    return convert(value) if isinstance(value, np.ndarray) else value
