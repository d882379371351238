"""The leading eigenvectors of a connected graph's normalised affinities, D^−½ W D^−½, found by SciPy.

The eigenvalues lie from −1 to 1. One minus each is an eigenvalue of the normalised Laplacian.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import dijkstra, reverse_cuthill_mckee
from scipy.sparse.linalg import LinearOperator, eigsh, splu
from threadpoolctl import ThreadpoolController

Operator = Callable[[np.ndarray], np.ndarray]

SMALL = 200  # up to so many rows, LAPACK's direct method is the quickest
MEDIUM = 4_000  # up to so many, Lanczos' own vectors stay in the cache, and a polynomial saves nothing
SHIFT = 1e-7  # keeps the Laplacian, whose least eigenvalue is 0, invertible
DEGREE = 5  # of the Chebyshev polynomial, and odd: more means fewer Lanczos steps, but more products in all
ROUGH = 0.1  # the tolerance of a first run, which only finds where the wanted eigenvalues begin
THIN = 40  # how much a step of factorising costs less than a step of multiplying

thread_pools = cache(ThreadpoolController)


def leading_eigenvectors(matrix: Any, count: int, tol: float) -> tuple[np.ndarray, np.ndarray]:
    """The `count` largest eigenvalues, in falling order, and a column for each one's vector."""
    n = matrix.shape[0]
    if n <= max(SMALL, 4 * count):
        dense = matrix.toarray() if sparse.issparse(matrix) else matrix
        with thread_pools().limit(limits=1, user_api="blas"):
            vectors = linalg.eigh(dense, subset_by_index=(n - count, n - 1), check_finite=False)[1]
    elif sparse.issparse(matrix):
        with thread_pools().limit(limits=1, user_api="blas"):  # on single vectors, threads only wait
            vectors = sparse_eigenvectors(matrix, count, tol)
    else:
        vectors = lanczos(dense_inverse(matrix), n, count, tol)[1]
    values = np.einsum("ij,ij->j", vectors, matrix @ vectors)
    order = np.argsort(-values, kind="stable")
    return values[order], vectors[:, order]


def sparse_eigenvectors(matrix: Any, count: int, tol: float) -> np.ndarray:
    n, order = matrix.shape[0], reverse_cuthill_mckee(matrix, symmetric_mode=True)
    matrix = matrix[order][:, order]  # linked rows now lie close together in memory
    if is_thin(matrix):
        vectors = lanczos(sparse_inverse(matrix), n, count, tol)[1]
    elif n <= MEDIUM:
        vectors = lanczos(matrix.dot, n, count, tol)[1]
    else:
        values, vectors = lanczos(matrix.dot, n, count, ROUGH)  # these values are never too high
        vectors = lanczos(chebyshev(matrix, values.min() - 0.01), n, count, tol, vectors.sum(axis=1))[1]
    return vectors[np.argsort(order)]


def lanczos(operator: Operator, n: int, count: int, tol: float, start: Any = None) -> tuple[Any, Any]:
    """ARPACK, from a start that is always the same, so that the answer is too."""
    start = np.random.RandomState(0).uniform(-1, 1, n) if start is None else start
    return eigsh(LinearOperator((n, n), operator, dtype=float), count, which="LA", v0=start, tol=tol)


def is_thin(matrix: Any) -> bool:
    """Whether the graph is long and narrow, like that of rows in a plane, and so is best factorised.

    Factorising costs about the cube of its width. Multiplying costs a product for each link of its length.
    """
    n = matrix.shape[0]
    steps = dijkstra(matrix, indices=n - 1, unweighted=True).astype(int)
    width, length = float(np.bincount(steps).max()), float(steps.max())
    return width**3 < THIN * length * matrix.nnz


def sparse_inverse(matrix: Any) -> Operator:
    """Inverting the Laplacian spreads its least eigenvalues far apart. It needs no pivoting."""
    laplacian = sparse.csc_matrix((1 + SHIFT) * sparse.identity(matrix.shape[0]) - matrix)
    return splu(laplacian, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}).solve


def dense_inverse(matrix: np.ndarray) -> Operator:
    laplacian = -matrix
    np.fill_diagonal(laplacian, 1 + SHIFT)
    factor, _ = linalg.cho_factor(laplacian.T, lower=True, overwrite_a=True, check_finite=False)
    solve = partial(linalg.blas.dtrsv, factor, lower=True)
    return lambda vector: solve(solve(vector), trans=1)


def chebyshev(matrix: Any, bound: float) -> Operator:
    """A polynomial of the matrix has its eigenvectors. This one spreads out the values above `bound`."""
    identity = sparse.identity(matrix.shape[0], format="csr")
    doubled = (4 * matrix + 2 * (1 - bound) * identity) / (1 + bound)  # maps −1..bound to −2..2

    def apply(vector: np.ndarray) -> np.ndarray:
        previous, current = vector, doubled @ vector / 2
        for _ in range(DEGREE - 1):
            previous, current = current, doubled @ current - previous
        return current

    return apply
