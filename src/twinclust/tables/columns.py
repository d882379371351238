"""Decide what each column holds, and read it so, in this table or in next month's."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from twinclust.tables.cells import Numbers, is_date, is_gap, is_missing, matches, tally, tidy
from twinclust.tables.errors import TableError
from twinclust.tables.reading import distinct_names
from twinclust.tables.sources import as_text

Kind = Literal["number", "category", "date", "identifier", "text", "constant", "empty"]

# A column is of numbers, or of dates, if this share of its filled cells is.
_MOSTLY = 0.9
# Kinds are judged on this many rows. Every row is read.
_SAMPLE_ROWS = 20_000
_MAX_CODES = 30
_MAX_LEVELS = 200
_ID_NAME = re.compile(
    r"\b(id|uuid|guid|key|rownames|code|zip|zipcode|postcode|iban|sku|ref)$"
    r"|\b(customer|client|account|order|invoice|row|sample|card|policy|member|phone|mobile|serial) "
    r"?(id|no|nr|num|number)$|^(id\b|no$|nr$|index$|unnamed|(user|cust)id$)|编号|序号|号码|kundennummer"
)
# These names also suit amounts ("phone", "total paid to date"), so the cells must agree.
_PHONE_NAME = re.compile(r"\b(phone|telephone|tel|mobile|fax)$")
_DATE_NAME = re.compile(r"\b((?<!to )date|dt|dob|birthday|joined|created|updated|signup|since|timestamp)\b")
# A spreadsheet's count of days, YYYYMMDD, or Unix time.
_DATE_NUMBER = r"^([1-4]\d{4}(\.\d+)?|(19|20)\d\d[01]\d[0-3]\d|1\d{9}(\d{3})?)$"
_CODE_NAME = re.compile(
    r"\b(id|code|region|channel|type|category|class|group|segment|status|zone|branch|store|country|state|gender"
    r"|sex|department|district|cluster)$"
)


@dataclass(frozen=True)
class Reading:
    """How one column is read. It holds no row, and goes into JSON through `to_json` and `from_json`.

    Attributes:
        name: the column's name, trimmed and distinct.
        kind: "number" and "category" can be used. The rest say why a column cannot: "date", "identifier",
            free "text", "constant", or "empty" (over half missing).
        unit: a number's currency, "%" or measure, if its cells carry one. `12%` is read as 12.
        decimal: the mark by which cells like `1,234` are read, if it is known.
        decimal_given: whether the user chose that mark.
        levels: a category's values, commonest first, each in its commonest spelling.
    """

    name: str
    kind: Kind
    unit: str = ""
    decimal: str | None = None
    decimal_given: bool = False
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
    usual_decimal: str | None = None,
) -> list[Reading]:
    """Decide what each column of `Table.cells`, or of any DataFrame, holds.

    Args:
        use: read only these columns, and each as a number or a category even if it looks like an identifier,
            free text or mostly empty (`--use`). Names match whatever their case and spacing.
        ignore: columns not to read (`--ignore`).
        decimal: "." or ",", for cells like `1,234` in a column whose other cells do not tell (`--decimal`).
        usual_decimal: `Table.usual_decimal`.

    Raises:
        TableError: a named column is absent, or a column's numbers are ambiguous.
    """
    names = distinct_names(frame.columns)
    chosen, ignored = _locate(names, use), _locate(names, ignore)
    sample = _sample(frame)
    marks = _proved_marks(sample, usual_decimal)
    readings = []
    for place in sorted(set(chosen or range(len(names))) - set(ignored)):
        name, cells = names[place], tidy(column_text(sample.iloc[:, place]))
        kind = _kind(name, cells, frame.iloc[:, place], bool(chosen))
        if kind == "number":
            numbers = Numbers(cells)
            # Plain whole numbers say nothing of how next month's `1.234` is meant.
            telling = decimal or numbers.marks or len(numbers.doubtful)
            mark = _decimal(name, numbers, decimal, marks) if telling else None
            readings.append(Reading(name, kind, _unit(name, numbers), mark, decimal is not None))
        elif kind in ("category", "constant"):
            levels = tuple(_categories(column_text(frame.iloc[:, place]), ()).categories)
            readings.append(
                Reading(name, "category", levels=levels) if len(levels) > 1 else Reading(name, "constant")
            )
        else:
            readings.append(Reading(name, kind))
    return readings


def apply_readings(
    frame: pd.DataFrame,
    readings: Iterable[Reading],
    *,
    decimal: str | None = None,
    usual_decimal: str | None = None,
) -> Typed:
    """Read the numbers and categories of a table, matching columns by name. Other readings are passed over.

    The table may be saved differently from the one that the readings came from. The options are those of
    `infer_readings`.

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
            values[reading.name] = _categories(column_text(column), reading.levels)
        elif column.dtype.kind in "iuf":
            plain = column.to_numpy(np.float64, na_value=np.nan)
            values[reading.name] = np.where(np.isfinite(plain), plain, np.nan)
        else:
            values[reading.name], strays = _numbers(column_text(column), reading, decimal, marks)
            if strays:
                unreadable[reading.name] = strays
    return Typed(pd.DataFrame(values, index=frame.index, copy=False), unreadable)


