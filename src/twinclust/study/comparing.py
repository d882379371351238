"""Race the twins, and check that they return the same bits."""

import os
from dataclasses import asdict, dataclass, field, replace
from math import inf
from typing import Any

from tqdm import tqdm

from twinclust.study import text
from twinclust.study.data import Sample, Source, choose_source, digits
from twinclust.study.differences import first_difference
from twinclust.study.pair import Pair
from twinclust.study.pairs import all_pairs, find_pair
from twinclust.study.timing import Timing, check_repeats, machine, measure, peak_bytes

# Seconds for one call of every reference together, and of any one. Each takes about 15 times that in all.
ALL_CALLS, ONE_CALL = 0.9, 0.3
# Unless asked to, the memory of a reference that overruns its seconds by this factor is not traced.
TRACED_OVERRUN = 3
# This race fills the picture, so it gets every row.
SHOWPIECE = "digits", "lloyd"
UNTRACED = "A peak of - would take ten times as long as the call to trace; --memory does so anyway."
ONE_ITERATION = "Unless --memory is given, the peak of lloyd's reference may be traced over one iteration."
LEGEND = "Seconds are medians after a warm-up, ± is their spread, and peak is the memory a call adds."


@dataclass(frozen=True)
class Race:
    """One pair on one input. `difference` is None where the twins are identical."""

    algorithm: str
    size: dict[str, int]
    reference: Timing
    fast: Timing
    difference: str | None
    sample: Sample = field(repr=False)
    result: Any = field(repr=False)

    @property
    def identical(self) -> bool:
        return self.difference is None

    @property
    def speed_up(self) -> float:
        return self.reference.seconds / self.fast.seconds

    def to_json(self) -> dict[str, Any]:
        return {
            "algorithm": self.algorithm,
            **self.size,
            "reference": asdict(self.reference),
            "fast": asdict(self.fast),
            "speed_up": self.speed_up,
            "identical": self.identical,
            "difference": self.difference,
        }


@dataclass(frozen=True)
class Comparison:
    """What `compare` found. Printing it gives the command's table."""

    data: str
    machine: str
    notes: list[str]
    races: list[Race]

    @property
    def identical(self) -> bool:
        return all(race.identical for race in self.races)

    def to_json(self) -> dict[str, Any]:
        about = {"data": self.data, "machine": self.machine, "notes": self.notes}
        return about | {"identical": self.identical, "races": [race.to_json() for race in self.races]}

    def __str__(self) -> str:
        rows = [["algorithm", "n", "d", "k", "reference s", "±", "peak", "fast s", "±", "peak", "speed-up"]]
        rows[0].append("identical")
        for race in self.races:
            size = [f"{race.size[letter]:,}" if letter in race.size else "" for letter in "ndk"]
            verdict = [text.factor(race.speed_up), text.yes_or_no(race.identical)]
            rows.append([race.algorithm, *size, *cells(race.reference), *cells(race.fast), *verdict])
        faults = [f"{race.algorithm}: {race.difference}" for race in self.races if not race.identical]
        lines = [f"Both twins on {self.data} ({self.machine})", "", text.table(rows), "", *self.notes]
        untraced = [UNTRACED] if any(race.reference.peak_bytes is None for race in self.races) else []
        return "\n".join(
            [*lines, LEGEND, *untraced, "", *faults, f"identical: {text.yes_or_no(self.identical)}"]
        )

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Draw the clusters and the times in a file."""
        from twinclust.study import pictures

        pictures.draw_comparison(self, path)


def cells(timing: Timing) -> list[str]:
    return [f"{timing.seconds:.6f}", text.spread(timing.spread), text.memory(timing.peak_bytes)]


def compare(
    *algorithms: str,
    data: Any = None,
    rows: int | None = None,
    columns: int | None = None,
    k: int | None = None,
    repeats: int | None = None,
    memory: bool = False,
    progress: bool = False,
) -> Comparison:
    """Time both twins of the named algorithms, or of all, and compare their results with `==`.

    Args:
        data: a table, or the path of a CSV, spreadsheet or .npy file. Without it the rows are generated
            if `rows` or `columns` is given, and otherwise they are the bundled digits.
        rows: by default, as many as the reference can take in under a second.
        repeats: the timed runs of each twin. By default there are two, and more of a quick call.
        memory: trace the peak memory of a slow reference too.
        progress: show a bar, on a terminal.
    """
    pairs = list({pair.name: pair for pair in map(find_pair, algorithms)}.values()) or all_pairs()
    source = racing_source(data, rows, columns, k, repeats)
    seconds = min(ONE_CALL, ALL_CALLS / len(pairs))
    races, refusals = [], []
    for pair in tqdm(pairs, unit="pair", leave=False, disable=None if progress else True):
        try:
            reference_run = run_reference(source, pair, seconds, repeats, memory)
        except ValueError as error:
            refusals.append(error)
        else:
            races.append(race(*reference_run, repeats))
    # Among all the pairs, one that has no answer for this input need not stop the others.
    if refusals and (algorithms or not races):
        raise refusals[0]
    return summarise(source, races, *(f"Left out, since {error}." for error in refusals))


def racing_source(data: Any, rows: int | None, columns: int | None, k: int | None, repeats: Any) -> Source:
    check_repeats(repeats)
    return digits(k) if data is rows is columns is None else choose_source(data, rows, columns, k)


def run_reference(
    source: Source, pair: Pair, seconds: float, repeats: int | None, memory: bool
) -> tuple[Sample, Timing, Any]:
    """As much of the source as the reference has time for, with the reference's timing and result."""
    sample, twin = source.sample(pair, pair.small), pair.twin("reference")
    try:
        if (source.name, pair.name) != SHOWPIECE:
            sample = sample.within(source.patience(seconds), twin)
        timing, result = measure(twin, sample.arguments, repeats, inf if memory else TRACED_OVERRUN * seconds)
    except ValueError as error:
        raise ValueError(f"{pair.name} refuses this input: {error}") from error
    if (source.name, pair.name) == SHOWPIECE and timing.peak_bytes is None:
        # Every iteration holds as much as the first.
        timing = replace(timing, peak_bytes=peak_bytes(twin, lambda: sample.arguments() | {"max_iter": 1}))
    return sample, timing, result


def race(sample: Sample, reference: Timing, expected: Any, repeats: int | None) -> Race:
    fast, result = measure(sample.pair.twin("fast"), sample.arguments, repeats)
    difference = first_difference(expected, result)
    return Race(sample.pair.name, sample.size, reference, fast, difference, sample, result)


def summarise(source: Source, races: list[Race], *notes: str) -> Comparison:
    shortfall = source.shortfall(min(race.size["n"] for race in races), "the reference")
    traced = [ONE_ITERATION for race in races if (source.name, race.algorithm) == SHOWPIECE]
    return Comparison(source.name, machine(), [*source.notes, *notes, *shortfall, *traced], races)
