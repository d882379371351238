"""Where a Python function spends its time: by function from cProfile, and by line from line_profiler."""

import gc
import inspect
from collections import Counter
from cProfile import Profile
from dataclasses import dataclass
from os.path import dirname
from pathlib import Path
from types import FunctionType
from typing import NamedTuple

from twinclust.study.extras import need
from twinclust.study.timing import Call, Function

MOST_LISTED = 8


@dataclass(frozen=True)
class Hotspot:
    """`share` counts a function's own lines and the built-ins that they call, but no other function."""

    function: str
    file: str
    calls: int | None
    share: float


class LineTime(NamedTuple):
    """`share` is of the whole call, and includes whatever the line calls."""

    file: str
    function: str
    number: int
    hits: int
    share: float


def hotspots(call: Call) -> list[Hotspot]:
    """The costliest functions of one call, then all the others as one."""
    profiler = Profile(builtins=False)
    profiler.runcall(call)
    seconds, calls = dict[tuple[str, str], float](), Counter[tuple[str, str]]()
    for entry in profiler.getstats():
        if isinstance(entry.code, str):
            continue
        # A comprehension or a lambda counts towards the function that it is written in.
        name, inner, _ = entry.code.co_qualname.partition(".<locals>.<")
        place = name.replace(".<locals>", ""), short_path(entry.code.co_filename)
        seconds[place] = seconds.get(place, 0) + entry.inlinetime
        calls[place] += 0 if inner else entry.callcount
    total = sum(seconds.values())
    places = sorted(seconds, key=seconds.__getitem__, reverse=True)
    listed = [Hotspot(*place, calls[place], seconds[place] / total) for place in places[:MOST_LISTED]]
    if others := places[MOST_LISTED:]:
        listed.append(Hotspot(f"{len(others)} more", "", None, sum(map(seconds.__getitem__, others)) / total))
    return listed


def short_path(file: str) -> str:
    """Nothing, for a function from a notebook's cell."""
    if not (path := Path(file)).is_file():
        return ""
    return f"{path.parent.name}/{path.name}" if path.parent.parent.name == "twinclust" else path.name


def line_times(call: Call) -> list[LineTime]:
    """Every line that one call runs, in the function's own file and in those beside it."""
    entry = inspect.unwrap(call.func)
    if not inspect.isfunction(entry):
        return []
    profiler = need("line_profiler", "time by line").LineProfiler()
    folder = dirname(entry.__code__.co_filename)
    # Only the garbage collector knows them all, methods and decorated functions included.
    for function in [each for each in gc.get_objects() if type(each) is FunctionType]:
        file = function.__code__.co_filename
        if dirname(file) == folder and not file.startswith(("<frozen", "<string")):
            profiler.add_function(function)
    profiler.runcall(call)
    found = profiler.get_stats().timings.items()
    timings = {(file, first, name.rpartition(".")[2]): lines for (file, first, name), lines in found}
    start = entry.__code__.co_filename, entry.__code__.co_firstlineno, entry.__code__.co_name
    total = sum(ticks for place, lines in timings.items() if place == start for *_, ticks in lines)
    return [
        LineTime(file, name, number, hits, min(1.0, ticks / (total or 1)))
        for (file, _, name), lines in timings.items()
        for number, hits, ticks in lines
    ]


def with_files_of(function: Function, times: list[LineTime]) -> list[LineTime]:
    """A function from a notebook loses its file's name on the way to the child process. Put it back."""
    known = filter(inspect.isfunction, [*getattr(function, "__globals__", {}).values(), function])
    files = {
        each.__code__.co_name: each.__code__.co_filename
        for each in map(inspect.unwrap, known)
        if inspect.isfunction(each)
    }
    return [
        time._replace(file=files.get(time.function, "")) if time.file[0] == "<" else time for time in times
    ]
