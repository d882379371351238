"""How the time grows with n, d and k. Time ∝ n^p is a line of slope p on log-log axes."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from math import inf, log, prod
from statistics import linear_regression

from twinclust.study import text
from twinclust.study.data import MOST_GENERATED_VALUES, Sample, generated
from twinclust.study.extras import quickest_backend
from twinclust.study.pair import Pair, Size
from twinclust.study.racing.contenders import REFERENCE, Contender, Yours
from twinclust.study.timing import interleaved, spread_of

# Fixed costs flatten the start of a curve, so only its last few points are fitted.
POINTS, FITTED_POINTS = 5, 3
# A curve in d or k runs up to this many times the usual value.
REACH = 4
# The seconds for a curve's longest call, a twin's and a learner's; and for its rounds once it has the fewest.
LONGEST_CALL, YOUR_LONGEST_CALL, CURVE_SECONDS = 2.0, 0.3, 0.6
# A slope with a larger error than this is not a finding.
MOST_ERROR = 0.25


@dataclass(frozen=True)
class Curve:
    """One contender's least processor times as one letter varies and the others are `held`.

    `error` is how far the slope `exponent` might be out, from scatter among the runs and from any bend.
    """

    letter: str
    backend: str
    held: dict[str, int]
    values: list[int]
    seconds: list[float]
    spreads: list[float]
    exponent: float | None
    error: float | None

    @property
    def noisy(self) -> bool:
        return self.error is None or self.error > MOST_ERROR

    @property
    def slope(self) -> str:
        return (
            ""
            if self.exponent is None
            else text.doubted(f"{self.exponent:.2f} ± {self.error:.2f}", self.noisy)
        )


def fit(values: list[int], seconds: list[float], spreads: list[float]) -> tuple[float | None, float | None]:
    """The slope of the last few points, and its error."""
    if len(values) < 2:
        return None, None
    xs, ys = ([log(each) for each in series[-FITTED_POINTS:]] for series in (values, seconds))
    steps = [(y1 - y0) / (x1 - x0) for (x0, y0), (x1, y1) in pairwise(zip(xs, ys, strict=True))]
    scatter = (spreads[-len(xs)] + spreads[-1]) / (xs[-1] - xs[0])
    return linear_regression(xs, ys).slope, scatter + (max(steps) - min(steps)) / 2


def halvings(largest: int, least: int) -> list[int]:
    """largest, half of it, and so on down to `least`; smallest first."""
    return [largest >> shift for shift in reversed(range(largest.bit_length())) if largest >> shift >= least]


def sample_of(pair: Pair, size: Size) -> Sample:
    return Sample(pair, generated(size), size.k)


def work(pair: Pair, size: Size) -> float:
    """The textbook's cost."""
    return prod(getattr(size, letter) ** power for letter, power in pair.exponents.items())


def sizes(pair: Pair, contender: Contender, letter: str, usual: Size) -> list[Size]:
    """A curve's points, with the rows halved until the last is quick enough.

    A slope depends on where it is taken. So the twins' sizes follow from the pair's own, however busy the
    machine is, and the clock only stops a call that is far too long. A learner's go by the clock.
    """
    most = {"n": usual.n, "d": MOST_GENERATED_VALUES // usual.n, "k": usual.n // 2}[letter]
    top = usual._replace(**{letter: max(1, min(most, max(REACH * getattr(usual, letter), 16)))})
    most_work = work(pair, pair.small) if contender is REFERENCE else inf
    longest = YOUR_LONGEST_CALL if isinstance(contender, Yours) else LONGEST_CALL
    for n in halvings(top.n, 2 * top.k) or [top.n]:
        if work(pair, top._replace(n=2 * n)) > most_work:
            break
        with suppress(ValueError):  # the algorithm may have no answer on so few rows
            if contender.seconds(sample_of(pair, top._replace(n=n))) * 2 ** pair.exponents["n"] > longest:
                break
    top = top._replace(n=n)
    values = halvings(getattr(top, letter), 2 * top.k if letter == "n" else 2)
    return [top._replace(**{letter: value}) for value in values[-POINTS:]]


def iterations(sample: Sample) -> int:
    """What to divide a call's time by. Raises ValueError if the algorithm has no answer at this size."""
    result = getattr(quickest_backend(), sample.pair.name)(**sample.arguments())
    return max(1, sample.pair.iterations(result)) if sample.pair.iterations else 1


def curve(pair: Pair, contender: Contender, letter: str, usual: Size, repeats: int | None) -> Curve:
    """Every size takes its turn in each round, on generated rows."""
    points, samples, counts = sizes(pair, contender, letter, usual), {}, []
    for size in points:
        with suppress(ValueError):
            counts.append(iterations(sample := sample_of(pair, size)))
            samples[getattr(size, letter)] = sample
    turns = [partial(contender.turn, sample) for sample in samples.values()]
    times = [[run.working for run in runs] for runs in interleaved(turns, repeats, CURVE_SECONDS)]
    seconds = [min(each) / count for each, count in zip(times, counts, strict=True)]
    spreads = [spread_of(each) or 0.0 for each in times]
    last = points[-1] if points else usual
    held = {other: getattr(last, other) for other in "ndk" if other in pair.exponents and other != letter}
    values = list(samples)
    return Curve(letter, contender.name, held, values, seconds, spreads, *fit(values, seconds, spreads))
