"""Put a column of numbers on the same scale as the others."""

from dataclasses import dataclass
from math import inf

import numpy as np

from twinclust.tables.privacy import SMALLEST_GROUP

SCALINGS = ("standard", "min-max", "robust", "none")
OUTLIER_DEVIATIONS = 5
# With fewer values than this, the ends of a column are too large a part of it to cap.
FEWEST_TO_CAP = 20
_CAPPED_SHARE = 0.01
_CLIP = 3
_SKEWED = 1
# Squares of differences must stay finite.
LARGEST = 1e100


@dataclass(frozen=True)
class Scale:
    """How one column is capped, bent and scaled. Every field is an average over several rows.

    Attributes:
        low, high: the caps, near the 1st and 99th percentiles; infinite in a short column.
        log_unit: a skewed column is bent to sign(x)·log(1 + |x| / log_unit); 0 for any other.
        fill: near the median; in a version 1 model it stands in for a missing value.
        mean, deviation: of the capped and bent values.
        offset, width: what the chosen scaling subtracts and divides by.
    """

    low: float
    high: float
    log_unit: float
    fill: float
    mean: float
    deviation: float
    offset: float
    width: float

    def scaled(self, values: np.ndarray, scaling: str) -> np.ndarray:
        """The values as the algorithm sees them."""
        if scaling == "none":
            return values
        bent = bend(np.clip(values, self.low, self.high), self.log_unit)
        return np.clip((bent - self.offset) / self.width, -_CLIP, _CLIP)

    def scores(self, values: np.ndarray) -> np.ndarray:
        """How many deviations each capped value lies from the mean; NaN where it is missing."""
        return (bend(np.clip(values, self.low, self.high), self.log_unit) - self.mean) / self.deviation

    def drift(self, values: np.ndarray) -> np.ndarray:
        """How many deviations each value lies from the mean, either way, if it is not capped."""
        with np.errstate(over="ignore"):
            return np.abs(bend(values, self.log_unit) - self.mean) / self.deviation

    def far_out(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows whose values lie past a cap and very far from the mean, and how far, in deviations."""
        rows = np.flatnonzero((values < self.low) | (values > self.high))
        distances = self.drift(values[rows])
        far = distances > OUTLIER_DEVIATIONS
        return rows[far], distances[far]


def bend(values: np.ndarray, log_unit: float) -> np.ndarray:
    """Shorten a long tail. Dividing by a typical size first gives dollars and thousands the same result."""
    return np.copysign(np.log1p(np.abs(values) / log_unit), values) if log_unit else values


def fit_scale(values: np.ndarray, scaling: str) -> Scale | None:
    """The scale of a column, or None if all but a few of its values are the same."""
    ordered = np.sort(values[~np.isnan(values)])
    fewest = SMALLEST_GROUP if len(ordered) >= FEWEST_TO_CAP else 1
    if not len(ordered) or np.count_nonzero(ordered != ordered[len(ordered) // 2]) < fewest:
        return None
    low, high = _caps(ordered)
    capped = np.clip(ordered, low, high)
    seen = ordered if scaling == "none" else capped
    if capped[0] == capped[-1] or max(-seen[0], seen[-1]) > LARGEST or capped.std() < 1 / LARGEST:
        return None
    standard = (capped - capped.mean()) / capped.std()
    skewed = np.mean(standard * standard * standard) > _SKEWED
    log_unit = max(_quantile(np.sort(np.abs(capped[capped != 0])), 0.5), 1 / LARGEST) if skewed else 0.0
    bent = bend(capped, log_unit)
    mean, deviation = float(bent.mean()), float(bent.std())
    offset, width = mean, deviation
    if scaling == "min-max":
        offset, width = float(bent[0]), float(bent[-1] - bent[0])
    elif scaling == "robust":
        offset, width = _quantile(bent, 0.5), _quantile(bent, 0.75) - _quantile(bent, 0.25) or deviation
    if min(deviation, width) < 1 / LARGEST:
        return None
    return Scale(low, high, log_unit, _quantile(capped, 0.5), mean, deviation, offset, width)


def _caps(ordered: np.ndarray) -> tuple[float, float]:
    """Each cap is the mean of three neighbouring values, so a saved model tells nobody's own."""
    if len(ordered) < FEWEST_TO_CAP:
        return -inf, inf
    # A column that is nearly all zeros keeps its few other values.
    for rank in (max(1, int(_CAPPED_SHARE * len(ordered))), 1):
        low, high = _mean(ordered[rank : rank + 3]), _mean(ordered[-rank - 3 : -rank])
        if low < high:
            break
    return low, high


def _quantile(ordered: np.ndarray, share: float) -> float:
    """The mean of the three or four values around a quantile."""
    place = share * (len(ordered) - 1)
    return _mean(ordered[max(int(place) - 1, 0) : int(np.ceil(place)) + 2])


def _mean(ordered: np.ndarray) -> float:
    """Exactly the value, if all are the same: the mean of three 0.1s is not 0.1."""
    return float(ordered[0] if ordered[0] == ordered[-1] else np.sum(ordered / len(ordered)))
