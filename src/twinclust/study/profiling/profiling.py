"""Take the measurements of a profile."""

from dataclasses import replace
from typing import Any

from tqdm import tqdm

from twinclust.study.data import Sample, Source, choose_source
from twinclust.study.extras import NOT_COMPILED, is_compiled
from twinclust.study.pair import Pair, Size
from twinclust.study.pairs import find_pair
from twinclust.study.profiling.growth import REACH, curve
from twinclust.study.profiling.ladder import Ladder, climb
from twinclust.study.profiling.result import Profile
from twinclust.study.profiling.source_profile import profile_source
from twinclust.study.racing.contenders import (
    FAST,
    REFERENCE,
    Contender,
    Functions,
    Stopped,
    Yours,
    common_job,
    examined,
    rungs,
)
from twinclust.study.timing import check_repeats, machine

# The most seconds for one call on the first rung of each ladder.
PYTHON_RUNG, PLAIN_RUNG = 0.6, 2.0
# A function of yours joins a ladder if it takes no more than this many times those seconds.
YOUR_LEEWAY = 2
# A curve would bend where the other threads join in.
ONE_THREAD = replace(FAST, settings={"threads": 1})


def profile(
    algorithm: str,
    yours: Functions = (),
    *,
    data: Any = None,
    rows: int | None = None,
    columns: int | None = None,
    k: int | None = None,
    repeats: int | None = None,
    progress: bool = False,
) -> Profile:
    """Find where the time goes, climb the ladder of techniques, and fit how the time grows.

    With `yours`, a function or `FILE:FUNCTION` or several, it says why each is slow and where it stands.
    The other options are those of `compare`, but without `data` the rows are always generated.
    """
    pair = find_pair(algorithm)
    check_repeats(repeats)
    source = choose_source(data, rows, columns, k)
    with examined(pair, yours) as entered:
        try:
            return measure(common_job(pair, entered), source, entered, repeats, progress)
        except Stopped as stopped:
            raise ValueError(f"{stopped}. `twinclust compare {algorithm} --with ...` has more") from None


def measure(pair: Pair, source: Source, entered: list[Yours], repeats: int | None, progress: bool) -> Profile:
    letters = [letter for letter in "ndk" if letter in pair.exponents]
    growing: list[Contender] = [REFERENCE, *entered, *[ONE_THREAD] * is_compiled()]
    with tqdm(total=2 + len(growing), desc="lines", leave=False, disable=not progress or None) as bar:
        small, large = source.sample(pair, pair.small), source.sample(pair, pair.large)
        reference, *source_profiles = (
            profile_source(contender, small) for contender in (REFERENCE, *entered)
        )
        bar.update()
        bar.set_description("ladder")
        ladders = climb_both(large, source, entered, repeats)
        bar.update()
        bar.set_description("growth")
        curves = []
        # On few rows, a compiled function's time would be mostly the fixed cost of a call.
        usual = Size(max(len(large.rows), REACH * len(small.rows)), small.rows.shape[1], small.k)
        for contender in growing:
            curves += [curve(pair, contender, letter, usual, repeats) for letter in letters]
            bar.update()
    notes = [*source.notes, *source.shortfall(ladders[-1].race.size["n"], "the first rung")]
    notes += [] if is_compiled() else [NOT_COMPILED]
    notes += [
        f"The checker's verdict on `{yours.name}` is “{yours.report.verdict}”; `compare --with` says why."
        for yours in entered
        if not yours.report.passed
    ]
    checks = [yours.report for yours in entered]
    return Profile(pair, source.name, machine(), notes, reference, source_profiles, checks, curves, ladders)


def climb_both(large: Sample, source: Source, entered: list[Yours], repeats: int | None) -> list[Ladder]:
    """From Python; and again on more rows than Python has time for, where screens and threads matter."""
    if is_compiled():
        large = large.within(source.patience(PLAIN_RUNG), rungs(large.pair)["plain"].seconds)
    few = large.within(PYTHON_RUNG, REFERENCE.seconds)
    for yours in entered:
        few = few.within(YOUR_LEEWAY * PYTHON_RUNG, yours.seconds)
    ladders = [climb(few, True, repeats, entered)]
    if is_compiled() and len(large.rows) > len(few.rows):
        quick = [yours for yours in entered if yours.has_time_for(large, YOUR_LEEWAY * PLAIN_RUNG)]
        ladders.append(climb(large, False, repeats, quick))
    return ladders
