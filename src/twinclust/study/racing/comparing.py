"""Choose the inputs and the contenders of a comparison, and run its races."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from math import inf
from typing import Any

from tqdm import tqdm

from twinclust.contract.inputs import check_choice, check_count
from twinclust.study import text
from twinclust.study.data import Sample, Source, choose_source, digits
from twinclust.study.extras import NOT_COMPILED, is_compiled
from twinclust.study.pair import Pair
from twinclust.study.pairs import all_pairs, find_pair, main_pairs
from twinclust.study.racing import contenders
from twinclust.study.racing.comparison import Check, Comparison
from twinclust.study.racing.contenders import FAST, REFERENCE, RUNGS, Contender, Functions, Stopped, Yours
from twinclust.study.racing.race import Race, race
from twinclust.study.timing import Function, check_repeats, machine, peak_bytes

Counts = int | Iterable[int] | None

# Seconds for one call of every reference together, and of any one. Each takes about 15 times that in all.
ALL_CALLS, ONE_CALL = 0.9, 0.3
# A contender that would take longer than this on one call sits that size out.
SLOWEST_CALL = 10
# Unless asked to, the memory of a call that overruns its seconds by this factor is not traced.
TRACED_OVERRUN = 3
# This race fills the picture, so it gets every row.
PICTURED_RACE = "digits", "lloyd"
ONE_ITERATION = "Unless --memory is given, the peak of lloyd's reference may be traced over one iteration."


def compare(
    *algorithms: str,
    data: Any = None,
    rows: Counts = None,
    columns: Counts = None,
    k: Counts = None,
    yours: Functions = (),
    rungs: str | Sequence[str] = (),
    helpers: bool = False,
    repeats: int | None = None,
    memory: bool = False,
    progress: bool = False,
) -> Comparison:
    """Time both twins of the named algorithms, or of the main ones, and compare their results with `==`.

    Args:
        data: a table, or the path of a CSV, spreadsheet or .npy file. Without it the rows are generated
            if `rows` or `columns` is given, and otherwise they are the bundled digits.
        rows: by default, as many as the reference can take in under a second. A list here, or for `columns`
            or `k`, is a sweep: every combination is raced.
        yours: functions, or `FILE:FUNCTION` addresses, to check and then race. They need one algorithm.
        rungs: rungs of the ladder to race too: "all", or any of "plain", "simd", "screen" and "pruning".
        helpers: with no algorithm named, race every pair, and not just the main ones.
        repeats: the timed runs of each call. By default there are three, and more of a quick call.
        memory: trace the peak memory of slow calls too.
        progress: show a bar, on a terminal.
    """
    pairs = list({pair.title: pair for pair in map(find_pair, algorithms)}.values())
    if yours and len(pairs) != 1:
        raise ValueError("a function of yours (--with) needs exactly one algorithm")
    check_repeats(repeats)
    pairs = pairs or (all_pairs() if helpers else main_pairs())
    sources, wanted = sources_of(data, rows, columns, k), rung_names(rungs)
    if wanted or not yours:
        pairs[0].twin("fast")  # if it is not compiled, this says how to build it
    with contenders.examined(pairs[0], yours) as entered:
        racing = Racing(sources, entered, wanted, min(ONE_CALL, ALL_CALLS / len(pairs)), repeats, memory)
        races = racing.run(pairs, progress)
    # Among all the pairs, one that has no answer for this input need not stop the others.
    if racing.refusals and (algorithms or not races):
        raise ValueError(racing.refusals[0])
    notes = [*sources[0].notes, *racing.notes, *(f"Left out, since {why}." for why in racing.refusals)]
    notes += [] if is_compiled() else [NOT_COMPILED]
    return Comparison(
        sources[0].name, machine(), list(dict.fromkeys(notes)), races, [y.report for y in entered]
    )


def check(algorithm: str, function: Function | str, **options: Any) -> Check:
    """Judge `function`, or `FILE:FUNCTION`, against the reference, and race it against both twins.

    The options choose the race's input, as in `compare`.
    """
    return Check(compare(algorithm, yours=[function], **options))


def sources_of(data: Any, rows: Counts, columns: Counts, k: Counts) -> list[Source]:
    """A source for each combination of sizes, the smallest first."""
    axes = [counts(name, value) for name, value in {"rows": rows, "columns": columns, "k": k}.items()]
    largest = [axis[-1] for axis in axes]
    source = digits(largest[2]) if data is rows is columns is None else choose_source(data, *largest)
    return [replace(source, n=n, d=d, k=k or source.k) for d, k, n in product(axes[1], axes[2], axes[0])]


def counts(name: str, value: Counts) -> list[Any]:
    values = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    for each in values if value is not None else []:
        check_count(name, each)
    return sorted(set(values)) or [None]


def rung_names(rungs: str | Sequence[str]) -> set[str]:
    names = {rungs} if isinstance(rungs, str) else set(rungs)
    for name in names:
        check_choice("a rung", name, ("all", *RUNGS))
    return set(RUNGS) if "all" in names else names


@dataclass
class Racing:
    """The races of one comparison, and the notes that they give rise to."""

    sources: list[Source]
    entered: list[Yours]
    rungs: set[str]
    seconds: float  # for a call of the reference, unless the user chose the rows
    repeats: int | None
    memory: bool
    notes: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)

    def run(self, pairs: list[Pair], progress: bool) -> list[Race]:
        races = []
        bar = tqdm(list(product(pairs, self.sources)), unit="race", leave=False, disable=not progress or None)
        for pair, source in bar:
            bar.set_description(pair.title)
            racers = [yours for yours in self.entered if yours.report.can_race]
            sample = source.sample(contenders.common_job(pair, racers), pair.small)
            try:
                races += self.race(source, sample)
            except ValueError as error:
                self.refusals.append(f"{pair.title} refuses this input: {error}")
        return races

    def race(self, source: Source, sample: Sample) -> list[Race]:
        """The race on one sample; none if nobody has time for it."""
        is_pictured = (source.name, sample.pair.name) == PICTURED_RACE
        if len(self.sources) == 1 and not is_pictured:
            sample = sample.within(source.patience(self.seconds), REFERENCE.seconds)
            self.notes += source.shortfall(len(sample.rows), "the reference")
        traced = inf if self.memory else TRACED_OVERRUN * self.seconds
        lineup = [each for each in self.lineup(sample.pair) if self.takes_part(each, sample)]
        while lineup:
            try:
                found = race(sample, lineup, self.repeats, traced)
            except Stopped as stopped:
                self.notes.append(f"{stopped}.")
                lineup.remove(stopped.yours)
                continue
            if len({each.k for each in self.sources}) > 1:
                found = replace(found, size=found.size | {"k": sample.k})
            return [self.with_one_iteration_traced(found) if is_pictured else found]
        return []

    def lineup(self, pair: Pair) -> list[Contender]:
        """The twins lead, since the others are judged against the first. The top rung is the fast twin."""
        ladder = [
            rung for name, rung in contenders.rungs(pair).items() if name in self.rungs and rung.settings
        ]
        racers = [yours for yours in self.entered if yours.report.can_race]
        return [REFERENCE, *ladder, *[FAST] * is_compiled(), *racers]

    def takes_part(self, contender: Contender, sample: Sample) -> bool:
        if len(self.sources) == 1 and not isinstance(contender, Yours):
            return True  # the sample was cut to the reference's pace
        try:
            if contender.has_time_for(sample, SLOWEST_CALL):
                return True
        except Stopped:
            return True  # the race will put the failure in its report
        self.notes.append(
            f"{contender.name} sits out {text.size(sample.size)}: a call would take over {SLOWEST_CALL} s."
        )
        return False

    def with_one_iteration_traced(self, found: Race) -> Race:
        """Every iteration of Lloyd's algorithm holds as much memory as the first."""
        first, *others = found.entries
        if first.name != REFERENCE.name or first.timing.peak_bytes is not None:
            return found
        self.notes.append(ONE_ITERATION)
        peak = peak_bytes(partial(REFERENCE.call(found.sample), max_iter=1))
        return replace(
            found, entries=[replace(first, timing=replace(first.timing, peak_bytes=peak)), *others]
        )
