"""Made-up customers, for trying the commands without a file."""

import numpy as np
import pandas as pd

# Share; age; income; orders a year; an order's value; days since the last; subscribing; buying online.
_KINDS = np.array(
    [
        (0.34, 41, 52_000, 14, 38, 16, 0.55, 0.50),
        (0.27, 25, 27_000, 5, 22, 45, 0.30, 0.85),
        (0.22, 58, 44_000, 2, 55, 210, 0.12, 0.20),
        (0.17, 47, 98_000, 8, 165, 28, 0.70, 0.40),
    ]
)


def sample_customers(count: int = 1200, seed: int = 0) -> pd.DataFrame:
    """A shop's customers, of four overlapping kinds, with a few gaps and one mistyped income."""
    rng = np.random.RandomState(seed)
    _, age, income, orders, value, days, subscribing, online = _KINDS[rng.choice(4, count, p=_KINDS[:, 0])].T
    incomes = np.round(income * rng.lognormal(0, 0.18, count), -2)
    incomes[rng.random(count) < 0.02] = np.nan
    incomes[count // 3] = 4_500_000
    return pd.DataFrame(
        {
            "Customer ID": [f"C{number:05}" for number in range(1, count + 1)],
            "Age": np.maximum(18, rng.normal(age, age / 8)).round(),
            "Income": incomes,
            "Orders per year": 1 + rng.poisson(orders - 1),
            "Order value": (value * rng.lognormal(0, 0.25, count)).round(2),
            "Days since last order": (days * rng.lognormal(0, 0.4, count)).round(),
            "Channel": np.where(rng.random(count) < online, "Online", "Shop"),
            "Newsletter": np.where(rng.random(count) < subscribing, "Yes", "No"),
            "Region": rng.choice(["North", "South", "East", "West"], count),
        }
    )


def sample_orders(customers: int = 1200, seed: int = 0) -> pd.DataFrame:
    """Two years of such customers' orders, a line for each product, with a few refunds."""
    rng = np.random.RandomState(seed)
    people = sample_customers(customers, seed)
    buyers = people.iloc[np.repeat(np.arange(customers), people["Orders per year"])]
    last = np.minimum(buyers["Days since last order"].to_numpy(), 700)
    days_ago = (last + rng.random(len(buyers)) * (730 - last) * buyers.index.duplicated()).astype(int)
    lines = rng.randint(1, 3, len(buyers))
    order = np.repeat(np.arange(len(buyers)), lines)
    amounts = (buyers["Order value"].to_numpy() / lines)[order] * rng.lognormal(0, 0.3, len(order))
    refunded = (rng.random(len(order)) < 0.03) & pd.Index(order).duplicated()
    log = {
        "Order ID": 100_001 + order,
        "Customer ID": buyers["Customer ID"].to_numpy()[order],
        "Date": (np.datetime64("2024-12-31") - days_ago[order]).astype(str),
        "Product": rng.choice(["Books", "Games", "Music", "Toys"], len(order)),
        "Amount": np.where(refunded, -amounts, amounts).round(2),
        "Region": buyers["Region"].to_numpy()[order],
    }
    return pd.DataFrame(log).sort_values("Date", kind="stable", ignore_index=True)
