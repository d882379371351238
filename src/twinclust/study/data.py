"""The rows that a pair is run on: bundled, generated or the user's, and how many there is time for."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import log2
from pathlib import Path
from typing import Any

import numpy as np

from twinclust.contract.inputs import check_count
from twinclust.study.arguments import spaced_rows
from twinclust.study.extras import quickest_backend
from twinclust.study.pair import Arguments, Pair, Size

# 1.6 GB of float64. The reference needs five times as much for its lists.
MOST_GENERATED_VALUES = 200_000_000
# A trial run this long is enough to predict a longer one.
LONGEST_TRIAL = 0.5
# Even when a number of rows is asked for, one call is not given more than about this many seconds.
LONGEST_CALL = 30
# The table reader advises options of `twinclust cluster`, which the study commands lack.
OPTION_ADVICE = re.compile(r"; [^;]*--\w.*")


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows and a k for one pair."""

    pair: Pair
    rows: np.ndarray
    k: int

    def arguments(self) -> Arguments:
        return self.pair.arguments(self.rows, self.k)

    def thinned(self, n: int) -> "Sample":
        """At most n rows, evenly spaced."""
        return replace(self, rows=spaced_rows(self.rows, n)) if n < len(self.rows) else self

    def narrowed(self, d: int) -> "Sample":
        """At most d columns: those that vary most."""
        widest = np.sort(np.argsort(-self.rows.std(axis=0), kind="stable")[:d])
        return replace(self, rows=np.ascontiguousarray(self.rows[:, widest]))

    def within(self, seconds: float, clock: Callable[["Sample"], float]) -> "Sample":
        """As many rows as can be done in about that time, judged by ever longer trial runs on `clock`."""
        n = fewest = max(2 * self.k, 16)
        power, before = self.pair.exponents["n"], 0.0
        while n < len(self.rows):
            taken = clock(self.thinned(n))
            if taken > min(seconds / 2.5, LONGEST_TRIAL):
                # A clever twin grows more slowly than the textbook says. Half a power is the margin.
                power = min(power, max(1, log2(taken / before) + 0.5)) if before else power
                affordable = n * (seconds / taken) ** (1 / power)
                return self.thinned(max(fewest, int(float(f"{affordable:.2g}"))))
            n, before = 2 * n, taken
        return self

    @property
    def size(self) -> dict[str, int]:
        """n, d and, where the pair's cost has one, k."""
        n, d = self.rows.shape
        return {"n": n, "d": d} | ({"k": self.k} if "k" in self.pair.exponents else {})


def generated(size: Size) -> np.ndarray:
    """k overlapping Gaussian groups. Well-separated ones would flatter pruning."""
    from sklearn.datasets import make_blobs

    n, d, k = size
    if max(n, k) * d > MOST_GENERATED_VALUES:
        raise ValueError(f"{n:,} rows of {d:,} columns is past the limit of {MOST_GENERATED_VALUES:,} values")
    reach = 4 * k ** (1 / d) / d**0.5  # keeps neighbouring means a few standard deviations apart
    return make_blobs(n, d, centers=k, center_box=(-reach, reach), random_state=0)[0]


@dataclass(frozen=True, eq=False)
class Source:
    """What the user asked for: a table or generated rows, and any of n, d and k."""

    name: str
    table: np.ndarray | None
    n: int | None = None
    d: int | None = None
    k: int | None = None
    notes: tuple[str, ...] = ()

    def patience(self, usual: float) -> float:
        """The seconds for one call: more if the user chose the number of rows."""
        return LONGEST_CALL if self.n else usual

    def shortfall(self, n: int, slowest: str) -> list[str]:
        """A note, if n is fewer rows than were offered."""
        offered = self.n or (0 if self.table is None else len(self.table))
        note = f"Where n is under {offered:,}, it is as many rows as {slowest} has time for."
        return [note] if n < offered else []

    def sample(self, pair: Pair, usual: Size) -> Sample:
        """The input for a pair, with `usual` for whatever was left open."""
        available = self.n or (usual.n if self.table is None else len(self.table))
        k = self.k or max(1, min(usual.k, available // 2))
        if self.table is None:
            available = self.n or max(available, 2 * k)
        if k > available:
            raise ValueError(f"k is {k:,}, but there are only {available:,} rows")
        if self.table is None:
            return Sample(pair, generated(Size(available, self.d or usual.d, k)), k)
        sample = Sample(pair, self.table, k).thinned(available)
        # Fewer rows cannot make up for a cost that grows with the square of the columns.
        columns = self.d or (usual.d if pair.exponents.get("d", 1) >= 2 else None)
        return sample.narrowed(columns) if columns else sample


def choose_source(data: Any, rows: int | None, columns: int | None, k: int | None) -> Source:
    """`data` is a file's path, a table, or None for generated rows."""
    for name, value in {"rows": rows, "columns": columns, "k": k}.items():
        if value is not None:
            check_count(name, value)
    if data is None:
        return Source("generated groups", None, rows, columns, k)
    name, notes = "the data", list[str]()
    if isinstance(data, str | os.PathLike):
        name = Path(data).name
        data, notes = (read_array(data), []) if name.lower().endswith(".npy") else read_numbers(data)
    quickest_backend().prepare(data, name=name)
    table = np.ascontiguousarray(data, dtype=np.float64)
    for what, wanted, present in zip(("rows", "columns"), (rows, columns), table.shape, strict=True):
        if wanted and wanted > present:
            raise ValueError(f"{name} has {present:,} {what}, not {wanted:,}")
    return Source(name, table, rows, columns, k, tuple(notes))


def digits(k: int | None = None) -> Source:
    """The 1,797 handwritten digits that ship with scikit-learn (Alpaydin and Kaynak, UCI)."""
    from sklearn.datasets import load_digits

    return replace(choose_source(load_digits().data, None, None, 10 if k is None else k), name="digits")


def read_array(path: str | os.PathLike[str]) -> np.ndarray:
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise ValueError(f"{Path(path).name} is not a .npy file of numbers: {error}") from error


def read_numbers(path: str | os.PathLike[str]) -> tuple[np.ndarray, list[str]]:
    """The complete rows of a file's numeric columns, and notes on what was left out."""
    try:
        from twinclust import tables
    except ModuleNotFoundError as error:
        raise ImportError(
            f"reading {Path(path).name} needs the tables extra ({error.name} is missing), which `make run` "
            "does not install. In the checkout, run `.venv/bin/pip install -e '.[tables]'`; elsewhere, "
            "install twinclust[tables]. A .npy file needs no extra"
        ) from error

    try:
        table = tables.read_table(Path(path))
        readings = tables.infer_readings(table.cells)
        numeric = [reading for reading in readings if reading.kind == "number"]
        values = tables.apply_readings(table.cells, numeric, usual_decimal=table.usual_decimal).values
    except tables.TableError as error:
        raise ValueError(OPTION_ADVICE.sub("; save the numbers as a plain CSV file.", str(error))) from None
    if not numeric:
        raise ValueError(f"{table.path.name} has no column of measurements")
    complete, notes = values.dropna(), [OPTION_ADVICE.sub(".", note) for note in table.notes]
    if complete.empty:
        raise ValueError(f"every row of {table.path.name} has a missing value")
    if others := [f"{reading.name!r} ({reading.kind})" for reading in readings if reading.kind != "number"]:
        notes.append(f"Columns left out: {', '.join(others)}.")
    if len(complete) < len(values):
        notes.append(f"Rows left out for a missing value: {len(values) - len(complete):,}.")
    return complete.to_numpy(), notes
