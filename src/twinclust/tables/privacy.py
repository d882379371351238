"""The one gate for what leaves the machine: a page or a model quotes a cell only if five rows share it."""

import re
from collections.abc import Iterable, Sequence
from string import Formatter
from typing import Any, LiteralString, Self

import pandas as pd

SMALLEST_GROUP = 5
WITHHELD = "…"
_TERMINAL_ONLY = re.compile(r"\[[^\]]*\]")


class _Counting(Formatter):
    """`{:row}` writes a count with its noun: "1 row", "1,200 rows"."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec.isalpha() and len(format_spec) > 1:
            return f"{value:,} {format_spec}{'s' * int(value != 1)}"
        return format(value, format_spec)


class Note(str):
    """A sentence for the user, kept apart from the values that fill it so that the gate can judge each.

        Note("Skipped {:row} above the data[: {}].", 2, quoted(cells))

    As a string it is whole, for the terminal. A page leaves out what is in square brackets, and shows the
    other values only if `Gate` passes them. The template must be a literal, which a test checks.
    """

    template: str
    values: tuple[Any, ...]

    def __new__(cls, template: LiteralString, *values: Any) -> Self:
        note = super().__new__(cls, _Counting().format(re.sub(r"[\[\]]", "", template), *values))
        note.template, note.values = template, values
        return note

    def __getnewargs__(self) -> tuple[Any, ...]:
        return (self.template, *self.values)


class Gate:
    """What may be shown of one table: its columns' names, and the categories that enough rows share."""

    def __init__(self, names: Iterable[str], values: pd.DataFrame) -> None:
        self._levels = {
            name: set(counts.index[counts >= SMALLEST_GROUP])
            for name, column in values.items()
            if isinstance(column.dtype, pd.CategoricalDtype)
            for counts in [column.value_counts()]
        }
        self._names = set(names)

    def levels(self, name: str, levels: Iterable[str]) -> list[str]:
        """Those of a column's categories that may be shown."""
        return [level for level in levels if level in self._levels.get(name, ())]

    @staticmethod
    def bands(levels: Sequence[str], points: pd.Series) -> tuple[tuple[str, ...], pd.Series]:
        """A column of bands, given as points from 1, without those that too few rows have."""
        counts = points.value_counts()
        common = counts.index[counts >= SMALLEST_GROUP]
        shown = tuple(level if point in common else WITHHELD for point, level in enumerate(levels, 1))
        return shown, points.where(points.isin(common))

    def notes(self, notes: Iterable[str]) -> list[str]:
        """The notes as a page may show them. A plain string could hold anything, so it is left out."""
        return [self.text(note) for note in notes if isinstance(note, Note)]

    def text(self, note: Note) -> str:
        # A field that is cut from the sentence stays as `{!s:.0}`, which takes its value and writes nothing.
        template = _TERMINAL_ONLY.sub(lambda part: "{!s:.0}" * part[0].count("{"), note.template)
        return _Counting().format(template, *map(self._value, note.values))

    def _value(self, value: Any) -> Any:
        if isinstance(value, Note):
            return self.text(value)
        if isinstance(value, str):
            return value if value in self._names else WITHHELD
        return value if pd.api.types.is_number(value) else WITHHELD
