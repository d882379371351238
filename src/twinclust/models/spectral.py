"""The spectral clustering estimator: make a graph of the rows, embed it, and group the embedded rows."""

import warnings
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import kernel_metrics, pairwise_kernels
from sklearn.utils.validation import validate_data

from twinclust.contract import inputs, metrics
from twinclust.models.base import PRECOMPUTED, Estimator, TakesGraph, fitting_rows, running, twin
from twinclust.models.input.densify import densified
from twinclust.models.input.duplicates import fingerprints
from twinclust.models.remembered import Remembered, remember
from twinclust.models.spectral_embedding import ASSIGNMENTS, TOLERANCE, Embedding, symmetric_graph

GRAPHS = ("local_scaling", "nearest_neighbors")
MATRICES = 4  # a dense graph is held as given, without its diagonal, normalised and factorised


class SpectralClustering(TakesGraph, ClusterMixin, Estimator):
    """Clusters of any shape, found by cutting a graph of the rows where its links are weakest.

    Parameters
    ----------
    n_clusters : int
    affinity : str or callable
        The graph. "local_scaling" links each row to its neighbours, with weights that suit the density there;
        "nearest_neighbors" weighs those links alike. "rbf", any other kernel of scikit-learn's, or a function
        of two rows links every pair. With "precomputed", X is the graph, sparse or dense; with
        "precomputed_nearest_neighbors", X holds distances. "auto" is "local_scaling", or "rbf" given `gamma`.
    n_neighbors : int
        How many rows each is linked to, counting itself.
    metric, p, metric_params
        The distance by which neighbours are found: any of docs/metrics.md.
    gamma, degree, coef0, kernel_params
        The kernel's parameters. A `gamma` of None is 1.
    assign_labels : "kmeans", "discretize" or "cluster_qr"
        How to group the embedded rows. The last two use no chance.
    n_components : int or None
        How many eigenvectors k-means sees. None is `n_clusters`.
    eigen_tol : float or "auto"
        The eigensolver's tolerance. "auto" is 1e-6.
    eigen_solver : None, "arpack", "lobpcg" or "amg"
        Only so that scikit-learn's calls work. The method is chosen from the shape of the graph.
    n_init, verbose, random_state, backend, n_jobs
        As for `KMeans`.

    Attributes
    ----------
    labels_ : array of shape (n_samples,)
    affinity_matrix_ : square array or sparse matrix, the graph; for "local_scaling", of the distinct rows
    n_connected_components_ : int, how many pieces of the graph have no link between them
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        affinity: Any = "auto",
        n_neighbors: int = 10,
        metric: Any = "euclidean",
        p: float | None = None,
        metric_params: dict[str, Any] | None = None,
        gamma: float | None = None,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        assign_labels: str = "kmeans",
        n_components: int | None = None,
        eigen_tol: float | str = "auto",
        eigen_solver: str | None = None,
        n_init: int | str = "auto",
        verbose: bool | int = False,
        random_state: Any = None,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.affinity = affinity
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.assign_labels = assign_labels
        self.n_components = n_components
        self.eigen_tol = eigen_tol
        self.eigen_solver = eigen_solver
        self.n_init = n_init
        self.verbose = verbose
        self.random_state = random_state
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of X. `y` is ignored."""
        affinity, known, copy_of = self._affinity(), None, None
        with running(self.backend, self.n_jobs):
            if affinity in GRAPHS:
                known = remember(X, self.metric, self.p, self.metric_params, self)
                if known.is_precomputed and sparse.issparse(X):
                    raise TypeError('the distances are sparse: use affinity="precomputed_nearest_neighbors"')
                dimensions, tol = self._checked_options(len(known))
                if affinity == "local_scaling" and not known.is_precomputed:
                    known.check(self.backend)  # so that an error numbers the rows as the user does
                    known, copy_of = distinct(known)
                graph = self._neighbour_graph(known, affinity)
            else:
                is_graph = affinity in PRECOMPUTED and sparse.issparse(X)
                X = (
                    validate_data(self, X, accept_sparse="csr")
                    if is_graph
                    else fitting_rows(self, densified(X))
                )
                dimensions, tol = self._checked_options(X.shape[0])
                graph = self._other_graph(X, affinity)
            embedding = Embedding(graph, dimensions, tol)
            labels = self._labels(embedding)
            if embedding.n_connected > self.n_clusters and known is not None:
                self._join_nearest(known, labels, embedding.components)
            elif embedding.n_connected > self.n_clusters > 1:
                message = (
                    f"the graph is in {embedding.n_connected} pieces, so all but the largest "
                    f"{self.n_clusters} were put in cluster 0: link more rows, as a lower gamma does"
                )
                warnings.warn(message, UserWarning, stacklevel=2)
        self.affinity_matrix_, self.labels_ = graph, labels if copy_of is None else labels[copy_of]
        self.n_connected_components_ = embedding.n_connected
        return self

    def _labels(self, embedding: Embedding) -> np.ndarray:
        k, rows = self.n_clusters, len(embedding.components)
        if rows < k:
            warnings.warn(
                f"X has only {rows} distinct rows, fewer than n_clusters={k}", ConvergenceWarning, 3
            )
            return np.arange(rows, dtype=np.int32)
        options = {name: getattr(self, name) for name in ("n_init", "verbose", "random_state", "backend")}
        return embedding.labels(k, self.assign_labels, embedding.dimensions, **options)

    def _affinity(self) -> Any:
        if not callable(self.affinity):
            inputs.check_choice("affinity", self.affinity, ("auto", *GRAPHS, *PRECOMPUTED, *kernel_metrics()))
        if self.affinity == "auto":
            return "local_scaling" if self.gamma is None else "rbf"
        return self.affinity

    def _checked_options(self, rows: int) -> tuple[int, float]:
        """How many eigenvectors to find, and to what tolerance."""
        inputs.check_cluster_count(self.n_clusters, rows)
        inputs.check_count("n_neighbors, which counts the row itself,", self.n_neighbors, least=2)
        inputs.check_choice("assign_labels", self.assign_labels, ASSIGNMENTS)
        if self.eigen_solver is not None:
            inputs.check_choice("eigen_solver", self.eigen_solver, ("arpack", "lobpcg", "amg"))
        tol: Any = TOLERANCE if self.eigen_tol == "auto" else self.eigen_tol
        inputs.check_not_negative('eigen_tol, unless "auto",', tol)
        if self.n_components is None or self.assign_labels != "kmeans":
            return self.n_clusters, tol
        inputs.check_count("n_components", self.n_components)
        return self.n_components, tol

    def _neighbour_graph(self, known: Remembered, affinity: str) -> Any:
        others = min(self.n_neighbors, len(known)) - 1
        if not others:
            return sparse.csr_matrix((1, 1))
        if affinity == "nearest_neighbors":
            return unweighted_graph(known.nearest(self.backend, others).indices)
        points = known.points(self.backend)
        return symmetric_graph(*twin(self.backend).neighbour_graph(points, others, known.metric))

    def _other_graph(self, X: Any, affinity: Any) -> Any:
        n, backend = X.shape[0], twin(self.backend)
        if affinity == "precomputed_nearest_neighbors":
            if sparse.issparse(X):
                return unweighted_graph(nearest_stored(X, min(self.n_neighbors, n) - 1))
            return self._neighbour_graph(remember(X, "precomputed"), "nearest_neighbors")
        if not sparse.issparse(X):
            advice = 'use a sparse graph, such as affinity="local_scaling"'
            metrics.check_fits(f"a dense graph of {n:,} rows", MATRICES * n * n, advice=advice)
            backend.prepare(X, name="X")
        return checked_graph(X) if affinity == "precomputed" else self._kernel_matrix(X, affinity)

    def _kernel_matrix(self, X: np.ndarray, kernel: Any) -> np.ndarray:
        gamma = 1.0 if self.gamma is None else self.gamma
        if kernel == "rbf":
            return np.asarray(twin(self.backend).kernel_matrix(X, gamma=gamma))
        named = {} if callable(kernel) else {"gamma": gamma, "degree": self.degree, "coef0": self.coef0}
        parameters = (self.kernel_params or {}) | named
        return checked_graph(pairwise_kernels(X, metric=kernel, filter_params=True, **parameters))

    def _join_nearest(self, known: Remembered, labels: np.ndarray, components: np.ndarray) -> None:
        """The graph cannot place a spare component, so it joins the cluster that has the nearest row."""
        is_spare = components >= self.n_clusters
        placed, spare = np.flatnonzero(~is_spare), np.flatnonzero(is_spare)
        queries = known.rows[np.ix_(spare, placed)] if known.is_precomputed else known.rows[spare]
        found = known.subset(placed).nearest(self.backend, 1, queries)
        order = np.lexsort((np.ravel(found.distances), components[spare]))
        closest = order[np.unique(components[spare][order], return_index=True)[1]]
        joined = labels[placed[np.ravel(found.indices)[closest]]]
        labels[spare] = joined[components[spare] - self.n_clusters]


