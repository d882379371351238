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
        if self.numbers == rows.shape[1]:
            return np.asarray(twin(backend).nearest_centres(rows, self.centres))
        points, centres = self._halves(rows), self._halves(self.centres)
        return np.asarray(twin(backend).nearest_prototypes(points, centres, self.gamma))

    def only(self, clusters: np.ndarray) -> "Centres":
        return self._replace(centres=self.centres[clusters])

    def _halves(self, rows: np.ndarray) -> tuple[np.ndarray | None, np.ndarray]:
        codes = np.nan_to_num(rows[:, self.numbers :], nan=MISSING).astype(np.int32)
        return rows[:, : self.numbers] if self.numbers else None, codes


class Mixture(NamedTuple):
    """The likeliest Gaussian wins."""

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    def clusters(self, rows: np.ndarray, backend: str) -> np.ndarray:
        return np.asarray(twin(backend).likeliest_components(rows, twin(backend).prepare_mixture(*self)))

    def only(self, clusters: np.ndarray) -> "Mixture":
        return Mixture(*(part[clusters] for part in self))


Rule = Centres | Mixture
