"""Roll a log of orders up into one row a customer: recency, frequency, spend and tenure.

A line is a purchase or a refund. A refund lowers the spend, and is neither an order nor a visit. Lines with
one order number are one order; without such numbers, so are a customer's lines with one date.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from twinclust.tables.columns import Reading, apply_readings, locate
from twinclust.tables.errors import ColumnError
from twinclust.tables.io.reading import distinct_names
from twinclust.tables.parsing import words
from twinclust.tables.parsing.amounts import DecimalMarks, one_unit, strays
from twinclust.tables.parsing.cells import Numbers, column_text, is_gap, level_key, tidy
from twinclust.tables.parsing.customers import count_distinct, customer_codes
from twinclust.tables.parsing.dates import last_day, read_days
from twinclust.tables.parsing.order_columns import FREQUENCY, RECENCY, SPEND, TENURE, OrderLog
from twinclust.tables.parsing.order_logs import days_covered, find_orders
from twinclust.tables.parsing.ratings import as_points, find_scale
from twinclust.tables.privacy import Note
from twinclust.tables.wording import quoted

__all__ = ["FREQUENCY", "RECENCY", "SPEND", "TENURE", "Customers", "OrderLog", "find_orders", "roll_up"]

# Sums are rounded, so that the order of the lines leaves no trace in their last bits.
_DECIMALS = 6


class Customers(NamedTuple):
    """A log rolled up.

    Attributes:
        frame: one row a customer: the identifier, the log's `measures`, and then the other columns.
        of_row: for each of the log's rows, its customer's place in `frame`; −1 if it names no customer.
        notes: sentences on what was done.
    """

    frame: pd.DataFrame
    of_row: np.ndarray
    notes: list[Note]


def roll_up(
    frame: pd.DataFrame,
    log: OrderLog,
    *,
    decimal: str | None = None,
    usual_decimal: str | None = None,
    dates: str | None = None,
) -> Customers:
    """One row for each customer of this log, or of a later one with the same columns.

    The options are those of `apply_readings`.
    """
    frame = frame.set_axis(distinct_names(frame.columns), axis=1)
    present = set(map(words.spaced, frame))
    lines = _Lines(frame, log, DecimalMarks(frame, decimal, usual_decimal), dates)
    if log.currency and words.spaced(log.currency) in present:
        _check_one_currency(log.currency, lines.column(log.currency))
    columns = {log.customer: lines.latest(log.customer)} | lines.measures()
    others = {log.renamed[log.quantity]: lines.total(lines.quantities)} if log.quantity else {}
    for group, summarise in ((log.averaged, lines.average), (log.usual, lines.usual)):
        others |= {log.renamed[name]: summarise(name) for name in group if words.spaced(name) in present}
    gone = set(map(words.spaced, [log.customer, *log.per_order]))
    kept = [(name, lines.latest(name)) for name in frame if words.spaced(name) not in gone]
    names, values = zip(*columns.items(), *others.items(), *kept, strict=True)
    customers = pd.DataFrame(dict(zip(distinct_names(names), values, strict=True)), copy=False)
    return Customers(customers, lines.of_row, lines.notes)


def _check_one_currency(name: str, column: pd.Series) -> None:
    cells = tidy(column_text(column).unique())
    if len(pc.utf8_upper(cells.filter(~is_gap(cells))).unique()) > 1:
        remedy = "convert the amounts to one, or --ignore this column if they are in one already."
        raise ColumnError(name, "names several currencies", remedy)


class _Lines:
    """A log's lines as arrays. Those with no customer count towards one extra, who is left out at the end."""

    def __init__(self, frame: pd.DataFrame, log: OrderLog, marks: DecimalMarks, dates: str | None) -> None:
        self.frame, self.log, self.marks, self.comma = frame, log, marks, False
        self.of_row = customer_codes(self.column(log.customer))
        self.count = int(self.of_row.max(initial=-1)) + 1
        if not self.count:
            raise ColumnError(log.customer, "is empty", "it should name each order's customer.")
        self.customers = np.where(self.of_row < 0, self.count, self.of_row)
        self.notes = [
            Note(
                "Rolled {:row} up into {:customer} by {!r}[; cluster --per row leaves them as they are].",
                len(frame),
                self.count,
                log.customer,
            )
        ]
        if log.unit_price:
            self.notes.append(Note("Spend is {!r} times {!r}.", log.amount, log.quantity))
        elif log.repeats_total:
            self.notes.append(
                Note("Spend adds up {!r}, once for each order, whose lines all repeat it.", log.amount)
            )
        elif log.amount:
            self.notes.append(Note("Spend adds up {!r}.", log.amount))
        if nameless := int((self.of_row < 0).sum()):
            self.notes.append(Note("Left out {:row} with no customer.", nameless))

        self.days = self._days(dates) if log.date else np.zeros(len(frame))
        self.quantities = self._numbers(log.quantity) if log.quantity else np.ones(len(frame))
        self.amounts = self._numbers(log.amount) if log.amount else np.zeros(len(frame))
        if log.negated:
            self.amounts = -self.amounts
            self.notes.append(Note("Most of {!r} is negative, so those are the purchases.", log.amount))
        self.orders = self._order_codes()
        blank = np.isnan(self.amounts)
        if lost := int((blank & ~self._sharing(self.orders, blank, ~blank)).sum()):
            self.notes.append(Note("{!r} has no amount in {:row}, so these add nothing.", log.amount, lost))
        self.bought = self._sign_refunds()

    def column(self, name: str) -> pd.Series:
        return self.frame.iloc[:, locate(list(self.frame), [name])[0]]

    def measures(self) -> dict[str, np.ndarray | pd.Series]:
        """Recency, frequency, spend and tenure, as far as the log gives them."""
        customers, days = self.customers[self.bought], self.days[self.bought]
        first, last = np.full((2, self.count + 1), np.nan)
        today = max(last_day([self.days]), self.log.last_date)
        np.fmin.at(first, customers, days)
        np.fmax.at(last, customers, np.minimum(days, today))
        found = {
            RECENCY: pd.Series(today - last[:-1]).astype("Int64"),
            FREQUENCY: count_distinct(customers, self.orders[self.bought], self.count + 1)[:-1],
            SPEND: self.total(self.amounts),
            TENURE: pd.Series(np.maximum(today - first[:-1], 0)).astype("Int64"),
        }
        return {name: found[name] for name in self.log.measures}

    def total(self, values: np.ndarray) -> pd.Series:
        return self._written(self._sums(values).round(_DECIMALS))

    def average(self, name: str) -> pd.Series:
        values = self._numbers(name)
        with np.errstate(invalid="ignore"):
            return self._written(
                (self._sums(values).round(_DECIMALS) / self._sums(np.isfinite(values))).round(4)
            )

    def usual(self, name: str) -> pd.Series:
        """Each customer's commonest category; of equals, the one commonest overall."""
        levels = apply_readings(self.frame, [Reading(name, "category")]).values[name].array
        known, size = levels.codes >= 0, len(levels.categories) + 1
        pairs, counts = np.unique(
            self.customers[known].astype(np.int64) * size + levels.codes[known], return_counts=True
        )
        best = np.zeros(self.count + 1, np.int64)
        np.maximum.at(best, pairs // size, counts * size + (size - 1 - pairs % size))
        return (
            pd.Series([*levels.categories, ""], dtype="string[pyarrow]")
            .take(size - 1 - best[:-1] % size)
            .reset_index(drop=True)
        )

    def latest(self, name: str) -> pd.Series:
        """Each customer's latest cell that is not blank; of one day's, the last in the alphabet."""
        column = self.column(name)
        cells = pc.dictionary_encode(column_text(column))
        indices, filled = cells.indices.to_numpy(), pc.binary_length(cells.dictionary).to_numpy() > 0
        ranks = np.where(filled[indices], np.nan_to_num(self.days) + 1, 0).astype(np.int64) << 32
        ranks |= pc.rank(cells.dictionary).to_numpy().astype(np.int64)[indices]
        best, rows = np.zeros((2, self.count + 1), np.int64)
        np.maximum.at(best, self.customers, ranks)
        winners = np.flatnonzero(ranks == best[self.customers])
        rows[self.customers[winners]] = winners
        return column.take(rows[:-1]).reset_index(drop=True)

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.customers, np.nan_to_num(values), self.count + 1)[:-1]

    def _written(self, values: np.ndarray) -> pd.Series:
        """Numbers, or text if the log's own amounts have decimal commas."""
        numbers = pd.Series(values + 0.0)  # no −0
        if not self.comma:
            return numbers
        return pd.Series(pd.arrays.ArrowExtensionArray(pc.replace_substring(column_text(numbers), ".", ",")))

    def _days(self, dates: str | None) -> np.ndarray:
        name, before = self.log.date, self.log.days
        cells = column_text(self.column(name))
        days = read_days(name, cells, dates)
        self._note_unreadable(name, strays(name, cells, np.isfinite(days), "dates"))
        now = days_covered(days, last_day([days]))
        if not 2 * before / 3 <= now <= 3 * before / 2:
            self.notes.append(
                Note(
                    "These orders cover {:day} and the model's covered {}, so their sums are not alike.",
                    now,
                    before,
                )
            )
        return days

    def _numbers(self, name: str) -> np.ndarray:
        column = self.column(name)
        if column.dtype.kind in "iuf":
            values = column.to_numpy(np.float64, na_value=np.nan)
            return np.where(np.isfinite(values), values, np.nan)
        cells = column_text(column)
        if name in self.log.averaged and (scale := find_scale(cells)) is not None:
            cells = as_points(cells, scale)
        encoded = pc.dictionary_encode(cells)  # prices repeat, so each is parsed once
        numbers, indices = Numbers(encoded.dictionary), encoded.indices.to_numpy()
        mark = self.marks.of(name, numbers)
        one_unit(name, numbers)
        self.comma |= mark == ","
        self._note_unreadable(name, strays(name, cells, numbers.found[indices], "numbers"))
        return numbers.values(mark)[indices]

    def _note_unreadable(self, name: str, cells: Counter[str]) -> None:
        if cells:
            self.notes.append(
                Note(
                    "{!r} has {:cell} that cannot be read, taken as blank[: {}].",
                    name,
                    cells.total(),
                    quoted(cells),
                )
            )

    def _sign_refunds(self) -> np.ndarray:
        """Make a refund's money and items negative and a cancelled line's zero. Returns which were bought."""
        refund = (self.amounts < 0) | (self.quantities < 0)
        void = np.zeros(len(refund), bool)
        for name in self.log.statuses:
            refund |= self._marked(name, words.REFUND)
        for name in self.log.statuses:
            marks = words.VOID + words.YES if words.is_void_flag(name) else words.VOID
            marked = self._marked(name, marks) & ~refund
            void |= marked
            if count := int(marked.sum()):
                self.notes.append(Note("Left out {:row} that {!r} calls cancelled or refunded.", count, name))
        # Some shops write an order's total and status on its first line only.
        void |= self._sharing(self.orders, np.isnan(self.amounts), void)
        if void.any():  # an order that counts for nothing must not be taken off again by its own refund
            void |= self._refunds_of(void, refund) & ~self._refunds_of(~void & ~refund, refund)
        refund &= ~void
        signs = np.select([void, refund], [0.0, -1.0], 1.0)
        if self.log.unit_price:
            self.amounts = self.amounts * np.nan_to_num(self.quantities, nan=1)
        self.amounts, self.quantities = (
            self._once(signs * np.abs(self.amounts)),
            signs * np.abs(self.quantities),
        )
        if self.log.refunded:
            self.amounts -= self._once((signs > 0) * np.abs(np.nan_to_num(self._numbers(self.log.refunded))))
            self.notes.append(Note("Took {!r} off the spend.", self.log.refunded))
        if refund.any():
            self.notes.append(
                Note("Took {:refund} off the spend, and counted none as an order.", int(refund.sum()))
            )
        return signs > 0

    def _marked(self, name: str, keys: tuple[str, ...]) -> np.ndarray:
        """The lines that have one of these words in a column."""
        cells = pc.dictionary_encode(column_text(self.column(name)))
        return np.isin(list(map(level_key, cells.dictionary.to_pylist())), keys)[cells.indices.to_numpy()]

    def _refunds_of(self, lines: np.ndarray, refund: np.ndarray) -> np.ndarray:
        """The refunds that have the order, or else the amount, of one of their customer's `lines`."""
        amounts = pd.factorize(np.abs(self.amounts), use_na_sentinel=False)[0]
        has_order = self._sharing(self.orders, refund, ~refund)
        same_amount = self._sharing(amounts, refund & ~has_order, lines)
        return self._sharing(self.orders, refund, lines) | same_amount

    def _sharing(self, codes: np.ndarray, lines: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Those of the `lines` that have the customer and the code of one of the `others`."""
        found = lines.copy()
        if lines.any():
            keys = pd.Series(self._keys(codes))
            found[lines] = keys[lines].isin(keys[others & keys.isin(keys[lines])])
        return found

    def _keys(self, codes: np.ndarray) -> np.ndarray:
        """One number for each line's customer and code together."""
        return self.customers.astype(np.int64) << 32 | codes

    def _order_codes(self) -> np.ndarray:
        """A number for each order: by its own number, failing that by its date, failing that by its row."""
        size = len(self.frame)
        codes = np.arange(size, dtype=np.int32)
        for offset, name in enumerate((self.log.date, self.log.order), 1):
            if name:
                cells = pc.dictionary_encode(column_text(self.column(name)))
                indices = cells.indices.to_numpy()
                codes = np.where(is_gap(cells.dictionary)[indices], codes, indices + offset * size)
        return codes

    def _once(self, values: np.ndarray) -> np.ndarray:
        """Where an order's total stands on each of its lines, only the first line keeps it."""
        if not self.log.repeats_total:
            return values
        lines = pd.DataFrame({"order": self._keys(self.orders), "value": values})
        return np.where(lines.duplicated(), 0, values)
