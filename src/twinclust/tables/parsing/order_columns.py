"""The part that each column plays in a log of orders, as a model stores it."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from twinclust.tables.columns import Types
from twinclust.tables.errors import TableError
from twinclust.tables.io.reading import distinct_names
from twinclust.tables.parsing.words import spaced

RECENCY, FREQUENCY, SPEND, TENURE = "Days since last order", "Orders", "Total spend", "Days since first order"


@dataclass(frozen=True)
class OrderLog:
    """The part that each column plays in a log. It holds names only, so a model can keep it.

    Attributes:
        customer, date, order: whose line it is, when it was bought, and the order that it is part of.
        amount, quantity: its money and its items. With `unit_price`, the money is their product.
        repeats_total: whether the amount is the whole order's, written on each of its lines.
        currency: the column that names the amount's currency.
        statuses: the columns that call some lines refunds or cancelled.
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
    repeats_total: bool = False
    currency: str = ""
    statuses: tuple[str, ...] = ()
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
        own = (self.date, self.order, self.amount, self.quantity, *self.statuses, self.refunded)
        return [*filter(None, own), *self.usual, *self.averaged, *self.dropped]

    @property
    def renamed(self) -> dict[str, str]:
        """What the log's columns are called in a table of customers, where that differs."""
        names = {self.date: RECENCY, self.order: FREQUENCY, self.quantity: f"Total {self.quantity}"}
        names |= {name: f"Average {name}" for name in self.averaged}
        names |= {name: f"Usual {name}" for name in self.usual} | {self.amount: SPEND}
        return {name: new for name, new in names.items() if spaced(name) not in ("", spaced(new))}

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
            blank = asdict(cls(""))
            lists = {key: tuple(map(str, stored[key])) for key, value in blank.items() if value == ()}
            log = cls(**stored | lists)
            if all(type(value) is type(blank[key]) for key, value in vars(log).items()):
                return log
        except (TypeError, KeyError):
            pass
        raise TableError("The model is damaged: its account of the order log is not valid.")
