"""The two kinds of rule that put a prepared row in a cluster. Fitting and assigning both label with them."""

from typing import NamedTuple

import numpy as np

from twinclust.contract.mixed import MISSING
from twinclust.models.base import twin


class Centres(NamedTuple):
    """The nearest centre wins. Each is `numbers` values and then codes; a mismatched code costs `gamma`."""

    centres: np.ndarray
    numbers: int
    gamma: float

    def clusters(self, rows: np.ndarray, backend: str) -> np.ndarray:
        """A row with gaps is measured on the columns that it has."""
        clusters = np.empty(len(rows), int)
        whole = ~np.isnan(rows).any(axis=1) & (self.numbers == rows.shape[1])
        if whole.any():
            clusters[whole] = twin(backend).nearest_centres(rows[whole], self.centres)
        if not whole.all():
            points, centres = self._halves(rows[~whole]), self._halves(self.centres)
            clusters[~whole] = twin(backend).nearest_prototypes(points, centres, self.gamma)
        return clusters

    def only(self, clusters: np.ndarray) -> "Centres":
        return self._replace(centres=self.centres[clusters])

    def _halves(self, rows: np.ndarray) -> tuple[np.ndarray | None, np.ndarray | None]:
        codes = np.nan_to_num(rows[:, self.numbers :], nan=MISSING).astype(np.int32)
        return rows[:, : self.numbers] if self.numbers else None, codes if codes.size else None


class Mixture(NamedTuple):
    """The likeliest Gaussian wins."""

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    def clusters(self, rows: np.ndarray, backend: str) -> np.ndarray:
        rows = fill_gaps(rows, self.means, backend)
        return np.asarray(twin(backend).likeliest_components(rows, twin(backend).prepare_mixture(*self)))

    def only(self, clusters: np.ndarray) -> "Mixture":
        return Mixture(*(part[clusters] for part in self))


Rule = Centres | Mixture


def fill_gaps(rows: np.ndarray, donors: np.ndarray, backend: str) -> np.ndarray:
    """Rows of numbers, each gap filled from the donor that is nearest in the other columns."""
    gaps = np.isnan(rows)
    if not gaps.any():
        return rows
    filled, has_gap = rows.copy(), gaps.any(axis=1)
    nearest = Centres(donors, rows.shape[1], 0.0).clusters(rows[has_gap], backend)
    filled[has_gap] = np.where(gaps[has_gap], donors[nearest], rows[has_gap])
    return filled
