"""Read each column as numbers or categories, in this table or in next month's."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from operator import index
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from twinclust.tables.errors import TableError
from twinclust.tables.io.reading import distinct_names
from twinclust.tables.parsing import words
from twinclust.tables.parsing.amounts import DecimalMarks, check_unit, missing_codes, one_unit, strays
from twinclust.tables.parsing.bands import find_bands
from twinclust.tables.parsing.cells import (
    Numbers,
    column_text,
    each_spelling,
    is_gap,
    is_missing,
    level_key,
    matches,
    sample,
    tidy,
)
from twinclust.tables.parsing.dates import ORDERS, last_day, read_days
from twinclust.tables.parsing.kinds import Kind, kind_of, platform_columns
from twinclust.tables.parsing.ratings import as_points, as_yes_or_no, find_ranked, find_scale, is_ticked

ADDED = ("segment", "segment_name", "outlier")
PREVIOUS = "previous_segment"
Form = Literal["", "date", "rank", "band"]
# By column: "number", "category", "date" or "rank", or its values from the lowest to the highest.
Types = Mapping[str, str | Sequence[str]]


@dataclass(frozen=True)
class Reading:
    """How one column is read. It holds no row, and goes into JSON through `to_json` and `from_json`.

    Attributes:
        name: the column's name, trimmed and distinct.
        kind: "number" and "category" can be used. `WHY_LEFT_OUT` explains the rest.
        unit: a number's currency, "%" or measure, if its cells carry one. `12%` is read as 12.
        decimal, dates: what the user chose for cells like `1,234` and `01/02/2024`, if anything.
        rated: whether the cells are a survey's answers: a number such as "Agree", or a box to tick.
        levels: a category's values, commonest first, each in its commonest spelling; or the words of a
            rating or of bands, lowest first.
        form: what a number stands for. A "date" is days before the table's last date, a "rank" has 1 as
            its best, and a "band" is a place among the `levels`, from 1.
        last_date: the last date of the table that the reading came from, as `date.toordinal` counts.
        missing_codes: the numbers, such as −999, that stand for no answer.
    """

    name: str
    kind: Kind
    unit: str = ""
    decimal: str | None = None
    rated: bool = False
    levels: tuple[str, ...] = ()
    form: Form = ""
    dates: str | None = None
    last_date: int = 0
    missing_codes: tuple[int, ...] = ()

    def to_json(self) -> dict[str, Any]:
        """The reading as plain values for `json.dump`."""
        return asdict(self) | {"levels": list(self.levels), "missing_codes": list(self.missing_codes)}

    @classmethod
    def from_json(cls, stored: Any) -> "Reading":
        """The reading that `to_json` stored. Anything else is a `TableError`."""
        try:
            codes = tuple(map(index, stored["missing_codes"])) if "missing_codes" in stored else ()
            reading = cls(**{**stored, "levels": tuple(stored["levels"]), "missing_codes": codes})
            if (
                all(isinstance(text, str) for text in (reading.name, reading.unit, *reading.levels))
                and (reading.kind in get_args(Kind) and reading.form in get_args(Form))
                and (reading.decimal in (None, ".", ",") and reading.dates in (None, *ORDERS))
                and 0 <= reading.last_date < 1e6
            ):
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
    types: Types | None = None,
    decimal: str | None = None,
    dates: str | None = None,
) -> list[Reading]:
    """Decide what each column of `Table.cells`, or of any DataFrame, holds.

    Args:
        use: read only these columns, and each as a number or a category even if it looks like an identifier,
            free text or mostly empty (`--use`). Names match whatever their case and spacing.
        ignore: columns not to read (`--ignore`).
        types: what the user declares some columns to be (`--type`).
        decimal: "." or ",", for cells like `1,234` in a column whose other cells do not tell (`--decimal`).
        dates: "dmy", "mdy" or "ymd", likewise for cells like `01/02/24` (`--dates`).

    Raises:
        TableError: a named column is absent, or a column mixes units or has ambiguous dates.
    """
    names, types = distinct_names(frame.columns), types or {}
    chosen, ignored = locate(names, use), locate(names, ignore)
    declared = dict(zip(locate(names, types), types.values(), strict=True))
    not_data: dict[str, Kind] = dict.fromkeys(platform_columns(names), "platform")
    not_data |= dict.fromkeys(_earlier_results(names), "result")
    readings, last_date = [], 0
    for place in sorted(set(chosen or range(len(names))) - set(ignored)):
        name, column = names[place], frame.iloc[:, place]
        if place in declared:
            reading = _declare(name, column, declared[place])
        elif name in not_data and not chosen:
            reading = Reading(name, not_data[name])
        else:
            reading = _infer(name, column, bool(chosen))
        if reading.kind == "date":
            cells = column_text(column)
            days = read_days(name, cells, dates)
            if place in declared or 2 * np.isfinite(days).sum() > (~is_gap(cells)).sum():
                reading = Reading(name, "number", "days", form="date", dates=dates)
                last_date = max(last_date, last_day([days]))
        readings.append(replace(reading, decimal=decimal) if reading.kind == "number" else reading)
    return _related(readings, frame.set_axis(names, axis=1), last_date, {names[i] for i in declared})


def _related(
    readings: list[Reading], frame: pd.DataFrame, last_date: int, declared: set[str]
) -> list[Reading]:
    """Add what only several columns together can show."""
    plain = [each.name for each in readings if each.kind == "number" and not (each.form or each.rated)]
    ranked = find_ranked({name: frame[name] for name in plain}) - declared
    readings = [replace(each, form="rank") if each.name in ranked else each for each in readings]
    return [replace(each, last_date=last_date) if each.form == "date" else each for each in readings]


def _infer(name: str, column: pd.Series, chosen: bool) -> Reading:
    cells = sample(column)
    if is_ticked(name, cells):
        return Reading(name, "category", rated=True, levels=_levels(as_yes_or_no(column_text(column))))
    if (scale := find_scale(cells)) is not None:
        cells = as_points(cells, scale)
    kind = kind_of(name, cells, column, chosen)
    if kind in ("category", "number", "mixed", "date") and (bands := find_bands(cells)):
        return Reading(name, "number", levels=bands, form="band")
    if kind == "number":
        ranked = words.is_named(name, words.RANK) and matches(cells, r"^[1-9]\d?$|^\D*$").all()
        reading = _as_number(name, cells, scale, bool(ranked))
        return replace(reading, missing_codes=missing_codes(name, Numbers(cells)))
    if kind in ("category", "constant"):
        levels = _levels(column_text(column))
        return Reading(name, "category", levels=levels) if len(levels) > 1 else Reading(name, "constant")
    return Reading(name, kind)


def _declare(name: str, column: pd.Series, kind: str | Sequence[str]) -> Reading:
    if not isinstance(kind, str):
        levels = {level_key(str(level)): str(level) for level in kind}
        return Reading(name, "number", levels=tuple(levels.values()), form="band")
    if kind == "category":
        return Reading(name, "category", levels=_levels(column_text(column)))
    if kind in ("date", "identifier"):
        return Reading(name, "date" if kind == "date" else "identifier")
    if kind not in ("number", "rank"):
        raise TableError(
            f"A column's type is number, category, date, rank or an order of values, not {kind!r}."
        )
    cells = sample(column)
    if bands := find_bands(cells):
        return Reading(name, "number", levels=bands, form="band")
    return _as_number(name, cells, find_scale(cells), kind == "rank")


def _as_number(name: str, cells: pa.Array, scale: tuple[str, ...] | None, ranked: bool) -> Reading:
    unit = one_unit(name, Numbers(cells))
    form: Form = "rank" if ranked and not scale else ""
    return Reading(name, "number", unit, rated=scale is not None, levels=scale or (), form=form)


def apply_readings(
    frame: pd.DataFrame,
    readings: Iterable[Reading],
    *,
    decimal: str | None = None,
    usual_decimal: str | None = None,
    dates: str | None = None,
) -> Typed:
    """Read the numbers and categories of a table, matching columns by name. Other readings are passed over.

    The table may be saved differently from the one that the readings came from. Dates count back from the
    later of the two tables' last dates, so that a few old rows read as they did among the rest.

    Args:
        decimal, dates: as for `infer_readings`.
        usual_decimal: `Table.usual_decimal`.

    Raises:
        TableError: a column is absent, ambiguous, in another unit, or no longer holds numbers.
    """
    wanted = [reading for reading in readings if reading.kind in ("number", "category")]
    places = locate(distinct_names(frame.columns), [reading.name for reading in wanted])
    marks = DecimalMarks(frame, decimal, usual_decimal)
    values: dict[str, Any] = {}
    unreadable = {}
    for reading, place in zip(wanted, places, strict=True):
        name, column = reading.name, frame.iloc[:, place]
        if reading.kind == "category":
            cells = column_text(column)
            values[name] = _categories(as_yes_or_no(cells) if reading.rated else cells, reading.levels)
        elif column.dtype.kind in "iuf" and reading.form in ("", "rank"):
            plain = column.to_numpy(np.float64, na_value=np.nan)
            values[name] = np.where(np.isfinite(plain), plain, np.nan)
        else:
            values[name], unreadable[name] = _numbers(column_text(column), reading, marks, dates)
        if reading.missing_codes:
            values[name] = np.where(np.isin(values[name], reading.missing_codes), np.nan, values[name])
    dated = [reading for reading in wanted if reading.form == "date"]
    last = max([last_day(values[each.name] for each in dated), *(each.last_date for each in dated)])
    values |= {reading.name: last - values[reading.name] for reading in dated}
    unreadable = {name: cells for name, cells in unreadable.items() if cells}
    return Typed(pd.DataFrame(values, index=frame.index, copy=False), unreadable)


def locate(names: list[str], wanted: Iterable[str]) -> list[int]:
    """Each wanted column's place among the names. Case, spaces and underscores need not match."""

    def key(name: str) -> str:
        return re.sub(r"[\s_-]+|^'", "", unicodedata.normalize("NFKC", name).casefold())

    exact, alike = {name: i for i, name in enumerate(names)}, dict[str, list[int]]()
    for i, name in enumerate(names):
        alike.setdefault(key(name), []).append(i)
    places = []
    for name in map(str, [wanted] if isinstance(wanted, str) else wanted):
        found = [exact[name]] if name in exact else alike.get(key(name), [])
        if len(found) != 1:
            raise TableError(
                f"There is no column {name!r}; the columns are {', '.join(map(repr, names[:40]))}."
            )
        places += found
    return places


