"""The clusterings that `AutoCluster` chooses among, and the search through them."""

from collections.abc import Iterator
from functools import cached_property
from math import isqrt
from typing import Any, NamedTuple

import numpy as np
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

from twinclust.models.base import twin
from twinclust.models.genie import Genie
from twinclust.models.hdbscan import HDBSCAN
from twinclust.models.kmeans import KMeans
from twinclust.models.mixture import GaussianMixture
from twinclust.models.spectral import SpectralClustering
from twinclust.models.spectral_embedding import Embedding, symmetric_graph
from twinclust.selection.bottlenecks import Links

MIXTURE = "Gaussian mixture"
MOST_AXES = 10  # a mixture sees wider rows along so many principal axes
ROUGH: dict[str, Any] = {"tol": 1e-3, "reg_covar": 1e-3, "max_iter": 50}  # labels settle before likelihoods
FEWEST_ROWS = 5  # in a cluster, when k is not given
MOST_CLUSTERS, PATIENCE = 100, 8  # k rises until it is PATIENCE past the best so far
# A method that can steer its borders through chance gaps flatters itself, so those that cannot start ahead.
HEAD_STARTS = {MIXTURE: 0.08, "HDBSCAN": 0.02}
CUT_DISCOUNT = 0.5  # the same, for the mixture's normalised cut


class Candidate(NamedTuple):
    """One method's clusters, and an estimator that finds them."""

    method: str
    estimator: Any
    labels: np.ndarray

    @property
    def k(self) -> int:
        return int(self.labels.max()) + 1


class Trial(NamedTuple):
    """A candidate's score: from its separation or, if k was given, from its normalised cut."""

    method: str
    k: int
    score: float


class Outcome(NamedTuple):
    """The best candidate, every score, and the highest separation that any reached."""

    best: Candidate
    trials: list[Trial]
    evidence: float = np.inf


class Search:
    """Fits five methods to some rows. Each tree and eigenproblem is worked out once, and serves many k."""

    def __init__(self, rows: np.ndarray, seed: int, backend: str) -> None:
        self.rows, self.backend, self.twin = rows, backend, twin(backend)
        self.options: dict[str, Any] = {"random_state": seed, "backend": backend}
        self.distinct = len(np.unique(rows, axis=0))
        is_wide = min(rows.shape) > MOST_AXES and self.distinct > 1
        self.pca = PCA(MOST_AXES, random_state=0).fit(rows) if is_wide else None
        self.axes = rows if self.pca is None else self.pca.transform(rows)
        self.embedding: Embedding | None = None

    @cached_property
    def links(self) -> Links:
        return Links(self.twin, self.rows, self.axes)

    @cached_property
    def genie(self) -> Genie:
        return Genie(1, backend=self.backend).fit(self.rows)

    @cached_property
    def graph(self) -> Any:
        return symmetric_graph(*self.twin.neighbour_graph(self.rows, min(10, len(self.rows) - 1)))

    def one_cluster(self) -> Candidate:
        return Candidate("k-means", KMeans(1, **self.options), np.zeros(len(self.rows), int))

    def best_of_any_k(self) -> Outcome:
        """The highest score, with any head start."""
        best, highest, evidence, trials = self.one_cluster(), -np.inf, -np.inf, []
        most, fewest = min(MOST_CLUSTERS, self.distinct), min(FEWEST_ROWS, len(self.rows) // 4)
        for k in range(1, min(most, len(self.rows) // max(fewest, 2)) + 1):
            if k > best.k + PATIENCE:
                break
            for candidate in self.by_density() if k == 1 else self.with_k(k):
                if candidate.k > 1 and np.bincount(candidate.labels).min() >= fewest:
                    score, separation = self.links.score(candidate.labels)
                    score += HEAD_STARTS.get(candidate.method, 0)
                    trials.append(Trial(candidate.method, candidate.k, score))
                    evidence = max(evidence, separation)
                    if score > highest:
                        best, highest = candidate, score
        return Outcome(best, trials, evidence)

    def best_of(self, k: int) -> Outcome:
        """The lowest normalised cut among the candidates with k clusters."""
        found = [each for each in (*self.with_k(k), *self.by_density()) if each.k == k]
        cuts = [self.links.normalised_cut(each.labels) for each in found]
        trials = [
            Trial(each.method, k, cut * (CUT_DISCOUNT if each.method == MIXTURE else 1))
            for each, cut in zip(found, cuts, strict=True)
        ]
        return Outcome(found[int(np.argmin([trial.score for trial in trials]))], trials)

    def with_k(self, k: int) -> Iterator[Candidate]:
        kmeans = KMeans(k, **self.options).fit(self.rows)
        yield self.mixture(kmeans.cluster_centers_)
        yield self.candidate("k-means", kmeans, kmeans.labels_)
        yield self.candidate("Genie", Genie(k, backend=self.backend), self.genie.cut(k))
        if self.embedding is None or self.embedding.dimensions < k:
            self.embedding = Embedding(self.graph, min(k + 2 * PATIENCE, len(self.rows)))
        spectral = SpectralClustering(k, affinity="local_scaling", assign_labels="cluster_qr", **self.options)
        yield self.candidate("spectral clustering", spectral, self.embedding.labels(k, "cluster_qr"))

    def mixture(self, centres: np.ndarray) -> Candidate:
        means = centres if self.pca is None else self.pca.transform(centres)
        mixture = GaussianMixture(len(means), means_init=means, **ROUGH, **self.options)
        estimator = mixture if self.pca is None else make_pipeline(self.pca, mixture)
        return self.candidate(MIXTURE, estimator, mixture.fit_predict(self.axes))

    def by_density(self) -> Iterator[Candidate]:
        """HDBSCAN finds its own k. Its smallest cluster is tried at sizes around the root of the rows."""
        n = len(self.rows)
        if n < 2 * FEWEST_ROWS:
            return
        tree = HDBSCAN(min_samples=FEWEST_ROWS, backend=self.backend).fit(self.rows)
        for factor in (1, 0.5, 2, 4):
            model = tree.recut(min_cluster_size=int(np.clip(factor * isqrt(n), FEWEST_ROWS, n)))
            if model.labels_.max() > 0:
                yield self.candidate("HDBSCAN", model, model.labels_)

    def candidate(self, method: str, estimator: Any, labels: np.ndarray) -> Candidate:
        """Noise joins the nearest cluster, and clusters are numbered by their lowest rows."""
        labels, noise = labels.copy(), labels < 0
        if noise.any():
            nearest = self.twin.nearest_neighbors(self.rows[~noise], 1, self.rows[noise]).indices
            labels[noise] = labels[~noise][np.ravel(nearest)]
        _, firsts, numbers = np.unique(labels, return_index=True, return_inverse=True)
        return Candidate(method, estimator, np.argsort(np.argsort(firsts))[numbers])
