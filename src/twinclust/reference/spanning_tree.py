"""The minimum spanning tree: the lightest set of edges that joins all the rows."""

from collections.abc import Sequence

from twinclust.contract.linkage import Edge
from twinclust.reference.metrics import Space


def spanning_tree(space: Space, core_distances: Sequence[float] | None = None) -> list[Edge]:
    """Prim's algorithm. The edges are (weight, lower row, higher row), sorted, and ties go by that order.

    With `core_distances`, an edge weighs the *mutual reachability* of its rows. Many trees then tie, and the
    twins may pick different ones: all have the same weights, and join the same rows up to any weight.

    >>> spanning_tree(Space([[0], [1], [5]])), spanning_tree(Space([[0], [1], [5]]), [2.0, 1.0, 4.0])
    ([(1.0, 0, 1), (4.0, 1, 2)], [(2.0, 0, 1), (4.0, 1, 2)])
    """
    cores = [0.0] * space.n if core_distances is None else core_distances

    def edge(a: int, b: int) -> Edge:
        return max(space.distance(a, b), cores[a], cores[b]), min(a, b), max(a, b)

    tree = []
    lightest = {row: edge(row, 0) for row in range(1, space.n)}  # from each row outside the tree, to the tree
    while lightest:
        newest = min(lightest, key=lightest.__getitem__)
        tree.append(lightest.pop(newest))
        for row in lightest:
            lightest[row] = min(lightest[row], edge(row, newest))
    return sorted(tree)
