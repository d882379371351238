"""Read a whole column of numbers: settle its decimal mark, and hold it to one unit."""

from collections import Counter
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from twinclust.tables.errors import ColumnError, TableError
from twinclust.tables.parsing import words
from twinclust.tables.parsing.cells import MOSTLY, Numbers, is_gap, matches, sample, tally, tidy

# This many cells written one way are a habit, not a slip.
_TELLING_CELLS = 10
_NINES = [
    -9,
    *(sign * (10**digits - less) for digits in range(2, 10) for less in (1, 2, 3) for sign in (-1, 1)),
]
# A code lies this many times the range of the other values beyond them, of which there are at least so many.
_CODE_GAP, _FEWEST_VALUES = 3, 4


class DecimalMarks:
    """What a table tells of its decimal mark, for the columns whose own cells do not."""

    def __init__(self, frame: pd.DataFrame, given: str | None, usual: str | None) -> None:
        if given not in (None, ".", ","):
            raise TableError(f"--decimal must be '.' or ',', not {given!r}.")
        self._frame, self._given, self._usual = frame, given, usual

    @cached_property
    def _proved(self) -> set[str]:
        """The marks that the file's form and its columns of numbers bear out."""
        marks = {self._usual} if self._usual else set()
        for _, column in self._frame.items():
            if column.dtype.kind not in "iufb":
                cells = sample(column)
                numbers = Numbers(cells.filter(~is_gap(cells)))
                if numbers.marks and numbers.found.mean() >= MOSTLY:
                    marks.add(numbers.marks.most_common(1)[0][0])
        return marks

    def of(self, name: str, numbers: Numbers, chosen_before: str | None = None) -> str | None:
        """A column's mark: its own cells say, or the user, or all the other signs together."""
        # One mistyped cell must not turn a whole column of thousands into fractions.
        if len(numbers.marks) == 1 and 20 * numbers.marks.total() >= len(numbers.doubtful):
            return next(iter(numbers.marks))
        if (given := self._given or chosen_before) or not len(numbers.doubtful):
            return given
        signs = self._proved | set(numbers.marks)
        if len(signs) == 1 and not _look_like_thousands(numbers, *signs):
            return next(iter(signs))
        cell = numbers.doubtful[0].as_py()
        remedy = (
            f"{cell} could be {cell[:-4] + cell[-3:]} or about {cell[:-4]}, "
            "so name the decimal mark with --decimal . or --decimal ,"
        )
        raise ColumnError(name, "is ambiguous", remedy)


def _look_like_thousands(numbers: Numbers, mark: str) -> bool:
    """Whether reading by this mark would give the likes of 980 and 1.250, with nothing like 9.8 or 1.25."""
    if numbers.marks or matches(numbers.doubtful, f"[{mark}]").sum() < _TELLING_CELLS:
        return False
    # Only a cell with no mark reads the same both ways.
    values = numbers.values(".")
    return bool((np.abs(values[values == numbers.values(",")]) >= 100).any())


def one_unit(name: str, numbers: Numbers) -> str:
    """The currency, "%" or measure that a column's cells carry, if any."""
    if len(numbers.units) > 1:
        fault = f"mixes {' and '.join(sorted(numbers.units))}"
        raise ColumnError(name, fault, "convert it to one unit, or leave it out with --ignore.")
    return next(iter(numbers.units), "")


def strays(name: str, cells: pa.Array, read: np.ndarray, what: str) -> Counter[str]:
    """The cells that were neither `read` nor gaps. They may not outnumber those that were read."""
    others = tidy(cells.filter(~read))
    found = tally(others.filter(~is_gap(others)))
    if found.total() > read.sum():
        remedy = f"it has cells like {next(iter(found))[:60]!r}, so correct them."
        raise ColumnError(name, f"should hold {what}", remedy)
    return found


def check_unit(name: str, before: str, now: str, cells: pa.Array, values: np.ndarray) -> None:
    """Refuse a column whose unit has changed, since its numbers would mean something else."""
    if now == "%" and not before:
        raise ColumnError(name, "had no percent signs but now has", "write it as it was before.")
    if now and before and now != before:
        raise ColumnError(name, f"was in {before} but is now in {now}", "convert it first.")
    if before == "%":
        # A spreadsheet keeps 12% as 0.12.
        bare = np.abs(values[~matches(cells, "[%％]")])
        if (bare > 0).sum() >= (_TELLING_CELLS if now else 1) and not (bare > 1).any():
            fault = "mixes % and fractions" if now else "was in % but is now in fractions"
            raise ColumnError(name, fault, "convert it first.")


def missing_codes(name: str, numbers: Numbers) -> tuple[int, ...]:
    """The likes of 98 and −999 that lie far beyond all the other values. A price may well be 999, though."""
    values = np.unique(numbers.values(None))
    nines = np.isin(values, _NINES)
    others = values[~nines & np.isfinite(values)]
    if not nines.any() or len(others) < _FEWEST_VALUES:
        return ()
    gap = _CODE_GAP * (others[-1] - others[0])
    # Where 9, 29 and 49 are the others, 999 is one more price.
    is_money = numbers.units or words.is_named(name, words.PRICE + words.SPEND) or all(others % 10 == 9)
    far = (values < others[0] - gap) | ((values > others[-1] + gap) & (not is_money))
    return tuple(map(int, values[nines & far]))
