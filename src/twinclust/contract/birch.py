"""BIRCH's tree, and its rules."""

from typing import Any, NamedTuple

from twinclust.contract import inputs
from twinclust.contract.results import compared_by_value


@compared_by_value
class Feature(NamedTuple):
    """A clustering feature: some rows' count, mean and Σ |x − mean|², and the features that it sums up.

    A node of the tree is a list of features. One with no children is a subcluster.
    """

    size: int
    mean: Any
    scatter: float
    children: list[Any]


def check_birch(threshold: Any, branching_factor: Any, tree: Any, columns: int) -> None:
    inputs.check_not_negative("threshold", threshold)
    inputs.check_count("branching_factor", branching_factor, least=2)
    if tree is not None:
        if not (isinstance(tree, list) and tree and all(isinstance(feature, Feature) for feature in tree)):
            raise TypeError(f"tree must be the result of an earlier call of birch, not {tree!r:.40}")
        inputs.check_columns("tree's means", len(tree[0].mean), columns)
