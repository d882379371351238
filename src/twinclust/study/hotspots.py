"""Where the reference spends its time, by function."""

from collections import Counter
from cProfile import Profile
from dataclasses import dataclass
from pathlib import Path

from twinclust.study.data import Sample

MOST_LISTED = 8


@dataclass(frozen=True)
class Hotspot:
    """`share` counts a function's own lines and the built-ins that they call, but no other function."""

    function: str
    file: str
    calls: int | None
    share: float


def hotspots(sample: Sample) -> list[Hotspot]:
    """The costliest functions of one call, then all the others as one."""
    profiler, twin, arguments = Profile(builtins=False), sample.pair.twin("reference"), sample.arguments()
    profiler.runcall(twin, **arguments)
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
    path = Path(file)
    return f"{path.parent.name}/{path.name}" if path.parent.parent.name == "twinclust" else path.name
