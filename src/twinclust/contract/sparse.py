"""The rules for SciPy's sparse matrices and arrays. The twins read them without importing SciPy."""

from typing import Any

from twinclust.contract import inputs
from twinclust.contract.metrics import METRICS, Metric, check_square

# Those whose sum has a term for each column, and whose transform keeps a zero a zero.
SPARSE_METRICS = tuple(
    name
    for name, metric in METRICS.items()
    if metric.reduction in ("squares", "absolutes") and metric.transform in ("none", "unit")
)
MOST_COLUMNS = 2_000_000_000  # column numbers are int32
MALFORMED = "{} is a malformed sparse matrix: its indices do not fit its shape"


def is_sparse(table: Any) -> bool:
    """Whether this is one of SciPy's sparse tables, or a twin's prepared form of one."""
    return hasattr(table, "toarray")


def as_csr(table: Any, name: str) -> Any:
    """Any format as compressed sparse rows (CSR), with its shape and type checked. It may be no copy."""
    if len(table.shape) != 2:
        raise ValueError(f"{name} must be 2-D, not {len(table.shape)}-D: reshape it")
    if 0 in table.shape:
        inputs.as_rows([], name)
    if table.shape[1] > MOST_COLUMNS:
        raise ValueError(f"{name} has {table.shape[1]:,} columns, and the limit is {MOST_COLUMNS:,}")
    if table.dtype.kind not in "fiub":
        raise ValueError(f"{name} holds values of type {table.dtype}, which are not real numbers")
    return table.tocsr()


def without_duplicates(csr: Any) -> Any:
    """A copy with each row's cells in order. Cells in one place are added together, as SciPy reads them."""
    csr = csr.copy()
    csr.sum_duplicates()
    return csr


def as_cells(csr: Any, row: int, name: str) -> dict[int, float]:
    """A row's checked values by column, given that it has no duplicates."""
    stored = slice(csr.indptr[row], csr.indptr[row + 1])
    cells = sorted(zip(csr.indices[stored].tolist(), csr.data[stored].tolist(), strict=True))
    if cells and not 0 <= cells[0][0] <= cells[-1][0] < csr.shape[1]:
        raise ValueError(MALFORMED.format(name))
    return {column: inputs.as_value(value, name, row, column) for column, value in cells}


def has_sparse_rows(points: Any, metric: Metric, queries: Any = None) -> bool:
    """Whether either table holds sparse rows. If so, the metric must be one that can skip their zeros."""
    if metric.is_precomputed or not (is_sparse(points) or is_sparse(queries)):
        return False
    check_sparse_metric(metric.name)
    return True


def check_sparse_metric(name: str) -> None:
    if name not in SPARSE_METRICS:
        raise ValueError(
            f"metric={name!r} is not supported for sparse rows: "
            f"use one of {', '.join(SPARSE_METRICS)}, or call .toarray() on them"
        )


def is_graph(points: Any, metric: Metric, queries: Any = None) -> bool:
    """Whether these are sparse precomputed distances, where a pair that is not stored is out of reach."""
    return metric.is_precomputed and is_sparse(points if queries is None else queries)


def as_graph(points: Any, queries: Any) -> Any:
    """A sorted CSR copy of the distances. A stored 0 stays, for it says that two rows coincide."""
    graph = without_duplicates(as_csr(points if queries is None else queries, "the graph"))
    if graph.nnz and not 0 <= graph.indices.min() <= graph.indices.max() < graph.shape[1]:
        raise ValueError(MALFORMED.format("the graph"))
    if queries is None:
        check_square(*graph.shape)
    return graph
