"""The script that holds a learner's function, in a process that may hang or crash at no cost to ours.

It reads requests from its standard input and answers each on its standard output; see process.py.
It imports neither twinclust nor NumPy, so that it starts at once and shows what the learner's file loads.
"""

import ctypes
import dataclasses
import faulthandler
import inspect
import mmap
import os
import pickle
import sys
import traceback
import warnings
from collections.abc import Callable
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import module_from_spec, spec_from_file_location
from numbers import Real
from pathlib import Path
from time import perf_counter, process_time
from typing import Any, TextIO

NO_ACCESS = 0  # PROT_NONE


class Host:
    """Each method is one kind of request."""

    function: Callable[..., Any]

    def extend_path(self, folders: list[str]) -> None:
        sys.path += [folder for folder in folders if folder not in sys.path]

    def load(self, file: str, module_name: str, name: str) -> bool:
        """Run a source file or a compiled module. The answer is whether it has that function."""
        spec = spec_from_file_location(module_name, file)
        assert spec and spec.loader
        module = sys.modules[module_name] = module_from_spec(spec)
        if file.endswith(".py"):  # not by the loader, whose cache can miss an edit within the same second
            exec(compile(Path(file).read_bytes(), file, "exec"), vars(module))
        else:
            spec.loader.exec_module(module)
        return self.adopt(getattr(module, name, None))

    def adopt(self, function: Any) -> bool:
        self.function = function
        return callable(function)

    def parameters(self) -> list[tuple[str, int, bool]] | None:
        """Each parameter's name and kind, and whether it is required. A function in C may not say."""
        try:
            found = inspect.signature(self.function).parameters.values()
        except ValueError:
            return None
        return [(each.name, int(each.kind), each.default is each.empty) for each in found]

    def compiled_packages(self) -> set[str]:
        """The packages outside the standard library from which machine code has been loaded."""
        files = {name: str(getattr(module, "__file__", "")) for name, module in list(sys.modules.items())}
        names = [name for name, file in files.items() if file.endswith(tuple(EXTENSION_SUFFIXES))]
        return {name.partition(".")[0] for name in names} - sys.stdlib_module_names

    def call(self, args: list[Any], kwargs: dict[str, Any], guard: str | None) -> tuple[Any, float, float]:
        """The result, and the seconds that it took on the wall and on the processors."""
        if guard:
            args = [guarded(each, guard) for each in args]
            kwargs = {name: guarded(each, guard) for name, each in kwargs.items()}
        wall, processor = perf_counter(), process_time()
        result = self.function(*args, **kwargs)
        wall, processor = perf_counter() - wall, process_time() - processor
        return portable(result), wall, processor

    def apply(self, tool: Callable[..., Any], args: list[Any], kwargs: dict[str, Any]) -> Any:
        return tool(self.function, args, kwargs)


def guarded(array: Any, side: str) -> Any:
    """A copy that touches a forbidden page "before" or "after" it, so that a step past that end crashes."""
    if not hasattr(array, "__array_interface__") or not array.nbytes or sys.platform == "win32":
        return array
    page = mmap.PAGESIZE
    room = -(-array.nbytes // page) * page
    memory = mmap.mmap(-1, page + room + page)
    start = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    for forbidden in (start, start + page + room):
        ctypes.CDLL(None).mprotect(ctypes.c_void_p(forbidden), ctypes.c_size_t(page), NO_ACCESS)
    offset = page if side == "before" else page + room - array.nbytes
    copy = sys.modules["numpy"].ndarray(array.shape, array.dtype, memory, offset)
    copy[...] = array
    return copy


def portable(value: Any) -> Any:
    """The value in types that the other process is sure to have. A record becomes a dict."""
    if type(value) is int and abs(value) > sys.float_info.max:
        return "<an int too large for a float>"
    if value is None or type(value) in (float, int, bool, str):
        return value
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {str(name): portable(each) for name, each in value.items()}
    if isinstance(value, list | tuple | range):
        return (tuple if isinstance(value, tuple) else list)(map(portable, value))
    if type(value).__name__ == "ndarray" and value.dtype.kind in "biuf":
        return value
    if isinstance(value, Real) and not hasattr(value, "tolist"):
        return float(value)
    if hasattr(value, "tolist"):
        return portable(value.tolist())
    try:
        return memoryview(value).tolist()
    except (TypeError, NotImplementedError):
        return f"<{type(value).__name__}>"


def described(error: BaseException) -> tuple[str, str, list[tuple[str, int | None]]]:
    """An error's type and message, and the file and line of each frame that it passed through."""
    frames = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    return type(error).__name__, " ".join(str(error).split()), frames


def serve(last_words: TextIO) -> None:
    # The pipes move aside, so that the learner's `print` and `input` cannot touch them.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    faulthandler.enable(last_words)
    # A `noexcept` function in Cython cannot raise its IndexError, and reports it to this hook.
    swallowed: list[Any] = []
    sys.unraisablehook = lambda event: swallowed.append(event.exc_value)
    host = Host()
    while requests.peek(1):
        seconds, request = pickle.load(requests)
        faulthandler.dump_traceback_later(seconds, file=last_words, exit=True)
        try:
            method, arguments = pickle.loads(request)
            value = getattr(host, method)(*arguments)
            answer = pickle.dumps((None, described(swallowed[0])) if swallowed else (value, None))
        except BaseException as error:
            answer = pickle.dumps((None, described(error)))
        faulthandler.cancel_dump_traceback_later()
        swallowed.clear()
        answers.write(answer)
        answers.flush()


if __name__ == "__main__":
    with open(sys.argv.pop(), "w") as file:
        serve(file)
