"""The spectral clustering estimator: make a graph of the rows, embed it, and group the embedded rows."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClusterMixin
from sklearn.metrics.pairwise import kernel_metrics, pairwise_kernels
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from twinclust.contract import inputs, metrics
from twinclust.models.base import Estimator, as_rng, fitting_rows, running, twin
from twinclust.models.input.densify import densified
from twinclust.models.spectral_embedding import ASSIGNMENTS, TOLERANCE, Embedding, symmetric_graph

GRAPHS = ("local_scaling", "nearest_neighbors")
GIVEN = ("precomputed", "precomputed_nearest_neighbors")
MATRICES = 4  # a dense graph is held as given, without its diagonal, normalised and factorised


class SpectralClustering(ClusterMixin, Estimator):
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
    metric : str
        The distance by which neighbours are found.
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
    affinity_matrix_ : array or sparse matrix of shape (n_samples, n_samples), the graph
    n_connected_components_ : int, how many pieces of the graph have no link between them
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        affinity: Any = "auto",
        n_neighbors: int = 10,
        metric: str = "euclidean",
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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.affinity in GIVEN or self.metric == "precomputed"
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of X. `y` is ignored."""
        affinity, k = self._affinity(), self.n_clusters
        if affinity in GIVEN and sparse.issparse(X):
            X = validate_data(self, X, accept_sparse="csr")
        else:
            X = fitting_rows(self, densified(X))
        dimensions, tol = self._checked_options(X.shape[0])
        options = {name: getattr(self, name) for name in ("n_init", "verbose", "backend", "n_jobs")}
        options["random_state"] = as_rng(self.random_state)
        with running(self.backend, self.n_jobs):
            graph = self._graph(X, affinity)
            embedding = Embedding(graph, dimensions, tol)
            labels = embedding.labels(k, self.assign_labels, dimensions, **options)
            if embedding.n_connected > k and affinity not in GIVEN:
                self._join_nearest(X, labels, embedding.components)
        self.affinity_matrix_, self.labels_ = graph, labels
        self.n_connected_components_ = embedding.n_connected
        return self

    def _affinity(self) -> Any:
        if not callable(self.affinity):
            inputs.check_choice("affinity", self.affinity, ("auto", *GRAPHS, *GIVEN, *kernel_metrics()))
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

    def _graph(self, X: Any, affinity: Any) -> Any:
        n, backend = X.shape[0], twin(self.backend)
        others = min(self.n_neighbors, max(n, 2)) - 1
        if affinity == "local_scaling":
            return symmetric_graph(*backend.neighbour_graph(X, others, self.metric))
        if affinity in ("nearest_neighbors", "precomputed_nearest_neighbors"):
            metric = "precomputed" if affinity in GIVEN else self.metric
            if sparse.issparse(X):
                indices = nearest_stored(X, others)
            else:
                indices = backend.nearest_neighbors(X, others, metric=metric).indices
            return symmetric_graph(np.ones((n, others + 1)), np.column_stack([np.arange(n), indices]))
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

    def _join_nearest(self, X: np.ndarray, labels: np.ndarray, components: np.ndarray) -> None:
        """The graph cannot place a spare component, so it joins the cluster that has the nearest row."""
        is_spare = components >= self.n_clusters
        placed, spare = np.flatnonzero(~is_spare), np.flatnonzero(is_spare)
        queries = X[np.ix_(spare, placed)] if self.metric == "precomputed" else X[spare]
        found = twin(self.backend).nearest_neighbors(X[placed], 1, queries, self.metric)
        order = np.lexsort((np.ravel(found.distances), components[spare]))
        closest = order[np.unique(components[spare][order], return_index=True)[1]]
        joined = labels[placed[np.ravel(found.indices)[closest]]]
        labels[spare] = joined[components[spare] - self.n_clusters]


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
