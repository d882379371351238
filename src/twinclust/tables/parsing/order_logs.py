"""Recognise a log of orders, and which of its columns hold the customer, the date and the amount."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from twinclust.tables.columns import Types, infer_readings, locate
from twinclust.tables.errors import ColumnError, TableError
from twinclust.tables.io.reading import distinct_names
from twinclust.tables.parsing import words
from twinclust.tables.parsing.cells import MOSTLY, Numbers, column_text, is_gap, level_key, matches, tidy
from twinclust.tables.parsing.dates import are_dates, last_day, read_days
from twinclust.tables.parsing.kinds import EMAIL, FEW_KINDS, is_named_as_label
from twinclust.tables.parsing.words import ends_in, is_compound, is_named, spaced
from twinclust.tables.privacy import Note

RECENCY, FREQUENCY, SPEND, TENURE = "Days since last order", "Orders", "Total spend", "Days since first order"
_SAMPLED_ROWS = 20_000
# How many more dates than customers make a log. Namesakes are common, so names need more than numbers do.
_RETURNS, _RETURNS_BY_NAME = 0.02, 0.5
# Of the customers who return, no more than these have a new address or plan.
_MOVERS = 0.25
_ID_WORDS = (*words.ID, *words.NUMBER_OF)


@dataclass(frozen=True)
class OrderLog:
    """The part that each column plays in a log. It holds names only, so a model can keep it.

    Attributes:
        customer, date, order: whose line it is, when it was bought, and the order that it is part of.
        amount, quantity: its money and its items. With `unit_price`, the money is their product.
        status: the column that calls some lines refunds or cancelled.
        refunded: the column of what was later paid back on each line.
        negated: whether purchases are the negative amounts, as in a ledger.
        usual, averaged, dropped: the other columns that change from order to order: categories, numbers and
            the rest. Any column not named here describes the customer, who keeps its latest value.
        last_date, days: the log's last date, as `date.toordinal` counts, and how many days it covers.
    """

    customer: str
    date: str = ""
    order: str = ""
    amount: str = ""
    quantity: str = ""
    unit_price: bool = False
    status: str = ""
    refunded: str = ""
    negated: bool = False
    usual: tuple[str, ...] = ()
    averaged: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    last_date: int = 0
    days: int = 0

    @property
    def measures(self) -> list[str]:
        """The names of recency, frequency, spend and tenure, as far as the log can give them."""
        sources = {RECENCY: self.date, FREQUENCY: self.customer, SPEND: self.amount, TENURE: self.date}
        return [measure for measure, source in sources.items() if source]

    @property
    def per_order(self) -> list[str]:
        """The columns that a table of customers no longer has."""
        own = (self.date, self.order, self.amount, self.quantity, self.status, self.refunded)
        return [*filter(None, own), *self.usual, *self.averaged, *self.dropped]

    def customer_types(self, types: Types | None = None) -> Types:
        """The user's `types` as they apply to the table of customers."""
        gone = set(map(spaced, self.per_order))
        kept = {name: kind for name, kind in (types or {}).items() if spaced(name) not in gone}
        return dict.fromkeys(self.measures, "number") | {self.customer: "identifier"} | kept

    def fits(self, frame: pd.DataFrame) -> bool:
        """Whether a table is still to be rolled up, and is not one row a customer already."""
        names = {spaced(name) for name in distinct_names(frame.columns)}
        sources = {spaced(name) for name in (self.date, self.amount) if name}
        return bool(sources and sources <= names) or not names >= set(map(spaced, self.measures))

    def to_json(self) -> dict[str, Any]:
        """The log's description as plain values for `json.dump`."""
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Any) -> "OrderLog":
        """The description that `to_json` stored. Anything else is a `TableError`."""
        try:
            lists = {key: tuple(map(str, stored[key])) for key in ("usual", "averaged", "dropped")}
            log, blank = cls(**stored | lists), asdict(cls(""))
            if all(type(value) is type(blank[key]) for key, value in vars(log).items()):
                return log
        except (TypeError, KeyError):
            pass
        raise TableError("The model is damaged: its account of the order log is not valid.")


