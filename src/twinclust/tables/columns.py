"""Read each column as numbers or categories, in this table or in next month's."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from twinclust.tables.cells import Numbers, column_text, is_gap, is_missing, level_key, matches, tally, tidy
from twinclust.tables.errors import ColumnError, TableError
from twinclust.tables.kinds import MOSTLY, SAMPLE_ROWS, Kind, kind_of
from twinclust.tables.ratings import as_points, as_yes_or_no, find_scale, is_ticked
from twinclust.tables.reading import distinct_names

ADDED = ("segment", "segment_name", "outlier")
# Beside these, NA is North America and no gap.
_WORLD_REGIONS = {"EMEA", "APAC", "LATAM", "EU"}
# This many cells written one way are a habit, not a slip.
_TELLING_CELLS = 10


@dataclass(frozen=True)
class Reading:
    """How one column is read. It holds no row, and goes into JSON through `to_json` and `from_json`.

    Attributes:
        name: the column's name, trimmed and distinct.
        kind: "number" and "category" can be used. The rest say why a column cannot: "date", "identifier",
            free "text", "mixed" numbers and text, "constant", "empty" (over half missing), or the "result" of
            an earlier run.
        unit: a number's currency, "%" or measure, if its cells carry one. `12%` is read as 12.
        decimal: the mark that the user chose for cells like `1,234`, if any.
        rated: whether the cells are a survey's answers: a number such as "Agree", or a box to tick.
        levels: a category's values, commonest first, each in its commonest spelling; or a rating's words,
            lowest first.
    """

    name: str
    kind: Kind
    unit: str = ""
    decimal: str | None = None
    rated: bool = False
    levels: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        """The reading as plain values for `json.dump`."""
        return asdict(self) | {"levels": list(self.levels)}

    @classmethod
    def from_json(cls, stored: Any) -> "Reading":
        """The reading that `to_json` stored. Anything else is a `TableError`."""
        try:
            reading = cls(**{**stored, "levels": tuple(stored["levels"])})
            texts = all(isinstance(text, str) for text in (reading.name, reading.unit, *reading.levels))
            if texts and reading.kind in get_args(Kind) and reading.decimal in (None, ".", ","):
                return reading
        except (TypeError, KeyError):
            pass
        raise TableError("The model is damaged: a column's reading is not valid.")


class Typed(NamedTuple):
    """Columns as numbers and categories.

    Attributes:
        values: under each reading's name, float64 or Categorical, with NaN for what is missing or unreadable.
            Categories are the reading's levels, followed by any new ones.
        unreadable: for each column of numbers that has any, the cells that were neither a number nor a
            missing marker, with how often each occurs.
    """

    values: pd.DataFrame
    unreadable: dict[str, Counter[str]]


def infer_readings(
    frame: pd.DataFrame,
    *,
    use: Iterable[str] = (),
    ignore: Iterable[str] = (),
    decimal: str | None = None,
) -> list[Reading]:
    """Decide what each column of `Table.cells`, or of any DataFrame, holds.

    Args:
        use: read only these columns, and each as a number or a category even if it looks like an identifier,
            free text or mostly empty (`--use`). Names match whatever their case and spacing.
        ignore: columns not to read (`--ignore`).
        decimal: "." or ",", for cells like `1,234` in a column whose other cells do not tell (`--decimal`).

    Raises:
        TableError: a named column is absent, or a column mixes units.
    """
    names = distinct_names(frame.columns)
    chosen, ignored = _locate(names, use), _locate(names, ignore)
    sample, results = _sample(frame), set() if chosen else _earlier_results(names)
    return [
        Reading(names[place], "result")
        if names[place] in results
        else _infer(names[place], frame.iloc[:, place], sample.iloc[:, place], bool(chosen), decimal)
        for place in sorted(set(chosen or range(len(names))) - set(ignored))
    ]


def _infer(name: str, column: pd.Series, sample: pd.Series, chosen: bool, decimal: str | None) -> Reading:
    cells = tidy(column_text(sample))
    if is_ticked(name, cells):
        answers = _categories(as_yes_or_no(name, column_text(column)), ())
        return Reading(name, "category", rated=True, levels=tuple(answers.categories))
    if (scale := find_scale(cells)) is not None:
        cells = as_points(cells, scale)
    kind = kind_of(name, cells, column, chosen)
    if kind == "number":
        return Reading(name, kind, _unit(name, Numbers(cells)), decimal, scale is not None, scale or ())
    if kind in ("category", "constant"):
        levels = tuple(_categories(column_text(column), ()).categories)
        return Reading(name, "category", levels=levels) if len(levels) > 1 else Reading(name, "constant")
    return Reading(name, kind)


def apply_readings(
    frame: pd.DataFrame,
    readings: Iterable[Reading],
    *,
    decimal: str | None = None,
    usual_decimal: str | None = None,
) -> Typed:
    """Read the numbers and categories of a table, matching columns by name. Other readings are passed over.

    The table may be saved differently from the one that the readings came from.

    Args:
        decimal: as for `infer_readings`.
        usual_decimal: `Table.usual_decimal`.

    Raises:
        TableError: a column is absent, ambiguous, in another unit, or no longer holds numbers.
    """
    wanted = [reading for reading in readings if reading.kind in ("number", "category")]
    places = _locate(distinct_names(frame.columns), [reading.name for reading in wanted])
    marks = _proved_marks(_sample(frame), usual_decimal)
    values: dict[str, Any] = {}
    unreadable = {}
    for reading, place in zip(wanted, places, strict=True):
        column = frame.iloc[:, place]
        if reading.kind == "category":
            cells = column_text(column)
            cells = as_yes_or_no(reading.name, cells) if reading.rated else cells
            values[reading.name] = _categories(cells, reading.levels)
        elif column.dtype.kind in "iuf":
            plain = column.to_numpy(np.float64, na_value=np.nan)
            values[reading.name] = np.where(np.isfinite(plain), plain, np.nan)
        else:
            values[reading.name], strays = _numbers(column_text(column), reading, decimal, marks)
            if strays:
                unreadable[reading.name] = strays
    return Typed(pd.DataFrame(values, index=frame.index, copy=False), unreadable)


def _earlier_results(names: list[str]) -> set[str]:
    """The columns that an earlier run added. They would only give its segments again."""
    endings = (name.removeprefix(ADDED[1]) for name in names if name.startswith(ADDED[1]))
    runs = ({name + ending for name in ADDED} for ending in endings)
    return {name for run in runs if run.issubset(names) for name in run}


def _name_key(name: str) -> str:
    return re.sub(r"[\s_-]+|^'", "", unicodedata.normalize("NFKC", name).casefold())


def _locate(names: list[str], wanted: Iterable[str]) -> list[int]:
    places = []
    for name in map(str, [wanted] if isinstance(wanted, str) else wanted):
        alike = [i for i, other in enumerate(names) if _name_key(other) == _name_key(name)]
        if name not in names and len(alike) != 1:
            raise TableError(
                f"There is no column {name!r}; the columns are {', '.join(map(repr, names[:40]))}."
            )
        places.append(names.index(name) if name in names else alike[0])
    return places


def _sample(frame: pd.DataFrame) -> pd.DataFrame:
    return frame if len(frame) <= SAMPLE_ROWS else frame.sample(SAMPLE_ROWS, random_state=0)


def _proved_marks(sample: pd.DataFrame, usual: str | None) -> set[str]:
    """The decimal marks that a table's form and its columns of numbers bear out."""
    marks = {usual} if usual else set()
    for _, column in sample.iloc[:2000].items():
        if column.dtype.kind not in "iufb":
            cells = tidy(column_text(column))
            numbers = Numbers(cells.filter(~is_gap(cells)))
            if numbers.marks and numbers.found.mean() >= MOSTLY:
                marks.add(numbers.marks.most_common(1)[0][0])
    return marks