def _earlier_results(names: list[str]) -> set[str]:
    """The columns that an earlier run added. They would only give its segments again."""
    endings = (name.removeprefix(ADDED[1]) for name in names if name.startswith(ADDED[1]))
    runs = [ending for ending in endings if {name + ending for name in ADDED}.issubset(names)]
    return {name + ending for ending in runs for name in (*ADDED, PREVIOUS)}


def _numbers(
    cells: pa.Array, reading: Reading, marks: DecimalMarks, dates: str | None
) -> tuple[np.ndarray, Counter[str]]:
    """A column's numbers, and its unreadable cells."""
    name = reading.name
    if reading.form == "date":
        days = read_days(name, cells, dates or reading.dates)
        never = matches(cells, r"^(0|-1)$|9999|1899|1900|000[01]")
        return days, strays(name, cells, np.isfinite(days) | never, "dates")
    if reading.form == "band":
        places = {level_key(level): str(place) for place, level in enumerate(reading.levels, 1)}
        numbers = Numbers(each_spelling(cells, lambda cell: places.get(level_key(cell), "")))
        return numbers.values(None), strays(name, cells, numbers.found, "its known bands")
    if reading.rated:
        cells = as_points(cells, reading.levels)
    numbers = Numbers(cells)
    values = numbers.values(marks.of(name, numbers, reading.decimal))
    unreadable = strays(name, cells, numbers.found, "numbers")
    check_unit(name, reading.unit, one_unit(name, numbers), cells, values)
    return values, unreadable