def find_orders(
    frame: pd.DataFrame,
    per: str | None = None,
    *,
    ignore: Iterable[str] = (),
    types: Types | None = None,
    dates: str | None = None,
) -> OrderLog | None:
    """Describe the table as a log if a customer's identifier repeats beside several orders; else None.

    Args:
        per: the column of customers, which makes any table a log; or "row", which makes none one.
        ignore: columns that play no part. Each stays in the table of customers, with its latest value.
        types, dates: as for `infer_readings`.
    """
    if per == "row":
        return None
    names, types = distinct_names(frame.columns), types or {}
    frame = frame.set_axis(names, axis=1)
    ignored = {names[place] for place in locate(names, ignore)}
    declared = {names[place]: kind for place, kind in zip(locate(names, types), types.values(), strict=True)}
    customer = _customer_column(frame) if per is None else names[locate(names, [per])[0]]
    if not customer:
        return None
    customers = customer_codes(frame[customer])
    if per is None and not FEW_KINDS < customers.max(initial=0) + 1 < np.count_nonzero(customers >= 0):
        return None

    some = frame.iloc[:: len(frame) // _SAMPLED_ROWS + 1]
    samples = {name: _filled(some[name]) for name in names if name not in {*ignored, customer}}
    date, returns = _date_column(frame, samples, declared, customers)
    samples.pop(date, None)
    log = _with_order_columns(
        OrderLog(customer, date), samples, declared, lambda name: _is_steady(frame[name], customers)
    )
    if per is None and not _is_log(frame, log, customers, returns):
        return None
    _check_one_currency(log, samples)
    if date:
        days = read_days(date, column_text(frame[date]), dates)
        last = last_day([days])
        log = replace(log, last_date=last, days=days_covered(days, last))
    return _with_other_columns(
        log, frame.drop(columns=[*ignored, customer, *log.per_order]), customers, declared
    )


def _is_log(frame: pd.DataFrame, log: OrderLog, customers: np.ndarray, returns: float) -> bool:
    """Any two of order numbers, dates and amounts make a log, if customers come back in them."""
    if log.order and not (log.date and log.amount):
        known = customers >= 0
        orders = count_distinct(customers[known], text_codes(frame[log.order])[known], 1)
        return bool(log.date or log.amount) and orders.mean() - 1 > _RETURNS
    by_name = ends_in(log.customer, words.NAME) or spaced(log.customer) in words.PERSON
    by_name = by_name and _has_words(frame[log.customer][:_SAMPLED_ROWS])
    return bool(log.amount) and returns > (0 if log.order else _RETURNS_BY_NAME if by_name else _RETURNS)


def repeated_customers(frame: pd.DataFrame) -> list[Note]:
    """A note if, in a table that is not rolled up, many customers have several rows."""
    frame = frame.set_axis(distinct_names(frame.columns), axis=1)
    if not (name := _customer_column(frame)):
        return []
    customers = customer_codes(frame[name])
    count, rows = customers.max(initial=0) + 1, np.count_nonzero(customers >= 0)
    if count <= FEW_KINDS or rows <= (1 + _RETURNS) * count:
        return []
    text = Note("{!r} has {:customer} in {:row}, and each row is segmented alone", name, count, rows)
    return [Note("{}[; --per {!r} makes one row of each customer].", text, name)]


def customer_codes(column: pd.Series) -> np.ndarray:
    """Each row's customer, numbered from 0 in order of appearance; −1 where it names nobody."""
    written = pc.dictionary_encode(column_text(column))
    keys = pc.replace_substring_regex(tidy(written.dictionary), r"^(\d+)\.0$", r"\1")
    # Case tells generated keys apart, but not names or email addresses.
    keys = pc.if_else(matches(keys, "[@ ]"), pc.utf8_lower(keys), keys)
    nobody = is_gap(keys) | matches(keys, f"(?i)^{words.any_of(words.NOBODY)}$")
    # Tills book their guests to a number such as 0, which then has far more rows than any customer.
    rows, odd = np.bincount(written.indices.to_numpy()), matches(keys, r"^(0+|-1|9{4,})$")
    nobody |= odd & (rows > 2 * rows[~odd & ~nobody].max(initial=FEW_KINDS))
    codes = np.full(len(keys), -1, np.int32)
    codes[~nobody] = pc.dictionary_encode(keys.filter(~nobody)).indices.to_numpy()
    return codes[written.indices.to_numpy()]


def text_codes(column: pd.Series) -> np.ndarray:
    """A number for each distinct text of a column."""
    return pc.dictionary_encode(column_text(column)).indices.to_numpy()


def count_distinct(customers: np.ndarray, codes: np.ndarray, size: int) -> np.ndarray:
    """How many different codes each of `size` customers has."""
    pairs = np.sort(customers.astype(np.int64) << 32 | codes)
    return np.bincount(pairs[np.diff(pairs, prepend=-1) != 0] >> 32, minlength=size)


def days_covered(days: np.ndarray, last: int) -> int:
    """The length of a log, not counting a stray early date."""
    return int(last - np.nanquantile(days, 0.001)) if np.isfinite(days).any() else 0


def _filled(column: pd.Series) -> pa.Array:
    cells = tidy(column_text(column))
    return cells.filter(~is_gap(cells))


def _has_words(column: pd.Series) -> bool:
    return not matches(_filled(column), r"\d|@").any()


def _customer_column(frame: pd.DataFrame) -> str:
    """The column most surely meant to tell customers apart: a number, else an address, else a name."""
    tests = [
        lambda name: is_compound(name, words.CUSTOMER, _ID_WORDS),
        lambda name: is_compound(name, words.PERSON, _ID_WORDS),
        lambda name: is_named(name, words.PERSON) and spaced(name).startswith(("id", "cod", "num")),
        lambda name: ends_in(name, words.EMAIL) and matches(_filled(frame[name][:1000]), EMAIL).any(),
        lambda name: spaced(name) in words.PERSON,
        lambda name: is_compound(name, words.PERSON, words.NAME),
    ]
    staff = {name for name in frame if is_named(name, words.STAFF)}
    return next((name for test in tests for name in frame if name not in staff and test(name)), "")


def _date_column(
    frame: pd.DataFrame, samples: dict[str, pa.Array], declared: Types, customers: np.ndarray
) -> tuple[str, float]:
    """The column of the orders' dates, and how many further dates the average customer has in it."""
    dated = [
        name
        for name, cells in samples.items()
        if declared.get(name) == "date"
        or (name not in declared and are_dates(name, cells) and not matches(cells, r"^\d\d?:").any())
    ]
    dated.sort(
        key=lambda name: (name not in declared, is_named(name, words.LATER), not is_named(name, words.ORDER))
    )
    known = customers >= 0
    for name in dated:  # a birthday never changes
        counts = count_distinct(customers[known], text_codes(frame[name])[known], 1)
        if counts.max() > 1:
            return name, counts.mean() - 1
    return next((name for name in dated if not is_named(name, words.LIFE_EVENT)), ""), 0


def _is_steady(column: pd.Series, customers: np.ndarray) -> bool:
    """Whether a column is the same on all of each customer's rows, as one joined from their record is."""
    rows = _some_customers(customers)
    return count_distinct(customers[rows], text_codes(column.iloc[rows]), 1).max() <= 1


def _some_customers(customers: np.ndarray) -> np.ndarray:
    """All the rows of enough customers to judge a column by."""
    return np.flatnonzero((customers >= 0) & (customers % (len(customers) // _SAMPLED_ROWS + 1) == 0))


def _with_order_columns(
    log: OrderLog, samples: dict[str, pa.Array], declared: Types, is_steady: Callable[[str], bool]
) -> OrderLog:
    """Find the order's number, its money and items, and whether it was a refund."""
    orders = (
        name
        for word in words.ORDER
        for name in samples
        if spaced(name) == word or is_compound(name, [word], _ID_WORDS)
    )
    order = next((name for name in orders if not matches(samples[name], r"^\D?\d+[.,]\d?[1-9]$").any()), "")
    numbers = {
        name: found
        for name, cells in samples.items()
        if declared.get(name, "number") == "number" and name != order and not is_named_as_label(name)
        if len(cells) and (found := Numbers(cells)).found.mean() >= MOSTLY and "%" not in found.units
    }
    counts = [name for name in numbers if is_named(name, words.QUANTITY) and not _is_money(name)]
    # A customer's "Number of children" counts no items, and their "Total spent" is no order's amount.
    quantity = next((name for name in counts if not (is_named(name, ["number of"]) and is_steady(name))), "")
    money = [name for name in numbers if name != quantity and not is_named(name, words.NOT_SPEND)]
    totals = [name for name in money if is_named(name, words.ORDER_VALUE) and not is_named(name, ["unit"])]
    totals.sort(key=lambda name: not is_named(name, ["total"]))
    prices = [name for name in money if is_named(name, words.PRICE)]
    with_cents = [name for name in money if numbers[name].units or numbers[name].marks]
    amount = min(totals + prices or with_cents * (len(with_cents) == 1), key=is_steady, default="")
    status = next((name for name, cells in samples.items() if _has_refund_words(cells)), "")
    unit_price = bool(quantity and amount in prices and amount not in totals)
    log = replace(log, order=order, amount=amount, quantity=quantity, unit_price=unit_price, status=status)
    if not amount:
        return log
    refunds = (name for name in numbers if is_named(name, ["refund", "refunded"]) and _is_money(name))
    refunded = "" if is_named(amount, ["net"]) else next(refunds, "")
    return replace(log, refunded=refunded, negated=bool(np.nanmedian(numbers[amount].values(None)) < 0))


def _is_money(name: str) -> bool:
    return is_named(name, words.PRICE + words.SPEND)


def _has_refund_words(cells: pa.Array) -> bool:
    levels = cells.unique()
    keys = set(map(level_key, levels.to_pylist())) if len(levels) <= 2 * FEW_KINDS else set()
    return not keys.isdisjoint(words.REFUND + words.VOID)


def _check_one_currency(log: OrderLog, samples: dict[str, pa.Array]) -> None:
    for name, cells in samples.items():
        if log.amount and spaced(name) in words.CURRENCY and len(pc.utf8_upper(cells).unique()) > 1:
            remedy = "convert the amounts to one, or --ignore this column if they are in one already."
            raise ColumnError(name, "names several currencies", remedy)


def _with_other_columns(
    log: OrderLog, others: pd.DataFrame, customers: np.ndarray, declared: Types
) -> OrderLog:
    """Sort out the columns that describe an order, not its customer, by looking at some customers' rows."""
    rows = _some_customers(customers)
    parts: dict[str, list[str]] = {"usual": [], "averaged": [], "dropped": []}
    for name, column in others.iloc[rows].items():
        filled = ~is_gap(tidy(column_text(column)))
        counts = count_distinct(customers[rows][filled], text_codes(column)[filled], 0)
        if (counts > 1).sum() <= _MOVERS * (np.bincount(customers[rows][filled]) > 1).sum():
            continue
        try:
            (reading,) = infer_readings(
                column.to_frame(), types={name: declared[name]} if name in declared else {}
            )
            is_amount = reading.kind == "number" and not reading.form
            parts["averaged" if is_amount else "usual" if reading.levels else "dropped"].append(name)
        except ColumnError:
            parts["dropped"].append(name)
    usual, averaged, dropped = map(tuple, parts.values())
    return replace(log, usual=usual, averaged=averaged, dropped=dropped)
