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
MOST_CLUSTERS, PATIENCE = 100, 8  # k rises until it is PATIENCE past every leader
CLOSE = 0.12  # a leader falls short of the best score by at most this share of it
# A method that can steer its borders through chance gaps flatters itself. Those that cannot start ahead:
# by so much in the score or, for the mixture, by this factor in its normalised cut.
HEAD_STARTS, CUT_DISCOUNT = {MIXTURE: 0.08, "HDBSCAN": 0.04}, 0.5


class Candidate(NamedTuple):
    """One method's clusters, and an estimator that finds them."""

    method: str
    estimator: Any
    labels: np.ndarray

    @property
    def k(self) -> int:
        return int(self.labels.max()) + 1


class Trial(NamedTuple):
    """A candidate's score: from its bottlenecks or, if k was given, from its normalised cut."""

    method: str
    k: int
    score: float


class Outcome(NamedTuple):
    """The best candidate, every score, and whether the rows have any clusters at all."""

    best: Candidate
    trials: list[Trial]
    has_clusters: bool = True


def leaders(trials: list[Trial]) -> list[Trial]:
    """The trial with the highest score, the earliest if several tie, and then those that come close."""
    ranked = sorted(trials, key=lambda trial: -trial.score)
    return [trial for trial in ranked if trial.score >= ranked[0].score - CLOSE * max(ranked[0].score, 0)]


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
        """The highest score. There are clusters if some candidate's evidence is more than chance."""
        fewest = min(FEWEST_ROWS, len(self.rows) // 4)
        most = min(MOST_CLUSTERS, self.distinct, len(self.rows) // max(fewest, 2))
        found, trials, last = [], [], 1 + PATIENCE
        for k in range(1, most + 1):
            for candidate in self.by_density() if k == 1 else self.with_k(k):
                if candidate.k > 1 and np.bincount(candidate.labels).min() >= fewest:
                    score = self.links.score(candidate.labels) + HEAD_STARTS.get(candidate.method, 0)
                    found.append(candidate)
                    trials.append(Trial(candidate.method, candidate.k, score))
                    last = max(trial.k for trial in leaders(trials)) + PATIENCE
            if k >= last:
                break
        best = found[trials.index(leaders(trials)[0])] if found else self.one_cluster()
        # Other clusters than the best may be the surer sign that there are any.
        return Outcome(best, trials, any(self.links.evidence(each.labels) > 1 for each in found))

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