def _levels(cells: pa.Array) -> tuple[str, ...]:
    return tuple(_categories(cells, ()).categories)


def _categories(cells: pa.Array, known: Sequence[str]) -> pd.Categorical:
    """The `known` levels keep their codes. New ones follow, commonest first."""
    encoded = pc.dictionary_encode(cells)
    spellings, indices = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    counts = np.bincount(indices, minlength=len(spellings))
    missing = is_missing(tidy(encoded.dictionary))
    if "NA" in spellings and _are_places([*np.array(spellings, object)[~missing], *known]):
        missing[spellings.index("NA")] = False
    keys = {i: level_key(spellings[i]) for i in np.flatnonzero(~missing)}
    groups: dict[str, Counter[str]] = {}
    for i, key in keys.items():
        groups.setdefault(key, Counter())[" ".join(spellings[i].split())] += counts[i]
    levels = {level_key(level): level for level in known}
    for key in sorted(groups, key=lambda key: (-groups[key].total(), key)):
        levels.setdefault(key, min(groups[key].items(), key=lambda pair: (-pair[1], pair[0]))[0])
    places = {key: place for place, key in enumerate(levels)}
    codes = np.full(len(spellings), -1, dtype=np.int32)
    codes[list(keys)] = [places[key] for key in keys.values()]
    return pd.Categorical.from_codes(codes[indices], list(levels.values()))


def _are_places(levels: list[str]) -> bool:
    """Whether NA among these levels is Namibia or North America, and not a gap."""
    codes = sum(bool(re.fullmatch("[A-Z]{2}", level)) for level in levels)
    return 2 * codes > len(levels) or not set(levels).isdisjoint(words.WORLD_REGIONS)
