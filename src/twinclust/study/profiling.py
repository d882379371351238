"""Where an algorithm spends its time, how that time grows, and what each technique gains."""

import os
from dataclasses import asdict, dataclass
from io import BytesIO
from typing import Any

from tqdm import tqdm

from twinclust.pages import as_page_path, data_url, render
from twinclust.study import text
from twinclust.study.data import Sample, Source, choose_source
from twinclust.study.hotspots import Hotspot, hotspots
from twinclust.study.ladder import MEANINGS, PLAIN_SETTINGS, Ladder, climb
from twinclust.study.pair import Pair
from twinclust.study.pairs import find_pair
from twinclust.study.scaling import Curve, curves
from twinclust.study.timing import check_repeats, machine

# The most seconds for one call: under the profiler, and on the first rung of each ladder.
PROFILED_CALL, PYTHON_RUNG, PLAIN_RUNG = 0.4, 1.5, 3.0
LEGEND = (
    "Gain is over the rung before, and speed-up over the first. Of the reference's distances, "
    "avoided is the share never worked out in float64, and estimated the share that a screen looked at, "
    "counting each look."
)


@dataclass(frozen=True)
class Profile:
    """What `profile` found. Printing it gives the command's tables."""

    algorithm: str
    data: str
    machine: str
    notes: list[str]
    cost: str
    textbook: dict[str, float]
    profiled: dict[str, int]
    hotspots: list[Hotspot]
    curves: list[Curve]
    ladders: list[Ladder]

    @property
    def identical(self) -> bool:
        return not any(ladder.faults for ladder in self.ladders)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"identical": self.identical}

    def hotspot_table(self) -> list[list[str]]:
        rows = [
            [spot.function, spot.file, f"{spot.calls:,}" if spot.calls else "", text.share(spot.share)]
            for spot in self.hotspots
        ]
        return [["function", "file", "calls", "time"], *rows]

    def exponent_table(self) -> list[list[str]]:
        rows = [["power of", "textbook", "reference", "fast"]]
        for letter, power in self.textbook.items():
            fitted = [curve.exponent for curve in self.curves if curve.letter == letter]
            rows.append([letter, f"{power:g}", *("" if each is None else f"{each:.2f}" for each in fitted)])
        return rows

    def __str__(self) -> str:
        parts = [
            "\n".join([f"{self.algorithm} on {self.data} ({self.machine})", *self.notes]),
            f"Where the reference spends its time, at {text.size(self.profiled)}",
            text.table(self.hotspot_table(), left=(0, 1)),
            f"How the time grows. The textbook's cost is {self.cost}",
            text.table(self.exponent_table()),
        ]
        for ladder in self.ladders:
            parts += [ladder.title, text.table(ladder.table()), *ladder.faults]
        return "\n\n".join([*parts, text.paragraph(LEGEND), f"identical: {text.yes_or_no(self.identical)}"])

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Draw time against n, d and k, for both twins, in a file."""
        from twinclust.study import pictures

        pictures.draw_growth(self.curves, self.textbook, self.time_name, path)

    @property
    def time_name(self) -> str:
        return "seconds an iteration" if find_pair(self.algorithm).iterations else "seconds"

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write everything to one HTML page that needs no other file."""
        from twinclust.study import pictures

        plots = {}
        for letter, power in self.textbook.items():
            pictures.draw_growth(self.curves, {letter: power}, self.time_name, picture := BytesIO(), "svg")
            plots[letter] = data_url(picture.getvalue(), "image/svg+xml")
        summary = find_pair(self.algorithm).summary
        values = {"summary": summary, "plots": plots, "meanings": MEANINGS, "legend": LEGEND, "text": text}
        as_page_path(path).write_text(render("profile.html", profile=self, **values), encoding="utf-8")


def profile(
    algorithm: str,
    *,
    data: Any = None,
    rows: int | None = None,
    columns: int | None = None,
    k: int | None = None,
    repeats: int | None = None,
    progress: bool = False,
) -> Profile:
    """Profile the reference by function, fit both twins' growth, and climb the ladder of techniques.

    The options are those of `compare`, but without `data` the rows are always generated.
    """
    pair = find_pair(algorithm)
    check_repeats(repeats)
    source = choose_source(data, rows, columns, k)
    with tqdm(total=4, unit="step", leave=False, disable=None if progress else True) as bar:
        small = source.sample(pair, pair.small).within(PROFILED_CALL, pair.twin("reference"))
        spots, large = hotspots(small), large_sample(source, pair)
        bar.update()
        growth = curves(small, len(large.rows), repeats)
        bar.update()
        for_python = large.within(PYTHON_RUNG, pair.twin("reference"))
        ladders = [climb(for_python, True, repeats)]
        bar.update()
        # Screens and threads come into their own on more rows than Python has time for.
        if len(large.rows) > len(for_python.rows):
            ladders.append(climb(large, False, repeats))
    notes = [*source.notes, *source.shortfall(len(large.rows), "the plain Cython loop")]
    textbook = {letter: pair.exponents[letter] for letter in "ndk" if letter in pair.exponents}
    about = pair.name, source.name, machine(), notes
    return Profile(*about, pair.cost, textbook, small.size, spots, growth, ladders)


def large_sample(source: Source, pair: Pair) -> Sample:
    from twinclust import fast

    with fast.settings(**PLAIN_SETTINGS):
        return source.sample(pair, pair.large).within(source.patience(PLAIN_RUNG), pair.twin("fast"))