def _name_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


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
    return frame if len(frame) <= _SAMPLE_ROWS else frame.sample(_SAMPLE_ROWS, random_state=0)


def column_text(column: pd.Series) -> pa.Array:
    """Any column as text, with "" for what is missing."""
    if isinstance(column.dtype, pd.StringDtype) or column.dtype == pd.ArrowDtype(pa.string()):
        cells = pa.array(column)
        if isinstance(cells, pa.ChunkedArray):
            cells = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
        return cells.cast(pa.string()).fill_null("")
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iu":
        return pa.array(column).cast(pa.string())
    pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
    return pa.array(["" if missing else as_text(value) for value, missing in pairs], pa.string())


def _kind(name: str, cells: pa.Array, column: pd.Series, chosen: bool) -> Kind:
    """What a column holds, judged by a tidy sample of its cells."""
    filled = cells.filter(~is_gap(cells))
    found = Numbers(filled).found
    share = found.mean() if len(found) else 0
    numeric = share >= _MOSTLY or (share > 0.5 and (chosen or (~found).sum() == 1))
    filled = filled.filter(found) if numeric else cells.filter(~is_missing(cells))
    if not len(filled) or (2 * len(filled) < len(cells) and not chosen):
        return "empty"
    distinct = len(pc.unique(pc.utf8_lower(filled)))
    if distinct <= _MAX_LEVELS:
        distinct = len(set(map(_level_key, pc.unique(filled).to_pylist())))
    if distinct == 1:
        return "constant"
    if not numeric and is_date(filled).mean() >= _MOSTLY:
        return "date"

    words = re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).strip().casefold()
    many = distinct > _MAX_LEVELS or distinct > max(len(filled) / 2, 4)
    whole = numeric and matches(filled, r"^\+?\d+(\.0)?$").all()
    if not chosen:
        if (whole or not numeric) and (many or distinct > _MAX_CODES) and _ID_NAME.search(words):
            return "identifier"
        if whole and _is_serial(words, filled, column, many):
            return "identifier"
        if numeric and _DATE_NAME.search(words) and matches(filled, _DATE_NUMBER).all():
            return "date"
        if many and not numeric:
            coded = share < 0.5 and matches(filled, r"^\S*[\d@]\S*$").mean() >= _MOSTLY
            return "identifier" if coded else "text"
    coded = whole and distinct <= _MAX_CODES and not many and _CODE_NAME.search(words)
    return "category" if not numeric or coded or (distinct == 2 and len(filled) > 4) else "number"


def _is_serial(words: str, cells: pa.Array, column: pd.Series, many: bool) -> bool:
    """Whether whole numbers are labels: padded with zeros, phone numbers or a running count."""
    phones = _PHONE_NAME.search(words) and matches(cells, r"\d{7}").all()
    return bool(phones or (many and matches(cells, r"^0\d").any()) or _is_running_count(column))


