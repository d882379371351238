"""Put bands such as "Under 30", "30 - 44" and "45+" in their order."""

import re
from itertools import pairwise

import pyarrow as pa

from twinclust.tables.parsing import words
from twinclust.tables.parsing.cells import MOSTLY, is_gap, level_key, matches, tally

_FEWEST_BANDS, _MOST_SPELLINGS = 3, 60
_BOUND = re.compile(r"(\d+(?:[,. ']\d{3}(?!\d))*)(?:[.,](\d\d?))? ?([^\W\d]*)")
_SIZES = {"k": 1e3, "m": 1e6, "million": 1e6, "万": 1e4, "day": 1, "week": 7, "month": 30, "year": 360}


def find_bands(cells: pa.Array) -> tuple[str, ...] | None:
    """A column's bands, lowest first, if nearly all of its tidy cells are ranges that do not overlap."""
    spellings = cells.unique()
    if len(spellings) > _MOST_SPELLINGS or not matches(spellings, r"\d\D*[-–—~ ]\D*\d").any():
        return None
    counts = tally(cells.filter(~is_gap(cells) | matches(cells, f"(?i)^{words.any_of(words.NOTHING)}$")))
    # Each band takes its commonest spelling.
    bands = {
        bounds: cell for cell in sorted(counts, key=lambda c: (counts[c], c)) if (bounds := _bounds(cell))
    }
    spelled = set(map(level_key, bands.values()))
    covered = sum(count for cell, count in counts.items() if level_key(cell) in spelled)
    ordered = sorted(bands)
    if len(ordered) < _FEWEST_BANDS or covered < MOSTLY * counts.total():
        return None
    ranges = sum(low < high for low, high in ordered)
    apart = all(lower[1] <= upper[0] for lower, upper in pairwise(ordered))
    # A few ranges among many plain numbers are slips in a column of numbers.
    banded = ranges > 0 and len(ordered) <= 2 * ranges + 4
    return tuple(bands[bounds] for bounds in ordered) if apart and banded else None


def _bounds(cell: str) -> tuple[float, float] | None:
    """A range's ends. One that is open, such as "<18", sorts as the single number does."""
    text = level_key(cell)
    if text in words.NOTHING:
        return 0, 0
    found = _BOUND.findall(text)
    if not 1 <= len(found) <= 2 or re.search(r"\d[:/]\d|^[a-z]\d", text):  # a time, a date or a code
        return None
    numbers = [float(re.sub(r"\D", "", whole) + "." + (part or "0")) for whole, part, _ in found]
    sizes = [_SIZES.get(word.removesuffix("s")) for _, _, word in found]
    # In "10-20k" the size serves both numbers, but not in "500-1k".
    shared = sizes[-1] if numbers[0] < numbers[-1] else None
    low, high = numbers[0] * (sizes[0] or shared or 1), numbers[-1] * (sizes[-1] or 1)
    return (low, high) if low < high or len(found) == 1 else None
