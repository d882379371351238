"""Python source with its time by line, and a remark on the line that costs most."""

import linecache
import re
from collections.abc import Iterator, Sequence

from twinclust.study import text
from twinclust.study.profiling.hotspots import LineTime, short_path
from twinclust.study.results import Listing, Measured
from twinclust.study.sources.colouring import coloured
from twinclust.study.sources.definitions import Definition, definitions

INTERPRETED = (
    "Every number in this loop is a Python object: for each operation the interpreter checks its type and "
    "allocates the result. Hand the whole loop to NumPy, or give it C types in Cython."
)
SMALL_ARRAYS = (
    "This loop goes through NumPy a row or a number at a time, and makes a Python object of each. A call "
    "costs about as much for one value as for a thousand: give NumPy all the rows at once, or use Cython."
)
INSIDE_A_CALL = (
    "It runs seldom, so the time is inside what it calls, and not in the interpreter. Look for temporary "
    "arrays that outgrow the cache, and for work that need not be done."
)


def functions_run(times: Sequence[LineTime]) -> Iterator[tuple[Definition, dict[int, LineTime]]]:
    """Each definition that ran, with the times of its lines by number."""
    for file in dict.fromkeys(time.file for time in times):
        linecache.checkcache(file)  # a learner may have edited it since the last profile
        timed = {time.number: time for time in times if time.file == file}
        for definition in definitions(coloured("".join(linecache.getlines(file)), ".py"), file):
            if own := {line.number: timed[line.number] for line in definition.lines if line.number in timed}:
                yield definition, own


def own_share(definition: Definition, own: dict[int, LineTime], others: set[str]) -> tuple[float, LineTime]:
    """The costliest line that calls none of the other functions, whose own lines hold the cause."""
    calling = {line.number for line in definition.lines if others & set(re.findall(r"\w+", line.code))}
    return max((0 if number in calling else time.share, time) for number, time in own.items())


def remark(time: LineTime, code: str, rows: int, on_arrays: bool) -> str:
    looping = time.hits >= rows or re.search(r"\bfor\b", code)
    cause = INSIDE_A_CALL if not looping else SMALL_ARRAYS if on_arrays else INTERPRETED
    often = "once" if time.hits == 1 else f"{time.hits:,} times"
    return f"Line {time.number} runs {often} and takes {text.spread(time.share)} of the time. {cause}"


def listings(times: Sequence[LineTime], rows: int, on_arrays: bool, most: int) -> list[Listing]:
    """The `most` functions with the costliest lines, the costliest first."""
    ran = list(functions_run(times))
    words = {definition.owner or definition.word for definition, _ in ran} | {each.word for each, _ in ran}
    ranked = [(*own_share(each, own, words - {each.word}), each, own) for each, own in ran]
    ranked.sort(key=lambda entry: entry[0], reverse=True)
    found = []
    for _, _, definition, own in ranked[:most]:
        lines = []
        for line in definition.lines:
            if time := own.get(line.number):
                words_on_it = remark(time, line.code, rows, on_arrays) if time is ranked[0][1] else ""
                lines.append(
                    Measured(line, [f"{time.hits:,}", text.share(time.share)], time.share, words_on_it)
                )
            elif line.code.strip():
                lines.append(Measured(line, ["", ""]))
        found.append(
            Listing(
                " in ".join(filter(None, [definition.name, short_path(definition.file)])),
                ["runs", "time"],
                lines,
            )
        )
    return found
