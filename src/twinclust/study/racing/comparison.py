"""What `compare` and `check` return."""

import csv
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from io import StringIO
from math import log
from pathlib import Path
from typing import Any

from twinclust.files import write_text
from twinclust.study import text
from twinclust.study.checker.report import Report
from twinclust.study.pictures import Picture
from twinclust.study.racing.contenders import FAST, REFERENCE
from twinclust.study.racing.race import Race, warnings_about
from twinclust.study.results import Heading, Result, Table
from twinclust.study.timing import Timing

LEGEND = "Times are medians after a warm-up, ± is their spread, and peak is the memory that a call adds."
UNTRACED = "A peak of - would take ten times as long as the call to trace; --memory does so anyway."
CSV_OPENING = b"algorithm,n,d,k,contender,"


def is_our_csv(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(CSV_OPENING)) == CSV_OPENING


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """A race for each algorithm at each size, and the checker's report on each function of yours."""

    data: str
    machine: str
    notes: list[str]
    races: list[Race]
    checks: list[Report] = field(default_factory=list)

    @property
    def identical(self) -> bool:
        return all(race.identical for race in self.races)

    @property
    def passed(self) -> bool:
        """Whether the twins are identical, and no function of yours is wrong."""
        return self.identical and all(report.passed for report in self.checks)

    @property
    def is_twins_only(self) -> bool:
        """Whether every race is of the reference and the fast twin, so that each fits on a line."""
        return all([each.name for each in race.entries] == [REFERENCE.name, FAST.name] for race in self.races)

    def title(self) -> str:
        names = list(dict.fromkeys(race.algorithm for race in self.races))
        return f"{', '.join(names) if len(names) <= 3 else f'{len(names)} algorithms'} on {self.data}"

    def summary(self) -> str:
        factors = sorted({race.speed_up for race in self.races if race.speed_up})
        span = " to ".join(dict.fromkeys(map(text.factor, factors[:1] + factors[-1:])))
        twins = [f"speed-up {span}, identical: {text.yes_or_no(self.identical)}"] if factors else []
        return "; ".join([self.title(), *twins, *(f"yours is {report.verdict}" for report in self.checks)])

    def blocks(self) -> list[Any]:
        checks = [
            block
            for report in self.checks
            for block in (Heading(report.function), *report.overview(), *report.details())
        ]
        tables = [self.twins_table()] if self.is_twins_only else list(self.race_tables())
        untraced = any(entry.timing.peak_bytes is None for race in self.races for entry in race.entries)
        notes = [*self.notes, LEGEND, *[UNTRACED] * untraced, *warnings_about(self.races)]
        faults = [f"{race.algorithm}: {race.difference}" for race in self.races if race.difference]
        verdict = [f"identical: {text.yes_or_no(self.identical)}"] * (not self.checks)
        verdicts = [
            f"{each.function}: " * (len(self.checks) > 1) + each.verdict_line() for each in self.checks
        ]
        opening = [Heading("The race")] * bool(checks) + [f"{self.title()} ({self.machine})"]
        return [
            *checks,
            *opening,
            *tables,
            self.picture(),
            "\n".join(notes),
            *faults,
            "\n".join(verdict + verdicts),
        ]

    def twins_table(self) -> Table:
        rows = [["algorithm", "n", "d", "k", "reference", "±", "peak", "fast", "±", "peak", "speed-up"]]
        rows[0].append("identical")
        for race in self.races:
            reference, fast = race.entries
            size = [f"{race.size[letter]:,}" if letter in race.size else "" for letter in "ndk"]
            costs = [
                cell for each in race.entries for cell in (*each.times(), text.memory(each.timing.peak_bytes))
            ]
            rows.append(
                [race.algorithm, *size, *costs, fast.factor(reference), text.yes_or_no(race.identical)]
            )
        powers = [log(max(race.speed_up or 1, 1)) for race in self.races]
        bars = [power / (max(powers) or 1) for power in powers] if powers[1:] else []
        return Table(rows, bars=bars, minor=("d", "k", "±", "peak"))

    def race_tables(self) -> Iterator[Any]:
        names = dict.fromkeys(race.algorithm for race in self.races)
        for name in names:
            yield from [Heading(name)] * (len(names) > 1)
            yield from (block for race in self.races if race.algorithm == name for block in race.blocks())

    def rows(self) -> list[dict[str, Any]]:
        return [row for race in self.races for row in race.rows()]

    def to_json(self) -> dict[str, Any]:
        notes = self.notes + warnings_about(self.races)
        about = {"format": "twinclust comparison", "data": self.data, "machine": self.machine, "notes": notes}
        checks = [report.to_json() for report in self.checks]
        races = [race.to_json() for race in self.races]
        return about | {"identical": self.identical, "races": races, "checks": checks}

    def to_csv(self, path: str | os.PathLike[str], force: bool = False) -> None:
        """Write a row for each contender at each size."""
        # A spreadsheet would take "+ SIMD" for a formula.
        rows = [row | {"contender": row["contender"].replace("+ ", "with ")} for row in self.rows()]
        sheet = StringIO()
        csv.writer(sheet).writerows([rows[0], *(row.values() for row in rows)])
        write_text(path, sheet.getvalue(), force=force, is_ours=is_our_csv)

    def picture(self) -> Picture:
        def draw() -> Any:
            from twinclust.study.racing import charts

            return charts.draw(self.races, self.data)

        return Picture(f"The times of {self.title()}", draw)

    def plot(self, path: str | os.PathLike[str] | None = None, force: bool = False) -> Picture | None:
        """Draw the times in a file; or, with no path, in a notebook."""
        return self.picture().save_or_show(path, force)


@dataclass(frozen=True, repr=False)
class Check(Result):
    """One function of yours: what the checker found, and its race."""

    comparison: Comparison

    @property
    def verdict(self) -> str:
        """The worst of any input, from "identical" to "wrong"."""
        return self.comparison.checks[0].verdict

    @property
    def example(self) -> Any:
        """The smallest input that earned the verdict, unless that is "identical"."""
        return self.comparison.checks[0].example

    @property
    def unchecked(self) -> list[str]:
        """The fields of the result that the function does not return."""
        return self.comparison.checks[0].unchecked

    @property
    def timing(self) -> Timing | None:
        """In the last race, or None if the function was too wrong to race."""
        return next((entry.timing for entry in self.comparison.races[-1].entries if entry.is_yours), None)

    def summary(self) -> str:
        return self.comparison.summary()

    def blocks(self) -> list[Any]:
        return self.comparison.blocks()

    def rows(self) -> list[dict[str, Any]]:
        return self.comparison.checks[0].rows()

    def to_json(self) -> dict[str, Any]:
        found = self.comparison.to_json()
        [report] = found.pop("checks")
        return found | {"yours": report | {"timing": self.timing and asdict(self.timing)}}
