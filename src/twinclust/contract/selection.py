"""The input rules of the loops that choosing k adds."""

from typing import Any

from twinclust.contract import inputs

MOST_BINS = 1_000_000


def as_line(origin: Any, direction: Any, bins: Any, columns: int) -> inputs.Rows:
    """Check a line and its number of bins, and return its origin and direction."""
    inputs.check_count("bins", bins)
    if bins > MOST_BINS:
        raise ValueError(f"bins must be at most {MOST_BINS:,}")
    line = inputs.as_rows([origin, direction], "the line")
    inputs.check_columns("origin and direction", len(line[0]), columns)
    return line


def check_draws(draws: int, columns: int, rows: int) -> None:
    if (draws, columns) != (rows, 1):
        raise ValueError(f"draws must be a column with one number for each of {rows} rows")
