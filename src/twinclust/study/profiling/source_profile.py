"""Where one contender's time goes, in whichever way its language allows."""

from dataclasses import asdict, dataclass, field
from typing import Any

from twinclust.study import text
from twinclust.study.data import Sample
from twinclust.study.extras import need
from twinclust.study.profiling import compiled_lines, python_lines
from twinclust.study.profiling.hotspots import Hotspot, hotspots, line_times, with_files_of
from twinclust.study.racing.contenders import Contender, Yours
from twinclust.study.results import Heading, Listing, Result, Table

# The most seconds for the profiled call, before the profilers slow it.
PROFILED_CALL = 0.1
# How many functions are listed by line, of the reference's and of a learner's.
REFERENCE_LISTINGS, YOUR_LISTINGS = 2, 8
BY_FUNCTION = (
    "One call at {}. A function's time leaves out the functions that it calls; a line's includes them. "
    "Profilers add a little to every call and line, which inflates the shortest."
)
BY_ANNOTATION = (
    "Compiled lines cannot be timed one by one. Beside each stands how many loops it is in, those of its "
    "callers included, and how many calls it makes to Python's C API. An inner loop should make none. "
    "On a page, a click on a line of Cython shows the C that it became."
)
NO_SOURCE = (
    "It is compiled or has no source file, so it has no lines to show. Give --with its .pyx or .c file."
)


@dataclass(frozen=True, repr=False)
class SourceProfile(Result):
    """`size` is that of the profiled call, or None for compiled code, which is read and not run."""

    name: str
    size: dict[str, int] | None
    listings: list[Listing]
    hotspots: list[Hotspot] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def summary(self) -> str:
        return f"Where {self.name} spends its time"

    def blocks(self) -> list[Any]:
        method = BY_FUNCTION.format(text.size(self.size)) if self.size else BY_ANNOTATION
        rows = [
            [spot.function, spot.file, f"{spot.calls:,}" if spot.calls else "", text.share(spot.share)]
            for spot in self.hotspots
        ]
        bars = [spot.share for spot in self.hotspots]
        table = Table([["function", "file", "calls", "time"], *rows], (0, 1), bars, minor=("file",))
        return [Heading(self.summary()), method, *[table] * (len(rows) > 1), *self.listings, *self.notes]

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"in": listing.title, "line": each.line.number, "code": each.line.text}
            | dict(zip(listing.header, each.cells, strict=True))
            | {"remark": each.remark}
            for listing in self.listings
            for each in listing.lines
        ]

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "hotspots": list(map(asdict, self.hotspots)), "lines": self.rows()}


def profile_source(contender: Contender, sample: Sample) -> SourceProfile:
    submission = contender.submission if isinstance(contender, Yours) else None
    name = f"`{contender.name}`" if submission else "the reference"
    if submission and submission.path and submission.language != "Python":
        listing = compiled_lines.listing(submission.path, submission.annotation)
        is_clean = not any("inner loop" in each.remark for each in listing.lines)
        return SourceProfile(name, None, [listing], notes=[compiled_lines.CLEAN] * is_clean)
    sample = sample.within(PROFILED_CALL, contender.seconds)
    spots = contender.apply(hotspots, sample)
    try:
        need("line_profiler", "Time by line")
    except ImportError as error:
        return SourceProfile(name, sample.size, [], spots, [str(error)])
    on_arrays = bool(submission and submission.takes_arrays)
    most = YOUR_LISTINGS if submission else REFERENCE_LISTINGS
    times = contender.apply(line_times, sample)
    if submission and callable(submission.function):
        times = with_files_of(submission.function, times)
    listings = python_lines.listings(times, len(sample.rows), on_arrays, most)
    return SourceProfile(name, sample.size, listings, spots, [] if listings else [NO_SOURCE])
