"""What the neighbour search and DBSCAN return, and the rules that they add."""

from typing import Any, NamedTuple

from twinclust.contract import inputs
from twinclust.contract.metrics import check_fits
from twinclust.contract.results import compared_by_value

NOISE = -1

# Every whole number up to here is a float, so a total weight can be compared with it exactly.
MOST_MIN_SAMPLES = 10**15
# Cluster numbers are int32.
LARGEST_LABEL = 2**31 - 1
# A distance and a row number. For so few, asking the system for its memory would cost more than the search.
BYTES_PER_NEIGHBOUR, SURELY_FITS = 16, 2**20


@compared_by_value
class Neighbours(NamedTuple):
    """For each query, the distances to its neighbours and their row numbers, nearest first."""

    distances: Any
    indices: Any


@compared_by_value
class RadiusGraph(NamedTuple):
    """Compressed sparse rows: query i's neighbours are indices[starts[i]:starts[i + 1]], in rising order."""

    distances: Any
    indices: Any
    starts: Any


@compared_by_value
class DenseClusters(NamedTuple):
    """Each row's cluster, or −1 for noise, and whether it is a core row."""

    labels: Any
    is_core: Any


def check_neighbour_count(k: Any, rows: int, leaves_itself_out: bool) -> None:
    inputs.check_count("the number of neighbours", k)
    if k > rows - leaves_itself_out:
        reason = ", since a row is not its own neighbour" if leaves_itself_out else ""
        raise ValueError(f"n_samples={rows} is too few rows for {k} neighbours{reason}")


def check_neighbours_fit(queries: int, neighbours: int) -> None:
    if neighbours > SURELY_FITS:
        what = f"{neighbours:,} neighbours of {queries:,} rows"
        check_fits(what, neighbours, BYTES_PER_NEIGHBOUR, "ask for fewer at a time")


def as_eps(eps: Any, name: str = "eps") -> float:
    inputs.check_not_negative(name, None if isinstance(eps, bool) else eps)
    return float(eps)


def as_min_samples(min_samples: Any) -> int:
    inputs.check_count("min_samples", min_samples)
    if min_samples > MOST_MIN_SAMPLES:
        raise ValueError(f"min_samples must be at most {MOST_MIN_SAMPLES:g}: rescale the weights")
    return int(min_samples)


def as_core_labels(labels: Any, count: int) -> list[int]:
    """Return the cluster number of each of `count` core rows."""
    values = inputs.as_list(labels, "labels")
    if len(values) != count:
        raise ValueError(f"there are {len(values)} labels for {count} core rows")
    for row, label in enumerate(values):
        inputs.check_count(f"the label of core row {row}", label, least=0)
        if label > LARGEST_LABEL:
            raise ValueError(f"the label of core row {row} is {label}, and the limit is {LARGEST_LABEL}")
    return [int(label) for label in values]
