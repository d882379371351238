"""From a graph to clusters: embed its rows by eigenvectors once, then read off the labels for any k."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components

from twinclust.contract import inputs
from twinclust.models.eigenvectors import leading_eigenvectors
from twinclust.models.kmeans import KMeans

ASSIGNMENTS = ("kmeans", "discretize", "cluster_qr")
TOLERANCE = 1e-6
FAINT = 1e-6  # of the largest degree. Dividing by the root of less would magnify the eigensolver's error
MOST_ROTATIONS = 100


def symmetric_graph(weights: Any, indices: Any) -> Any:
    """A sparse matrix from each row's links, such as `neighbour_graph` gives: (W + Wᵀ) / 2."""
    n, links = np.shape(indices)
    starts = np.arange(0, n * links + 1, links)
    graph = sparse.csr_matrix((np.ravel(weights) / 2, np.ravel(indices), starts), (n, n)).sorted_indices()
    return graph + graph.T


class Embedding:
    """A graph's rows, placed by the first `dimensions` eigenvectors of its normalised Laplacian.

    `graph` is symmetric and not negative, sparse or dense. Its diagonal is ignored.
    `components` numbers each row's connected component, from the largest down.
    """

    def __init__(self, graph: Any, dimensions: int, tol: float = TOLERANCE) -> None:
        self.graph, self.dimensions, self.tol = without_loops(graph), dimensions, tol
        self.components = components_by_size(self.graph)
        self.n_connected = int(self.components.max()) + 1

    @cached_property
    def spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        """The Laplacian's least eigenvalues, rising, and the coordinates: a column for each."""
        found = sorted(self._eigenpairs(), key=lambda each: each[0])[: self.dimensions]
        coordinates = np.zeros((len(self.components), len(found)))
        for column, (_, rows, vector) in enumerate(found):
            coordinates[rows, column] = vector
        return np.array([value for value, _, _ in found]), coordinates / np.abs(coordinates).max()

    def _eigenpairs(self) -> Iterator[tuple[float, np.ndarray, np.ndarray]]:
        """Each component has an eigenvalue of 0. Eigensolvers miss repeats, so take one at a time."""
        for component in range(min(self.n_connected, self.dimensions)):
            rows = np.flatnonzero(self.components == component)
            graph = self.graph if self.n_connected == 1 else self.graph[rows][:, rows]
            count = min(self.dimensions - self.n_connected + 1, len(rows))
            yield 0.0, rows, np.full(len(rows), (graph.sum() or 1) ** -0.5)
            if count > 1:
                values, vectors = laplacian_eigenmap(graph, count, self.tol)
                yield from ((value, rows, vector) for value, vector in zip(values, vectors.T, strict=True))

    def labels(
        self, k: int, assign: str = "kmeans", dimensions: int | None = None, **options: Any
    ) -> np.ndarray:
        """k clusters, from the first k coordinates unless told how many. `options` go to `KMeans`.

        With k components or more, the k largest are the clusters, and the others join the first.
        """
        inputs.check_choice("assign_labels", assign, ASSIGNMENTS)
        if self.n_connected >= k:
            return np.where(self.components < k, self.components, 0).astype(np.int32)
        coordinates = self.spectrum[1][:, : dimensions or k]
        if assign == "kmeans":
            return KMeans(k, **options).fit(coordinates).labels_
        labels = pivoted_qr(coordinates)
        return (discretise(coordinates, labels) if assign == "discretize" else labels).astype(np.int32)


def without_loops(graph: Any) -> Any:
    """A copy with no diagonal, and with 1 as its largest weight."""
    if sparse.issparse(graph):
        graph = sparse.csr_matrix(graph - sparse.diags(graph.diagonal(), dtype=float), dtype=float)
        graph.data /= graph.max() or 1
        graph.eliminate_zeros()
        return graph
    graph = np.array(graph, float, order="C")
    np.fill_diagonal(graph, 0)
    graph /= graph.max() or 1
    return graph


def components_by_size(graph: Any) -> np.ndarray:
    if not sparse.issparse(graph) and graph[0, 1:].all():
        return np.zeros(len(graph), int)
    labels = connected_components(sparse.csr_matrix(graph), connection="strong")[1]
    _, first_rows, sizes = np.unique(labels, return_index=True, return_counts=True)
    return np.argsort(np.lexsort((first_rows, -sizes)))[labels]


def laplacian_eigenmap(graph: Any, count: int, tol: float) -> tuple[np.ndarray, np.ndarray]:
    """Of the first `count` solutions of (D − W)·f = λ·D·f on a connected graph, all but the constant one."""
    degrees = np.ravel(graph.sum(axis=1))
    roots = np.sqrt(degrees)
    if sparse.issparse(graph):
        normalised = graph.copy()
        normalised.data /= np.repeat(roots, np.diff(graph.indptr)) * roots[graph.indices]
    else:
        normalised = graph / roots
        normalised /= roots[:, None]
    values, vectors = leading_eigenvectors(normalised, count, tol)
    # Where several values are all but 1, the solver returns any mixture of their vectors. So the constant
    # solution is not dropped by its place: the vectors are turned until it is the first.
    rotation = linalg.qr((vectors.T @ roots)[:, None])[0]
    coordinates = vectors @ rotation[:, 1:] / roots[:, None]
    faint = np.flatnonzero(degrees < FAINT * degrees.max())
    coordinates[faint] = graph[faint] @ coordinates / degrees[faint, None]  # the mean of their neighbours
    return np.maximum(1 - values[1:], 0), coordinates


def pivoted_qr(coordinates: np.ndarray) -> np.ndarray:
    """Damle, Minden and Ying (2019): pick k rows at near right angles, and turn them onto the axes."""
    pivots = linalg.qr(coordinates.T, mode="r", pivoting=True)[1][: coordinates.shape[1]]
    return np.abs(coordinates @ linalg.polar(coordinates[pivots].T)[0]).argmax(axis=1)


def discretise(coordinates: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Yu and Shi (2003): turn the rows towards their clusters' axes, give each its nearest axis, repeat."""
    directions = coordinates / np.linalg.norm(coordinates, axis=0)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    axes = np.eye(directions.shape[1])
    for _ in range(MOST_ROTATIONS):
        rotation = linalg.polar(directions.T @ axes[labels])[0]
        previous, labels = labels, (directions @ rotation).argmax(axis=1)
        if (labels == previous).all():
            break
    return labels
