"""Make rows fit to judge: copies and rounding would otherwise pass for clusters."""

from statistics import median_low
from typing import Any

import numpy as np

from twinclust.models.input.duplicates import FEW_DISTINCT

FEW_ROWS = 50  # on fewer, chance gaps and real ones look alike
LOPSIDED = 20  # times the usual column's span, at which the widest column drowns the rest
FINE = 2.5  # times the smallest gap; a wider usual gap means that most possible values go unused


def sample_numbers(count: int, size: int, seed: int) -> np.ndarray:
    """The numbers of at most `size` of `count` rows, in order."""
    return np.sort(np.random.RandomState(seed + 1).permutation(count)[:size])


def is_fine(rows: np.ndarray) -> bool:
    """Whether some column is measured so finely that rows would not coincide by chance, as ratings do."""
    gaps = (np.diff(np.unique(column)) for column in np.asarray(rows, float).T)
    return any(len(each) > FEW_DISTINCT and np.median(each) > FINE * each.min() for each in gaps)


def unrounded(rows: np.ndarray, most_clusters: int, generator: np.random.RandomState) -> np.ndarray:
    """Spread each value over its column's smallest step, or every whole number would be a peak."""
    columns = [np.unique(column) for column in rows.T]
    are_ratings = all(len(values) > 2 and np.diff(values).min() == 1 for values in columns if len(values) > 1)
    is_few = max(map(len, columns)) <= most_clusters and len(np.unique(rows, axis=0)) <= most_clusters
    if is_few and not are_ratings:  # each distinct row may be a cluster
        return rows
    # Two values alone show no rounding: a gap that is wider than the other columns is real.
    reach = max((np.ptp(values) for values in columns if len(values) > 2), default=np.inf)
    steps = [np.diff(values).min() if len(values) > 2 else min(np.ptp(values), reach) for values in columns]
    return rows + (generator.random_sample(rows.shape) - 0.5) * steps


def row_notes(rows: Any, check_units: bool) -> list[str]:
    """What in the rows themselves may have hidden clusters, or made some up."""
    notes = [f"{len(rows)} rows are too few to be sure."] if len(rows) < FEW_ROWS else []
    if check_units and (spans := np.ptp(np.asarray(rows, float), axis=0)).any():
        ratio = spans.max() / median_low(spans[spans > 0])
        if ratio >= LOPSIDED:
            notes.append(
                f"Column {spans.argmax()} spans {ratio:,.0f} times as much as the usual one, so it rules the "
                "distances. If the columns' units differ, scale them and ask again."
            )
    return notes
