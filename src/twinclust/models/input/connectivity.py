"""From scikit-learn's `connectivity` to the edges that the twins take."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def as_graph(connectivity: Any, X: Any, n: int) -> Any:
    """A matrix, dense or sparse, or a function that makes one from X, as a sparse array of its edges.

    A sparse matrix's stored zeros are edges: a graph of distances holds one between equal rows.
    """
    matrix = connectivity(X) if callable(connectivity) else connectivity
    if np.shape(matrix) != (n, n):
        raise ValueError(
            f"connectivity must have a row and a column for each of {n} rows, not shape {np.shape(matrix)}"
        )
    # The block and diagonal formats store zeros as padding.
    graph = sparse.coo_array(matrix if sparse.issparse(matrix) else np.asarray(matrix, float))
    if getattr(matrix, "format", None) in ("bsr", "dia"):
        graph.eliminate_zeros()
    if np.isnan(graph.data).any():
        raise ValueError("connectivity has missing values: use 0 where two rows are not neighbours")
    return graph


def connected_edges(graph: Any, known: Any, backend: str) -> tuple[np.ndarray, int]:
    """The graph's edges, and its number of components. Each two of those gain an edge at their closest."""
    count, components = connected_components(graph, directed=False)
    edges = [np.column_stack([graph.row, graph.col])]
    if count > 1:
        warnings.warn(
            f"connectivity has {count} separate components: each two are joined at their closest rows, "
            "so a cluster may not be contiguous",
            stacklevel=4,
        )
    for component in range(count - 1):
        own, later = np.flatnonzero(components == component), np.flatnonzero(components > component)
        queries = known.rows[np.ix_(later, own)] if known.is_precomputed else known.rows[later]
        distances, nearest = map(np.ravel, known.subset(own).nearest(backend, 1, queries))
        order = np.argsort(distances, kind="stable")
        closest = order[np.unique(components[later[order]], return_index=True)[1]]
        edges.append(np.column_stack([own[nearest[closest]], later[closest]]))
    return np.concatenate(edges), count
