"""Recognise a log of orders, and which of its columns hold the customer, the date and the amount."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import stats

from twinclust.tables.columns import Types, infer_readings, locate
from twinclust.tables.errors import ColumnError
from twinclust.tables.io.reading import distinct_names
from twinclust.tables.parsing import words
from twinclust.tables.parsing.cells import MOSTLY, Numbers, column_text, is_gap, level_key, matches, tidy
from twinclust.tables.parsing.customers import (
    ID_WORDS,
    LEAST_REPEATS,
    count_distinct,
    customer_codes,
    customer_column,
    filled_cells,
    plainest_first,
    text_codes,
)
from twinclust.tables.parsing.dates import are_dates, last_day, read_days
from twinclust.tables.parsing.kinds import FEW_KINDS, is_named_as_label
from twinclust.tables.parsing.order_columns import OrderLog
from twinclust.tables.parsing.words import ends_in, is_compound, is_named, spaced

_SAMPLED_ROWS = 20_000
# `LEAST_REPEATS` for customers who go by name, which is higher since namesakes are common.
_REPEATS_BY_NAME = 0.5
# Of the customers who return, no more than these have a new address or plan.
_MOVERS = 0.25
# In logarithms, a line's total rises with its quantity at a slope of 1, less any bulk discount.
_LINE_SLOPE = 0.3
# So many further lines, each with its order's first amount, are no chance.
_TELLING_LINES = 5
_MONEY = rf"[.,]\d\d$|\p{{Sc}}|{words.any_of(words.CURRENCIES)}"
_Test = Callable[[str], bool]


def find_orders(
    frame: pd.DataFrame,
    per: str | None = None,
    *,
    ignore: Iterable[str] = (),
    outcomes: Sequence[str] = (),
    amount: str = "",
    types: Types | None = None,
    dates: str | None = None,
) -> OrderLog | None:
    """Describe the table as a log if a customer's identifier repeats beside several orders; else None.

    Args:
        per: the column of customers, which makes any table a log; or "row", which makes none one.
        ignore: columns that play no part. Each stays in the table of customers, with its latest value.
        outcomes: as `ignore`, unless they are numbers that change from order to order, which are added up.
        amount: the column that spend adds up, if it changes from order to order.
        types, dates: as for `infer_readings`.
    """
    if per == "row":
        return None
    names, types = distinct_names(frame.columns), types or {}
    frame = frame.set_axis(names, axis=1)
    ignored = {names[place] for place in locate(names, ignore)}
    declared = {names[place]: kind for place, kind in zip(locate(names, types), types.values(), strict=True)}
    customer = customer_column(frame) if per is None else names[locate(names, [per])[0]]
    if not customer:
        return None
    customers = customer_codes(frame[customer])
    if per is None and not FEW_KINDS < customers.max(initial=0) + 1 < np.count_nonzero(customers >= 0):
        return None

    is_steady = cache(lambda name: _is_steady(frame[name], customers))
    some = frame.iloc[:: len(frame) // _SAMPLED_ROWS + 1]
    for reading in infer_readings(some, use=outcomes, types=types, dates=dates) if outcomes else ():
        if reading.kind != "number" or reading.form or is_steady(reading.name):
            ignored.add(reading.name)
    samples = {
        name: filled_cells(some[name]) for name in plainest_first(names) if name not in {*ignored, customer}
    }
    date, repeats = _date_column(frame, samples, declared, customers)
    samples.pop(date, None)
    log = _with_order_columns(OrderLog(customer, date, amount=amount), frame, samples, declared, is_steady)
    if per is None and not _is_log(frame, log, customers, repeats):
        return None
    if log.amount:
        currency = next((name for name in samples if spaced(name) in words.CURRENCY), "")
        log = replace(log, currency=currency, repeats_total=_repeats_total(frame, log, customers))
    if date:
        days = read_days(date, column_text(frame[date]), dates)
        last = last_day([days])
        log = replace(log, last_date=last, days=days_covered(days, last))
    return _with_other_columns(
        log, frame.drop(columns=[*ignored, customer, *log.per_order]), customers, declared
    )


def _is_log(frame: pd.DataFrame, log: OrderLog, customers: np.ndarray, repeats: float) -> bool:
    """Any two of order numbers, dates and amounts make a log, if customers come back in them."""
    if log.order and not (log.date and log.amount):
        known = customers >= 0
        orders = count_distinct(customers[known], text_codes(frame[log.order])[known], 1)
        return bool(log.date or log.amount) and orders.mean() - 1 > LEAST_REPEATS
    by_name = ends_in(log.customer, words.NAME) or spaced(log.customer) in words.PERSON
    by_name = by_name and _has_words(frame[log.customer][:_SAMPLED_ROWS])
    return bool(log.amount) and repeats > (0 if log.order else _REPEATS_BY_NAME if by_name else LEAST_REPEATS)


def days_covered(days: np.ndarray, last: int) -> int:
    """The length of a log, not counting a stray early date."""
    return int(last - np.nanquantile(days, 0.001)) if np.isfinite(days).any() else 0


def _has_words(column: pd.Series) -> bool:
    return not matches(filled_cells(column), r"\d|@").any()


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
    log: OrderLog, frame: pd.DataFrame, samples: dict[str, pa.Array], declared: Types, is_steady: _Test
) -> OrderLog:
    """Find the order's number, its money and items, and whether it was a refund.

    `log.amount` is the column that the user named, if any.
    """
    orders = (
        name
        for word in words.ORDER
        for name in samples
        if spaced(name) == word or is_compound(name, [word], ID_WORDS)
    )
    order = next((name for name in orders if not matches(samples[name], r"^\D?\d+[.,]\d?[1-9]$").any()), "")
    numbers = {
        name: found
        for name, cells in samples.items()
        if declared.get(name, "number") == "number" and name != order and not is_named_as_label(name)
        if len(cells) and (found := Numbers(cells)).found.mean() >= MOSTLY and "%" not in found.units
    }
    counts = [name for name in numbers if is_named(name, words.QUANTITY) and not _is_money(name)]
    # A customer's "Number of children" counts no items, and their "Cancelled" plan cancels no payment.
    quantity = next((name for name in counts if not (is_named(name, ["number of"]) and is_steady(name))), "")
    statuses = tuple(
        name for name in samples if _is_status(name, frame[name], samples[name]) and not is_steady(name)
    )
    money = [name for name in numbers if name != quantity]
    if log.amount in money and not is_steady(log.amount):
        amount = log.amount
    else:
        amount = _amount_column({name: samples[name] for name in money}, is_steady)
    log = replace(log, order=order, amount=amount, quantity=quantity, statuses=statuses)
    if not amount:
        return log
    is_price = is_named(amount, words.PRICE) and (
        is_named(amount, ["unit"]) or not is_named(amount, ["total"])
    )
    refunds = (name for name in numbers if is_named(name, ["refund", "refunded"]) and _is_money(name))
    return replace(
        log,
        unit_price=bool(quantity and is_price and not _grows_with(frame[amount], frame[quantity])),
        refunded="" if is_named(amount, ["net"]) else next(refunds, ""),
        negated=bool(np.nanmedian(numbers[amount].values(None)) < 0),
    )


def _amount_column(samples: dict[str, pa.Array], is_steady: _Test) -> str:
    """The column most surely meant for a line's money: by its name, or else the only one with cents."""
    names = [name for name in samples if not is_named(name, words.NOT_SPEND)]
    with_cents = [name for name in names if matches(samples[name], _MONEY).mean() > 0.2]
    named = [name for name in names if is_named(name, words.ORDER_VALUE + words.PRICE)]

    def doubts(name: str) -> tuple[bool, ...]:
        """A customer's "Total spent" is no order's amount, and "Total weight" is no money."""
        is_money = ends_in(name, [*words.ORDER_VALUE, *words.PRICE, *map(str.casefold, words.CURRENCIES)])
        is_price = is_named(name, ["unit"]) or not is_named(name, words.ORDER_VALUE)
        return is_steady(name), not is_money, is_price, not is_named(name, ["total"])

    return min(named or with_cents * (len(with_cents) == 1), key=doubts, default="")


