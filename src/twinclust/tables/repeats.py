"""Find the columns that only repeat another: a price with tax added, or a claim's amount beside the claim."""

import numpy as np
import pandas as pd

from twinclust.tables.scaling import FEWEST_TO_CAP

# The rank correlation of a near-copy, and the share of an outcome's variance that a restatement explains.
_COPY, _RESTATES = 0.95, 0.85
_SAMPLED_ROWS, _SCREENED_ROWS, _BLOCK = 20_000, 500, 256
_BINS = 20
_CHANCE = 1e-6  # small, since every column is tried


def sample_rows(values: pd.DataFrame) -> pd.DataFrame:
    """Some rows in random order, the same however the table's rows and columns are sorted."""
    keys = pd.util.hash_pandas_object(values[sorted(values)], index=False).to_numpy()
    order = np.argsort(keys)[:: 1 + len(keys) // _SAMPLED_ROWS]
    return values.iloc[np.random.RandomState(0).permutation(order)]


def near_copies(sample: pd.DataFrame) -> dict[str, str]:
    """For each column that repeats another, that other: the one with the fewest gaps, then the shortest name.

    The columns are all numbers or all categories.
    """
    if len(sample) < FEWEST_TO_CAP or sample.shape[1] < 2:
        return {}
    gaps = sample.isna().sum()
    names = sorted(sample, key=lambda name: (gaps[name], len(name), name))
    # All pairs are screened on a few rows, and those that pass are checked on the whole sample.
    screened = np.array([_unit_ranks(_comparable(sample[name].iloc[:_SCREENED_ROWS])) for name in names], "f")
    copies: dict[str, str] = {}
    for start in range(0, len(names), _BLOCK):
        links = np.abs(screened[start : start + _BLOCK] @ screened[: start + _BLOCK].T)
        for place, row in enumerate(links, start):
            name, likely = names[place], (names[other] for other in np.flatnonzero(row[:place] > 0.7))
            originals = (
                other for other in likely if other not in copies and _is_copy(sample[name], sample[other])
            )
            if original := next(originals, None):
                copies[name] = original
    return copies


def _comparable(column: pd.Series) -> np.ndarray:
    """Numbers as they are. Categories, whatever their spelling, as whether each row matches the next few."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column.to_numpy()
    codes = column.cat.codes.to_numpy()
    return np.concatenate([codes == np.roll(codes, step) for step in (1, 2, 3)]).astype(float)


def _unit_ranks(values: np.ndarray) -> np.ndarray:
    """Centred ranks of length 1, whose dot products are rank correlations. A gap is 0."""
    ranks, present = np.zeros(len(values)), ~np.isnan(values)
    _, places, counts = np.unique(values[present], return_inverse=True, return_counts=True)
    ranks[present] = (counts.cumsum() - counts / 2)[places] - present.sum() / 2
    return ranks / (np.linalg.norm(ranks) or 1)


def _is_copy(first: pd.Series, second: pd.Series) -> bool:
    a, b = _comparable(first), _comparable(second)
    both = ~np.isnan(a + b)
    a, b = a[both], b[both]
    if len(a) < FEWEST_TO_CAP or abs(_unit_ranks(a) @ _unit_ranks(b)) < _COPY:
        return False
    # Two columns are not copies merely because both are 0 for the customers who never bought.
    rest = (a != a.min()) | (b != b.min())
    return (
        np.ptp(a[rest]) == 0
        or len(np.unique(a)) == 2
        or abs(_unit_ranks(a[rest]) @ _unit_ranks(b[rest])) > 0.9
    )


def restates(column: pd.Series, outcome: np.ndarray) -> bool:
    """Whether a column all but gives away an outcome's size, or whether there was one at all."""
    bins, known = _binned(column), ~np.isnan(outcome)
    happened = (known & (outcome != 0)).astype(float)
    explained = max(_explained(bins[known], _unit_ranks(outcome[known])), _explained(bins, happened))
    return explained >= _RESTATES or _follows(column[known], happened[known])


def _follows(column: pd.Series, happened: np.ndarray) -> bool:
    """Whether a number is above 0 only after the outcome, as a payout is, although some claims get none."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    after = happened[column.abs() > 0]
    return bool(len(after) and after.all() and happened.mean() ** len(after) < _CHANCE)


def _binned(column: pd.Series) -> np.ndarray:
    """Categories' codes, or numbers in quantiles. The gaps and the commonest number have a bin each."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.codes.to_numpy().astype(int) + 1
    others = column.mask(column == column.mode().get(0))
    quantiles = np.ceil(others.rank(pct=True) * min(_BINS, len(column) // 5))
    return (quantiles.fillna(0) + column.notna()).to_numpy(int)


def _explained(bins: np.ndarray, values: np.ndarray) -> float:
    """The share of the values' variance that lies between the bins, less what chance gives (adjusted R²)."""
    counts = np.bincount(bins)
    freedom = len(values) - np.count_nonzero(counts)
    if freedom < FEWEST_TO_CAP / 2 or np.count_nonzero(values != np.median(values)) < 5:
        return 0.0
    means = np.bincount(bins, values) / np.maximum(counts, 1)
    return float(1 - np.square(values - means[bins]).sum() / freedom / values.var(ddof=1))