def _is_running_count(column: pd.Series) -> bool:
    """Whether a column numbers the rows: it goes up by one, or is 1 to n in another order."""
    values = Numbers(column_text(column.iloc[:_SAMPLE_ROWS])).values(".")
    if len(values) < 5:
        return False
    shuffled = len(values) >= 20 and values.min() <= 1 and (np.diff(np.sort(values)) == 1).all()
    return bool(shuffled or (np.diff(values) == 1).mean() >= _MOSTLY)


def _proved_marks(sample: pd.DataFrame, usual: str | None) -> set[str]:
    """The decimal marks that a table's form and its columns of numbers bear out."""
    marks = {usual} if usual else set()
    for _, column in sample.iloc[:2000].items():
        if column.dtype.kind not in "iufb":
            cells = tidy(column_text(column))
            numbers = Numbers(cells.filter(~is_gap(cells)))
            if numbers.marks and numbers.found.mean() >= _MOSTLY:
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
    if len(signs) == 1:
        return next(iter(signs))
    if len(numbers.doubtful):
        cell = numbers.doubtful[0].as_py()
        raise TableError(
            f"Column {name!r} is ambiguous: {cell} could be {cell[:-4] + cell[-3:]} or about {cell[:-4]}. "
            "Name the decimal mark with --decimal . or --decimal ,"
        )
    return None


def _unit(name: str, numbers: Numbers) -> str:
    if len(numbers.units) > 1:
        raise TableError(
            f"Column {name!r} mixes {' and '.join(numbers.units)}; convert it to one unit, or leave it out "
            "with --ignore."
        )
    return next(iter(numbers.units), "")


def _numbers(
    cells: pa.Array, reading: Reading, given: str | None, marks: set[str]
) -> tuple[np.ndarray, Counter[str]]:
    """A column's numbers, and its unreadable cells."""
    name, numbers = reading.name, Numbers(cells)
    given = given or (reading.decimal if reading.decimal_given else None)
    values = numbers.values(_decimal(name, numbers, given, marks | set(reading.decimal or "")))
    others = tidy(cells.filter(~numbers.found))
    strays = tally(others.filter(~is_gap(others)))
    if strays.total() > numbers.found.sum():
        raise TableError(
            f"Column {name!r} should hold numbers, but has cells like {next(iter(strays))[:60]!r}."
        )
    unit = _unit(name, numbers)
    # A spreadsheet keeps 12% as 0.12.
    fractions = reading.unit == "%" and not unit and 0 < np.nanmax(np.abs(values), initial=0) <= 1
    if unit == "%" and not reading.unit:
        raise TableError(f"Column {name!r} had no percent signs but now has; write it as it was before.")
    if fractions or (unit and reading.unit and unit != reading.unit):
        raise TableError(
            f"Column {name!r} was in {reading.unit} but is now in {unit or 'fractions'}; convert it first."
        )
    return values, strays


def _level_key(cell: str) -> str:
    """What is left of a category without its case, stray spaces, full stop and a whole number's `.0`."""
    key = " ".join(unicodedata.normalize("NFKC", cell).casefold().replace("’", "'").strip("\0").split())
    whole = re.fullmatch(r"0*(\d+)([.,]00?)?", key)
    return whole[1] if whole else key.removesuffix(".")


def _categories(cells: pa.Array, known: Sequence[str]) -> pd.Categorical:
    encoded = pc.dictionary_encode(cells)
    spellings, indices = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    counts = np.bincount(indices, minlength=len(spellings))
    present = np.flatnonzero(~is_missing(tidy(encoded.dictionary)))
    groups: dict[str, Counter[str]] = {}
    for i in present:
        groups.setdefault(_level_key(spellings[i]), Counter())[" ".join(spellings[i].split())] += counts[i]
    levels = {_level_key(level): level for level in known}
    for key in sorted(groups, key=lambda key: (-groups[key].total(), key)):
        levels.setdefault(key, groups[key].most_common(1)[0][0])
    places = {key: place for place, key in enumerate(levels)}
    codes = np.full(len(spellings), -1, dtype=np.int32)
    codes[present] = [places[_level_key(spellings[i])] for i in present]
    return pd.Categorical.from_codes(codes[indices], list(levels.values()))