def _grows_with(prices: pd.Series, quantities: pd.Series) -> bool:
    """Whether a price is the whole line's, as "Net price" may be: one item's is no higher for buying more."""
    step = len(prices) // _SAMPLED_ROWS + 1
    pairs = np.array([Numbers(column_text(each.iloc[::step])).values(None) for each in (quantities, prices)])
    x, y = np.log(pairs[:, (pairs > 0).all(axis=0)])
    if len(np.unique(x)) < 2:
        return False
    line = stats.linregress(x, y)
    return bool(line.slope > max(_LINE_SLOPE, 3 * line.stderr))


def _repeats_total(frame: pd.DataFrame, log: OrderLog, customers: np.ndarray) -> bool:
    """Whether the amount is the same within each order, although it differs from one order to the next."""
    if log.unit_price or not log.order:
        return False
    rows = _some_customers(customers)
    order, amount, *statuses = (
        column_text(frame[name].iloc[rows]) for name in (log.order, log.amount, *log.statuses)
    )
    amounts = Numbers(amount).values(None) * (-1 if log.negated else 1)
    lines = pd.DataFrame(dict(enumerate([customers[rows], order, *statuses])))
    lines = lines.assign(amount=amounts)[(amounts > 0) & ~is_gap(order)]
    orders = lines.groupby(list(lines)[:-1])["amount"].agg(["min", "max"])
    if len(lines) - len(orders) < _TELLING_LINES or (orders["min"] < orders["max"]).any():
        return False
    return bool((orders["min"].diff() == 0).mean() < 0.5)


def _is_money(name: str) -> bool:
    return is_named(name, words.PRICE + words.SPEND)


def _is_status(name: str, column: pd.Series, sample: pa.Array) -> bool:
    """Whether a column marks refunds or cancelled lines, by a word in its cells or a yes under its name."""
    # A column of a few words is searched in full, since a sample could miss its few refunds.
    levels = column_text(column).unique().to_pylist() if len(sample.unique()) <= 2 * FEW_KINDS else []
    keys = set(map(level_key, levels)) - {""}
    is_flag = bool(keys) and words.is_void_flag(name) and keys <= {*words.YES, *words.NO}
    return is_flag or not keys.isdisjoint(words.REFUND + words.VOID)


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
