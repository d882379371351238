"""The rules for SciPy's sparse matrices and arrays. The twins read them without importing SciPy."""

from typing import Any

from twinclust.contract import inputs

MOST_COLUMNS = 2_000_000_000  # column numbers are int32
MALFORMED = "{} is a malformed sparse matrix: its indices do not fit its shape"


def is_sparse(table: Any) -> bool:
    """Whether this is one of SciPy's sparse tables, or a twin's prepared form of one."""
    return hasattr(table, "toarray")


def as_csr(table: Any, name: str) -> Any:
    """Any sparse format as compressed sparse rows (CSR), with its shape and type checked. It may be shared."""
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
