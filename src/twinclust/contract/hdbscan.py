"""What HDBSCAN's steps return, and the rules for their parameters."""

from math import inf
from numbers import Real
from typing import Any, NamedTuple

from twinclust.contract import inputs
from twinclust.contract.results import compared_by_value

METHODS = ("eom", "leaf")
ROOT, NO_CLUSTER = 0, -1
# λ = 1 / height is infinite for copies. Heights count as at least this, so that stabilities can be added.
LEAST_HEIGHT = 1e-280


@compared_by_value
class Hierarchy(NamedTuple):
    """n − 1 merges, sorted. A component goes by its lowest row, so a merge can join any number at once."""

    heights: Any  # at this mutual reachability distance,
    components: Any  # this component
    parts: Any  # takes in this one


@compared_by_value
class CondensedTree(NamedTuple):
    """Clusters that are large enough, each after its parent."""

    parents: Any  # of each cluster; −1 for the root
    sizes: Any  # of each cluster, at its birth
    births: Any  # the height at which it parts from its siblings
    deaths: Any  # the height at which it splits or vanishes; if that is 0, half the height before
    stabilities: Any  # the sum, over its rows, of the range of λ for which they belong to it
    last_clusters: Any  # for each row, the cluster that it falls out of,
    heights: Any  # and the height at which it does


@compared_by_value
class StableClusters(NamedTuple):
    """Each row's cluster (−1 for noise), strength and GLOSH score; and each label's cluster in the tree."""

    labels: Any
    probabilities: Any
    outlier_scores: Any
    selected: Any


def check_kind(value: Any, kind: type, maker: str) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"expected the {kind.__name__} that `{maker}` returns, not {type(value).__name__}")


def check_smoothing(min_samples: Any, alpha: Any, rows: int) -> None:
    inputs.check_count("min_samples", min_samples)
    if min_samples > rows:
        rule = "which is min_cluster_size unless it is given"
        raise ValueError(f"n_samples={rows} is too few rows for min_samples={min_samples}, {rule}")
    if isinstance(alpha, bool) or not isinstance(alpha, Real) or not 0 < float(alpha) < inf:
        raise ValueError(f"alpha must be a finite number above 0, not {alpha!r}")


def check_min_cluster_size(min_cluster_size: Any) -> None:
    inputs.check_count("min_cluster_size", min_cluster_size, least=2)


def check_selection(method: Any, epsilon: Any, max_cluster_size: Any, allow_single_cluster: Any) -> None:
    inputs.check_choice("cluster_selection_method", method, METHODS)
    inputs.check_not_negative("cluster_selection_epsilon", epsilon)
    if max_cluster_size is not None:
        inputs.check_count("max_cluster_size", max_cluster_size)
    if allow_single_cluster not in (True, False):
        raise ValueError(f"allow_single_cluster must be True or False, not {allow_single_cluster!r}")