def _decimal(name: str, numbers: Numbers, given: str | None, marks: set[str]) -> str | None:
    """The column's decimal mark: its own cells say, or the user, or all the other signs together."""
    if given not in (None, ".", ","):
        raise TableError(f"--decimal must be '.' or ',', not {given!r}.")
    # One mistyped cell must not turn a whole column of thousands into fractions.
    if len(numbers.marks) == 1 and 20 * numbers.marks.total() >= len(numbers.doubtful):
        return next(iter(numbers.marks))
    signs = {given} if given else marks | set(numbers.marks)
    if len(signs) == 1 and (given or not _look_like_thousands(numbers, *signs)):
        return next(iter(signs))
    if len(numbers.doubtful):
        cell = numbers.doubtful[0].as_py()
        fault = f"is ambiguous: {cell} could be {cell[:-4] + cell[-3:]} or about {cell[:-4]}"
        raise ColumnError(name, fault, "name the decimal mark with --decimal . or --decimal ,")
    return None


def _look_like_thousands(numbers: Numbers, mark: str) -> bool:
    """Whether reading by this mark would give the likes of 980 and 1.250, with nothing like 9.8 or 1.25."""
    if numbers.marks or matches(numbers.doubtful, f"[{mark}]").sum() < _TELLING_CELLS:
        return False
    # Only a cell with no mark reads the same both ways.
    values = numbers.values(".")
    return bool((np.abs(values[values == numbers.values(",")]) >= 100).any())


