"""BIRCH (Zhang, Ramakrishnan and Livny 1996): sum the rows up, in one pass, as a tree of small clusters.

A feature is the paper's clustering feature, a summary of some rows, and not a column. It keeps a mean and a
scatter, not sums of squares, which lose their digits far from the origin.
"""

from functools import reduce
from itertools import combinations
from typing import Any

from twinclust.contract.birch import Feature, check_birch
from twinclust.reference.distance import prepare, squared_distance
from twinclust.reference.kmeans import nearest

Node = list[Feature]


def birch(points: Any, threshold: float = 0.5, branching_factor: int = 50, tree: Any = None) -> Node:
    """Insert each point in a new tree, or in a copy of an earlier one, and return the root node.

    >>> [feature[:3] for feature in birch([[0], [1], [9]], threshold=1)]
    [(2, [0.5], 0.5), (1, [9.0], 0.0)]
    """
    points = prepare(points)
    check_birch(threshold, branching_factor, tree, len(points[0]))
    root = tree or []
    for point in points:
        root = insert(root, Feature(1, point, 0.0, []), float(threshold), branching_factor)
        if len(root) > branching_factor:
            root = split(root)
    return root


def insert(node: Node, new: Feature, threshold: float, branching_factor: int) -> Node:
    """Go down by the nearest means. Join the subcluster there if it stays within the threshold."""
    if not node:
        return [new]
    i = nearest(new.mean, [feature.mean for feature in node])
    closest, joined = node[i], merge(node[i], new)
    if closest.children:
        children = insert(closest.children, new, threshold, branching_factor)
        features = (
            split(children) if len(children) > branching_factor else [joined._replace(children=children)]
        )
        return node[:i] + features + node[i + 1 :]
    if joined.scatter / joined.size <= threshold * threshold:
        return [*node[:i], joined, *node[i + 1 :]]
    return [*node, new]


def merge(a: Feature, b: Feature) -> Feature:
    """The feature of two sets of rows together."""
    size = a.size + b.size
    mean = [x + (y - x) * (b.size / size) for x, y in zip(a.mean, b.mean, strict=True)]
    between = squared_distance(a.mean, b.mean) * (a.size * (b.size / size))
    return Feature(size, mean, a.scatter + b.scatter + between, [])


def split(node: Node) -> Node:
    """Divide a full node between its two farthest features, and return a parent for each half."""
    a, b = max(combinations(node, 2), key=lambda pair: squared_distance(pair[0].mean, pair[1].mean))
    halves: list[Node] = [[], []]
    for feature in node:
        to_a, to_b = squared_distance(feature.mean, a.mean), squared_distance(feature.mean, b.mean)
        halves[0 if feature is a or to_a < to_b else 1].append(feature)
    return [reduce(merge, half)._replace(children=half) for half in halves]
