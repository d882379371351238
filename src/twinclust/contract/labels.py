"""The rules for cluster numbers given to a twin, and the messages of the scores."""

from numbers import Integral
from typing import Any

from twinclust.contract import inputs

NOISE = -1
WHOLE = (int, Integral)  # `int` first, because asking about `Integral` is slow


def as_labels(labels: Any, rows: int) -> list[int]:
    """Return a cluster number for each of so many rows. NOISE means no cluster."""
    values = inputs.as_list(labels, "labels")
    if len(values) != rows:
        raise ValueError(f"there are {len(values)} labels for {rows} rows")
    for row, label in enumerate(values):
        if not isinstance(label, WHOLE) or not NOISE <= int(label) < rows:
            rule = f"it must be a whole number from {NOISE} to {rows - 1}"
            raise ValueError(f"the label of row {row} is {label!r:.40}: {rule}")
    return [int(label) for label in values]


def check_comparable(clusters: int) -> None:
    if clusters < 2:
        raise ValueError(f"a silhouette needs at least 2 clusters, noise aside, and there are {clusters}")


def check_scorable(clusters: int, rows: int) -> None:
    """For the scores that compare the scatter within clusters with that between them."""
    if not 2 <= clusters < rows:
        rule = "the score needs at least 2 clusters, noise aside, and more rows than clusters"
        raise ValueError(f"{rule}: there are {clusters} for {rows} rows")


def out_of_reach(i: int, j: int) -> ValueError:
    return ValueError(
        f"rows {i} and {j} are infinitely far apart, as rows are that have no column in common, "
        "so they have no silhouette: drop one, or fill its missing values"
    )
