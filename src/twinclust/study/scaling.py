"""How the time grows with n, d and k. Time ∝ n^p is a line of slope p on log-log axes."""

from dataclasses import dataclass
from math import log
from statistics import linear_regression

from twinclust.study.data import MOST_GENERATED_VALUES, Sample, generated
from twinclust.study.pair import Pair, Size
from twinclust.study.timing import repeated, timed

# Fixed costs flatten the start of a curve, so only its last few points are fitted.
FITTED_POINTS = 3
# A curve that has enough points to fit stops at a call this long.
LONGEST_CALL = 0.8
POINT_SECONDS = 0.04
# A curve runs up to this many times the usual size.
REACH = 4


@dataclass(frozen=True)
class Curve:
    """One twin's best times as one letter varies and the others are `held`."""

    letter: str
    backend: str
    held: dict[str, int]
    values: list[int]
    seconds: list[float]
    exponent: float | None


def fitted_exponent(values: list[int], seconds: list[float]) -> float | None:
    if len(values) < 2:
        return None
    xs, ys = ([log(each) for each in series[-FITTED_POINTS:]] for series in (values, seconds))
    return linear_regression(xs, ys).slope


def halvings(largest: int, least: int) -> list[int]:
    """largest, half of it, and so on down to `least`; smallest first."""
    return [largest >> shift for shift in reversed(range(largest.bit_length())) if largest >> shift >= least]


def values_of(letter: str, base: Size, row_counts: range) -> list[int]:
    if letter == "n":
        return halvings(row_counts.stop, max(row_counts.start, 2 * base.k))
    largest = max(REACH * getattr(base, letter), 16)
    largest = min(largest, base.n // 2 if letter == "k" else MOST_GENERATED_VALUES // base.n)
    return halvings(largest, max(2, largest // 32))


def best_seconds(sample: Sample, backend: str, repeats: int | None) -> tuple[float, int]:
    """The least time of a call, and its iterations if the pair's cost is that of one."""
    twin, iterations = sample.pair.twin(backend), sample.pair.iterations
    seconds, result = timed(twin, sample.arguments)
    if repeats or seconds < POINT_SECONDS:
        again = repeated(twin, sample.arguments, repeats, POINT_SECONDS)
        seconds = min(seconds, again.fastest)
    return seconds, max(1, iterations(result)) if iterations else 1


def curve(pair: Pair, backend: str, letter: str, base: Size, row_counts: range, repeats: int | None) -> Curve:
    values, seconds = list[int](), list[float]()
    for value in values_of(letter, base, row_counts):
        size = base._replace(**{letter: value})
        try:
            taken, iterations = best_seconds(Sample(pair, generated(size), size.k), backend, repeats)
        except ValueError:
            continue  # the algorithm has no answer at this size
        values.append(value)
        seconds.append(taken / iterations)
        if len(values) >= FITTED_POINTS and taken > LONGEST_CALL:
            break
    held = {other: getattr(base, other) for other in "ndk" if other in pair.exponents and other != letter}
    return Curve(letter, backend, held, values, seconds, fitted_exponent(values, seconds))


def curves(small: Sample, most_rows: int, repeats: int | None) -> list[Curve]:
    """On generated rows: the reference around the size of `small`, and the fast twin with `most_rows` rows.

    On the reference's few rows, the fast twin's time would be mostly the fixed cost of a call.
    """
    from twinclust import fast

    n, d = small.rows.shape
    bases = {"reference": Size(n, d, small.k), "fast": Size(max(n, most_rows), d, small.k)}
    letters = [letter for letter in "ndk" if letter in small.pair.exponents]
    with fast.settings(threads=1):  # or a curve would bend where the other threads join in
        return [
            curve(small.pair, backend, letter, base, range(n // 8, max(base.n, REACH * n)), repeats)
            for letter in letters
            for backend, base in bases.items()
        ]
