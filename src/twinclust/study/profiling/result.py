"""What `profile` returns."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from twinclust.study import text
from twinclust.study.checker.report import Report
from twinclust.study.pair import Pair
from twinclust.study.pictures import Picture, Pictures
from twinclust.study.profiling.growth import Curve
from twinclust.study.profiling.hotspots import Hotspot
from twinclust.study.profiling.ladder import MEANINGS, NO_GAIN, Ladder
from twinclust.study.profiling.source_profile import SourceProfile
from twinclust.study.racing.race import warnings_about
from twinclust.study.results import Cards, Heading, Result, Table

GROWTH = (
    "The textbook's cost is {}. On log-log axes a power is a slope, fitted here to processor time on "
    "generated rows. Each curve has sizes of its own, so compare slopes and not heights. A slope under the "
    "textbook's means that fixed costs still count, or that work is being avoided."
)
NO_SLOPE = "A slope marked ? is not a finding: its runs scatter, or the curve bends, as at a change of route."
LEGEND = (
    f"Gain is over the rung before (“{NO_GAIN}” if within the spread of the runs), and speed-up over "
    "the first. Of the reference's distances, avoided is the share never worked out in float64, and "
    "estimated the share that a screen looked at, counting each look."
)
# A slope this far over the textbook's, error and all, is more than the cache can explain.
EXCESS_SLOPE = 0.4


@dataclass(frozen=True, repr=False)
class Profile(Result):
    """`reference` and `yours` say where the time goes; `checks` are the checker's reports."""

    pair: Pair
    data: str
    machine: str
    notes: list[str]
    reference: SourceProfile
    yours: list[SourceProfile]
    checks: list[Report]
    curves: list[Curve]
    ladders: list[Ladder]

    @property
    def algorithm(self) -> str:
        return self.pair.title

    @property
    def textbook(self) -> dict[str, float]:
        return {letter: self.pair.exponents[letter] for letter in "ndk" if letter in self.pair.exponents}

    @property
    def hotspots(self) -> list[Hotspot]:
        return self.reference.hotspots

    @property
    def identical(self) -> bool:
        return not any(ladder.faults for ladder in self.ladders)

    def title(self) -> str:
        return f"Profile of {self.algorithm}"

    def summary(self) -> str:
        return "; ".join([self.algorithm, *(f"{figure} {words}" for figure, words in self.headlines())])

    def headlines(self) -> Iterator[tuple[str, str]]:
        first = self.ladders[0]
        for entry in first.race.entries:
            if entry.is_yours:
                yield entry.factor(first.rungs[0]), f"from plain Python to `{entry.name}`"
        if first.rungs[1:]:
            yield first.rungs[-1].factor(first.rungs[0]), "from plain Python to the top rung"
        if not self.yours:
            yield (
                text.share(self.hotspots[0].share),
                f"of the reference's time in `{self.hotspots[0].function}`",
            )

    def blocks(self) -> list[Any]:
        about = "\n".join([f"{self.algorithm} on {self.data} ({self.machine})", *self.notes])
        by_line = [block for each in self.yours or [self.reference] for block in each.blocks()]
        verdict = f"identical: {text.yes_or_no(self.identical)}"
        return [
            about,
            Cards(list(self.headlines())),
            *by_line,
            *self.ladder_blocks(),
            *self.growth_blocks(),
            verdict,
        ]

    def ladder_blocks(self) -> Iterator[Any]:
        yield Heading("The ladder")
        yield Table(
            [["rung", "what it adds"], *([r.name, MEANINGS[r.name]] for r in self.ladders[0].rungs)], (0, 1)
        )
        yield from (block for ladder in self.ladders for block in ladder.blocks())
        yield "\n".join([LEGEND, *warnings_about([ladder.race for ladder in self.ladders])])

    def growth_blocks(self) -> Iterator[Any]:
        names = list(dict.fromkeys(curve.backend for curve in self.curves))
        rows = [
            [letter, f"{power:g}", *(curve.slope for curve in self.curves if curve.letter == letter)]
            for letter, power in self.textbook.items()
        ]
        yield from (Heading("How the time grows"), GROWTH.format(self.pair.cost))
        yield Table([["power of", "textbook", *names], *rows])
        yield NO_SLOPE * any(curve.noisy and curve.slope for curve in self.curves)
        for curve in self.curves:
            excess = (curve.exponent or 0) - (curve.error or 0) - self.textbook[curve.letter]
            if excess > EXCESS_SLOPE and not curve.noisy and curve.backend not in ("reference", "fast"):
                yield (
                    f"`{curve.backend}` grows faster in {curve.letter} than the textbook does. No "
                    "compiler cures that: look for a search, a copy or a sum done afresh inside a loop."
                )
        for name in names:
            yield Pictures([self.picture([curve]) for curve in self.curves if curve.backend == name])

    def picture(self, curves: Sequence[Curve]) -> Picture:
        def draw() -> Any:
            from twinclust.study.profiling.charts import draw_growth

            return draw_growth(curves, self.textbook, "an iteration" if self.pair.iterations else "one call")

        letters = ", ".join(dict.fromkeys(curve.letter for curve in curves))
        return Picture(f"Time against {letters}, on log-log axes", draw)

    def plot(self, path: str | os.PathLike[str] | None = None, force: bool = False) -> Picture | None:
        """Draw time against n, d and k in a file; or, with no path, in a notebook."""
        return self.picture(self.curves).save_or_show(path, force)

    def rows(self) -> list[dict[str, Any]]:
        return [row for ladder in self.ladders for row in ladder.rows()]

    def to_json(self) -> dict[str, Any]:
        return {
            "format": "twinclust profile",
            "algorithm": self.algorithm,
            "data": self.data,
            "machine": self.machine,
            "notes": self.notes + warnings_about([ladder.race for ladder in self.ladders]),
            "cost": self.pair.cost,
            "textbook": self.textbook,
            "profiled": self.reference.size,
            "hotspots": list(map(asdict, self.hotspots)),
            "lines": self.reference.rows(),
            "yours": [each.to_json() for each in self.yours],
            "curves": [asdict(curve) | {"noisy": curve.noisy} for curve in self.curves],
            "ladders": [{"size": ladder.race.size, "rungs": ladder.rows()} for ladder in self.ladders],
            "identical": self.identical,
        }