def _unit(name: str, numbers: Numbers) -> str:
    if len(numbers.units) > 1:
        fault = f"mixes {' and '.join(numbers.units)}"
        raise ColumnError(name, fault, "convert it to one unit, or leave it out with --ignore.")
    return next(iter(numbers.units), "")


def _numbers(
    cells: pa.Array, reading: Reading, given: str | None, marks: set[str]
) -> tuple[np.ndarray, Counter[str]]:
    """A column's numbers, and its unreadable cells."""
    if reading.rated:
        cells = as_points(cells, reading.levels)
    name, numbers = reading.name, Numbers(cells)
    values = numbers.values(_decimal(name, numbers, given or reading.decimal, marks))
    others = tidy(cells.filter(~numbers.found))
    strays = tally(others.filter(~is_gap(others)))
    if strays.total() > numbers.found.sum():
        fault = f"should hold numbers, but has cells like {next(iter(strays))[:60]!r}"
        raise ColumnError(name, fault, "write it as it was before.")
    _check_unit(reading, _unit(name, numbers), cells, values)
    return values, strays


def _check_unit(reading: Reading, unit: str, cells: pa.Array, values: np.ndarray) -> None:
    name = reading.name
    if unit == "%" and not reading.unit:
        raise ColumnError(name, "had no percent signs but now has", "write it as it was before.")
    if unit and reading.unit and unit != reading.unit:
        raise ColumnError(name, f"was in {reading.unit} but is now in {unit}", "convert it first.")
    if reading.unit == "%":
        # A spreadsheet keeps 12% as 0.12.
        bare = np.abs(values[~matches(cells, "[%％]")])
        if (bare > 0).sum() >= (_TELLING_CELLS if unit else 1) and not (bare > 1).any():
            fault = "mixes % and fractions" if unit else "was in % but is now in fractions"
            raise ColumnError(name, fault, "convert it first.")


def _categories(cells: pa.Array, known: Sequence[str]) -> pd.Categorical:
    encoded = pc.dictionary_encode(cells)
    spellings, indices = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    counts = np.bincount(indices, minlength=len(spellings))
    missing = is_missing(tidy(encoded.dictionary))
    if "NA" in spellings and _WORLD_REGIONS.intersection([*spellings, *known]):
        missing[spellings.index("NA")] = False
    present = np.flatnonzero(~missing)
    groups: dict[str, Counter[str]] = {}
    for i in present:
        groups.setdefault(level_key(spellings[i]), Counter())[" ".join(spellings[i].split())] += counts[i]
    levels = {level_key(level): level for level in known}
    for key in sorted(groups, key=lambda key: (-groups[key].total(), key)):
        levels.setdefault(key, groups[key].most_common(1)[0][0])
    places = {key: place for place, key in enumerate(levels)}
    codes = np.full(len(spellings), -1, dtype=np.int32)
    codes[present] = [places[level_key(spellings[i])] for i in present]
    return pd.Categorical.from_codes(codes[indices], list(levels.values()))