def distinct(known: Remembered) -> tuple[Remembered, np.ndarray]:
    """The first of each set of copies, and which of those each row is. Copies would crowd out neighbours."""
    if sparse.issparse(known.rows):
        keys = fingerprints(known.rows)
    else:
        rows = np.ascontiguousarray(known.rows + 0.0)  # adding 0 turns −0 into 0
        keys = rows.view(f"V{rows[0].nbytes}").ravel()
    _, firsts, copy_of = np.unique(keys, return_index=True, return_inverse=True)
    return known.subset(np.sort(firsts)), np.argsort(np.argsort(firsts))[copy_of]


def unweighted_graph(neighbours: np.ndarray) -> Any:
    """Links of weight 1 from each row to itself and its neighbours."""
    indices = np.column_stack([np.arange(len(neighbours)), neighbours])
    return symmetric_graph(np.ones(indices.shape), indices)


def check_square(graph: Any) -> None:
    if graph.shape[0] != graph.shape[1]:
        raise ValueError("a precomputed graph must be a square matrix, not {} by {}".format(*graph.shape))


def checked_graph(graph: Any) -> Any:
    """Affinities that differ with the direction of a link are averaged."""
    check_square(graph)
    if not graph.min() >= 0:
        raise ValueError(f"Negative values in data cannot weigh a graph's links, and one is {graph.min():g}")
    graph = graph.astype(float, copy=False)
    return (graph + graph.T) / 2


def nearest_stored(distances: Any, k: int) -> np.ndarray:
    """The k other rows that are nearest to each, among the distances that a sparse matrix stores."""
    check_square(distances)
    pairs = distances.tocoo()
    rows, columns, values = (part[pairs.row != pairs.col] for part in (pairs.row, pairs.col, pairs.data))
    counts = np.bincount(rows, minlength=distances.shape[0])
    if counts.min() < k:
        raise ValueError(f"row {counts.argmin()} has distances to {counts.min()} other rows, and needs {k}")
    return columns[np.lexsort((columns, values, rows))][(counts.cumsum() - counts)[:, None] + np.arange(k)]
