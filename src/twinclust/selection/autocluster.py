"""The estimator that chooses its own method and its own number of clusters."""

import warnings
from textwrap import fill
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, normalize
from sklearn.utils.validation import check_is_fitted

from twinclust.contract import inputs
from twinclust.models.base import Estimator, as_rng, fitting_rows, new_rows, running, twin
from twinclust.models.input.duplicates import FEW_DISTINCT
from twinclust.selection.account import account
from twinclust.selection.candidates import Outcome, Search
from twinclust.selection.choice import WIDTH
from twinclust.selection.rows import is_fine, sample_numbers, unrounded

METRICS = ("euclidean", "cosine")
VOTERS = 10  # the nearest judged rows, which label a row
BLOCK = 100_000  # rows labelled at a time, to bound the memory of their votes


class AutoCluster(ClusterMixin, Estimator):
    """Try five methods, and keep the clusters with the clearest bottlenecks between them, or find none.

    Parameters
    ----------
    n_clusters : int or None
        How many clusters to find. None finds that too, and it may be 1.
    metric : "euclidean" or "cosine"
        Use "cosine" for embeddings. Columns are used as they come, so scale them if their units differ.
    sample_size : int
        The most rows to judge on. Every other row follows its nearest among those.
    random_state, backend, n_jobs
        As in `KMeans`.

    Attributes
    ----------
    labels_ : array of shape (n_samples,), each row's cluster; no row is noise
    n_clusters_ : int
    confidence_ : array of shape (n_samples,), the share of each row's nearest rows that are in its cluster
    method_ : str, the name of the method that won
    estimator_ : that method's estimator, fitted to the judged rows; it numbers the clusters in its own way
    trials_ : list of (method, k, score), all that was tried
    account_ : str, what was tried and why this won
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        metric: str = "euclidean",
        sample_size: int = 3_000,
        random_state: Any = None,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.sample_size = sample_size
        self.random_state = random_state
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of X. `y` is ignored."""
        inputs.check_choice("metric", self.metric, METRICS)
        inputs.check_count("sample_size", self.sample_size, least=2)
        X, seed = fitting_rows(self, X), int(as_rng(self.random_state).random() * 2**31)
        if self.n_clusters is not None:
            inputs.check_cluster_count(self.n_clusters, len(X))
        # The search tries too many clusters on purpose, so a fit that says so is no news.
        quiet = warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
        with running(self.backend, self.n_jobs), quiet:
            self._check_values(X)
            self._rows, spread = self._judged_rows(X, seed)
            search = Search(spread, seed, self.backend)
            outcome = self._search(search)
            winner = outcome.best if outcome.has_clusters else search.one_cluster()
            self.method_, estimator, self._labels = winner
            estimator = clone(estimator).fit(self._rows)
            self.labels_, self.confidence_ = self._vote(X)
        self.estimator_ = make_pipeline(Normalizer().fit(X[:1]), estimator) if self._is_cosine else estimator
        self.n_clusters_, self.trials_ = int(self._labels.max()) + 1, outcome.trials
        self.account_ = "\n".join(fill(line, WIDTH) for line in account(self, search, outcome))
        if self.n_clusters_ < (self.n_clusters or 1):
            message = f"too few rows are distinct for {self.n_clusters} clusters: found {self.n_clusters_}"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The cluster of each row, by a vote of the nearest judged rows in which the nearer count more."""
        return self._ask(X)[0]

    def confidence(self, X: Any) -> np.ndarray:
        """For each row, the share of its nearest judged rows that are in its cluster."""
        return self._ask(X)[1]

    def plot(self, ax: Any = None) -> list[Any]:
        """Draw the judged rows and every trial's score, on a new figure or on two axes. Returns the axes."""
        from twinclust.plots import clusters, panels
        from twinclust.plots.choice import trial_scores

        check_is_fitted(self, "labels_")
        left, right = panels(2, 2, (5.5, 4.2)) if ax is None else np.ravel(ax)
        title = f"{self.method_}: k = {self.n_clusters_}" if self.n_clusters_ > 1 else "one cluster"
        clusters(self._rows, self._labels, title=title, legend=False, ax=left)
        measure = (
            "normalised cut (lower is better)"
            if self.n_clusters
            else "score for separation (higher is better)"
        )
        return [left, trial_scores(self.trials_, measure, chosen=self.n_clusters_, ax=right)]

    @property
    def _is_cosine(self) -> bool:
        return self.metric == "cosine"

    def _check_values(self, X: np.ndarray) -> None:
        """Check X as a whole, so that an error names the user's row and not a sample's."""
        twin(self.backend).prepare(X, name="X")
        if self._is_cosine and not (has_direction := X.any(axis=1)).all():
            raise inputs.no_direction("X", int(has_direction.argmin()))

    def _placed(self, rows: np.ndarray) -> np.ndarray:
        """Between rows of length 1, the Euclidean distance rises with the cosine distance."""
        rows = np.asarray(rows, float)
        return normalize(rows) if self._is_cosine else rows

    def _judged_rows(self, X: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """A sample without needless copies: as it is, and with its rounding undone."""
        size = max(self.sample_size, 10 * (self.n_clusters or 1))
        rows = X[sample_numbers(len(X), size, seed)].astype(float)
        if is_fine(rows):
            rows = rows[np.sort(np.unique(rows, axis=0, return_index=True)[1])]
        spread = unrounded(rows, max(FEW_DISTINCT, self.n_clusters or 1), np.random.RandomState(seed))
        return self._placed(rows), self._placed(spread)

    def _search(self, search: Search) -> Outcome:
        if self.n_clusters == 1 or search.distinct == 1:
            return Outcome(search.one_cluster(), [])
        if self.n_clusters is None:
            return search.best_of_any_k()
        return search.best_of(min(self.n_clusters, search.distinct))

    def _ask(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        X = new_rows(self, X, "labels_")
        with running(self.backend, self.n_jobs):
            self._check_values(X)
            return self._vote(X)

    def _vote(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's label and confidence. Votes weigh 1 / d², so a judged row keeps its own label."""
        labels, confidence = np.zeros(len(X), np.int32), np.ones(len(X))
        k, voters = self._labels.max() + 1, min(VOTERS, np.bincount(self._labels).max())
        for start in range(0, len(X) if k > 1 else 0, BLOCK):
            block = slice(start, start + BLOCK)
            found = twin(self.backend).nearest_neighbors(self._rows, int(voters), self._placed(X[block]))
            distances, votes = np.asarray(found.distances), self._labels[np.asarray(found.indices)]
            weights = (
                np.divide(distances[:, :1], distances, np.ones_like(distances), where=distances > 0) ** 2
            )
            cells = np.arange(len(votes))[:, None] * k + votes
            labels[block] = (
                np.bincount(cells.ravel(), weights.ravel(), len(votes) * k).reshape(-1, k).argmax(1)
            )
            confidence[block] = (votes == labels[block, None]).mean(axis=1)
        return labels, confidence
