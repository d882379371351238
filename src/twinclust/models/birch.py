"""The BIRCH estimator: sum the rows up as subclusters, then cluster those."""

import warnings
from collections.abc import Iterator
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from twinclust.contract import inputs
from twinclust.contract.birch import Feature
from twinclust.contract.sparse import is_sparse
from twinclust.distributed.blocks import block_rows
from twinclust.models.base import Estimator, TakesSparse, fitting_rows, new_rows, running, twin
from twinclust.models.hierarchies import AgglomerativeClustering


class Birch(TakesSparse, ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, Estimator):
    """Cluster in one pass, in memory that grows with the subclusters and not with the rows.

    Parameters
    ----------
    threshold : float
        The largest radius of a subcluster: the root mean square of its rows' distances to their mean.
    branching_factor : int
        The most features in a node of the tree.
    n_clusters : int, a clustering estimator, or None
        Join the subclusters into this many by Ward's linkage, or by that estimator, or not at all.
    compute_labels : bool
        Whether a fit labels its rows, which takes a second pass.
    backend, n_jobs
        As in `KMeans`.

    Attributes
    ----------
    subcluster_centers_ : array of shape (n_subclusters, n_features)
    subcluster_labels_ : array of shape (n_subclusters,), the cluster of each
    labels_ : array of shape (n_samples,), for the rows of the last call
    tree_ : list of `Feature`, the root node, which `partial_fit` goes on from
    """

    def __init__(
        self,
        *,
        threshold: float = 0.5,
        branching_factor: int = 50,
        n_clusters: Any = 3,
        compute_labels: bool = True,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.threshold = threshold
        self.branching_factor = branching_factor
        self.n_clusters = n_clusters
        self.compute_labels = compute_labels
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Build a tree from the rows of X. `y` is ignored."""
        return self._grow(X, None)

    def partial_fit(self, X: Any = None, y: Any = None) -> Self:
        """Add rows to the tree. With none, only join the subclusters again, as for a new `n_clusters`."""
        if X is not None:
            return self._grow(X, getattr(self, "tree_", None))
        check_is_fitted(self, "subcluster_centers_")
        self.subcluster_labels_ = self._join()
        return self

    def fit_predict(self, X: Any, y: Any = None) -> np.ndarray:
        """Build a tree from the rows of X, and return their labels."""
        self.fit(X)
        return self.labels_ if self.compute_labels else self.predict(X)

    def predict(self, X: Any) -> np.ndarray:
        """The cluster of each row's nearest subcluster."""
        nearest = self._ask("nearest_centres", X)
        return np.take(self.subcluster_labels_, nearest)

    def transform(self, X: Any) -> np.ndarray:
        """The distance from each row to each subcluster."""
        return self._ask("centre_distances", X)

    def _grow(self, X: Any, tree: list[Feature] | None) -> Self:
        if not (self.n_clusters is None or hasattr(self.n_clusters, "fit_predict")):
            inputs.check_count("n_clusters, unless None or an estimator,", self.n_clusters)
        with running(self.backend, self.n_jobs):
            for rows in self._dense_blocks(X, is_first=tree is None):
                tree = twin(self.backend).birch(rows, self.threshold, self.branching_factor, tree)
        self.tree_ = tree
        self.subcluster_centers_ = np.array([feature.mean for feature in subclusters(tree or [])])
        self.subcluster_labels_ = self._join()
        self.__dict__.pop("labels_", None)
        if self.compute_labels:
            self.labels_ = self.predict(X)
        return self

    def _join(self) -> np.ndarray:
        centres, joiner = self.subcluster_centers_, self.n_clusters
        if isinstance(joiner, Integral) and len(centres) < int(joiner):
            warnings.warn(
                f"there are only {len(centres)} subclusters for n_clusters={joiner}: lower the threshold",
                ConvergenceWarning,
                stacklevel=4,
            )
            joiner = None
        if joiner is None:
            return np.arange(len(centres), dtype=np.int32)
        if isinstance(joiner, Integral):
            joiner = AgglomerativeClustering(int(joiner), backend=self.backend, n_jobs=self.n_jobs)
            joiner.set_params(metric="euclidean")  # so that no square table is taken for distances
        return np.asarray(clone(joiner).fit_predict(centres))

    def _ask(self, question: str, X: Any) -> np.ndarray:
        check_is_fitted(self, "subcluster_centers_")
        answer = getattr(twin(self.backend), question)
        with running(self.backend, self.n_jobs):
            return np.concatenate([answer(rows, self.subcluster_centers_) for rows in self._dense_blocks(X)])

    def _dense_blocks(self, X: Any, is_first: bool = False) -> Iterator[np.ndarray]:
        """A subcluster's mean is dense, so sparse rows are made dense too, a block at a time."""
        rows: Any = fitting_rows(self, X) if is_first else new_rows(self, X, "subcluster_centers_")
        if not is_sparse(rows):
            yield rows
            return
        twin(self.backend).prepare_any(rows)  # so that an error numbers the rows as the user does
        for block in gen_batches(rows.shape[0], block_rows(rows)):
            yield rows[block].toarray()

    @property
    def _n_features_out(self) -> int:
        return len(self.subcluster_centers_)


def subclusters(node: list[Feature]) -> Iterator[Feature]:
    for feature in node:
        yield from subclusters(feature.children) if feature.children else [feature]
