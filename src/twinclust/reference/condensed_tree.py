"""HDBSCAN's second half: from a hierarchy to its condensed tree, and from that to flat clusters."""

from itertools import groupby
from math import fsum, inf

from twinclust.contract import hdbscan as rules
from twinclust.contract import inputs
from twinclust.contract.hdbscan import (
    LEAST_HEIGHT,
    NO_CLUSTER,
    ROOT,
    CondensedTree,
    Hierarchy,
    StableClusters,
)
from twinclust.contract.labels import NOISE


def condense(hierarchy: Hierarchy, min_cluster_size: int = 5) -> CondensedTree:
    """Undo the merges. Small parts fall out of their cluster, and it splits if two or more are large."""
    rules.check_kind(hierarchy, Hierarchy, "density_hierarchy")
    rules.check_min_cluster_size(min_cluster_size)
    merges = list(zip(*(inputs.as_list(field, "the hierarchy") for field in hierarchy), strict=True))
    n = len(merges) + 1
    size = [1] * n
    for _, a, b in merges:
        size[a] += size[b]
    tree = CondensedTree([NO_CLUSTER], [n], [inf], [inf], [0.0], [ROOT] * n, [inf] * n)
    for (height, a), tied in groupby(reversed(merges), key=lambda merge: merge[:2]):
        cluster, parts = tree.last_clusters[a], [b for _, _, b in tied]
        has_fallen_out = size[a] < min(min_cluster_size, n)
        size[a] -= sum(size[b] for b in parts)
        parts.append(a)
        for part in parts:
            tree.last_clusters[part] = cluster
            tree.heights[part] = tree.heights[a] if has_fallen_out else height
        if has_fallen_out:
            continue
        large = [part for part in parts if size[part] >= min_cluster_size]
        leaving = sum(size[part] for part in parts if [part] != large)
        tree.stabilities[cluster] += leaving * (density(height) - density(tree.births[cluster]))
        tree.deaths[cluster] = height or tree.deaths[cluster] / 2
        for part in large if len(large) > 1 else []:
            tree.last_clusters[part] = add_cluster(tree, cluster, size[part], height)
    return tree


def density(height: float) -> float:
    """The paper's λ."""
    return 1 / max(height, LEAST_HEIGHT)


def add_cluster(tree: CondensedTree, parent: int, size: int, height: float) -> int:
    tree.parents.append(parent)
    tree.sizes.append(size)
    tree.births.append(height)
    tree.deaths.append(height)
    tree.stabilities.append(0.0)
    return len(tree.parents) - 1


def stable_clusters(
    tree: CondensedTree,
    method: str = "eom",
    epsilon: float = 0.0,
    max_cluster_size: int | None = None,
    allow_single_cluster: bool = False,
) -> StableClusters:
    """Select clusters by excess of mass ("eom") or as leaves, and number them by their lowest rows."""
    rules.check_kind(tree, CondensedTree, "condense")
    rules.check_selection(method, epsilon, max_cluster_size, allow_single_cluster)
    tree, epsilon = CondensedTree(*(inputs.as_list(field, "the tree") for field in tree)), float(epsilon)
    is_chosen = excess_of_mass(tree, max_cluster_size or inf) if method == "eom" else leaves(tree)
    is_chosen[ROOT] &= bool(allow_single_cluster)
    # Malzer and Baum (2020): a cluster that is born below epsilon gives way to its parent.
    for cluster, parent in reversed(list(enumerate(tree.parents))):
        if is_chosen[cluster] and tree.births[cluster] < epsilon and (parent != ROOT or allow_single_cluster):
            is_chosen[parent] = True
    owners = highest_chosen(tree, is_chosen)
    numbers: dict[int, int] = {}
    labels, probabilities = [], []
    for cluster, height in zip(tree.last_clusters, tree.heights, strict=True):
        owner = owners[cluster]
        # Every row is in the root at first, so it keeps only those that stay to the end, or to epsilon.
        is_noise = owner == NO_CLUSTER or (owner == ROOT and height > (epsilon or tree.deaths[ROOT]))
        labels.append(NOISE if is_noise else numbers.setdefault(owner, len(numbers)))
        probabilities.append(0.0 if is_noise else strength(height, tree.deaths[owner]))
    return StableClusters(labels, probabilities, glosh(tree), list(numbers))


def excess_of_mass(tree: CondensedTree, max_cluster_size: float) -> list[bool]:
    """Whether each cluster is as stable as the best choice among its descendants."""
    is_chosen = [False] * len(tree.parents)
    below: list[list[float]] = [[] for _ in tree.parents]
    for cluster in reversed(range(len(tree.parents))):
        own, descendants = tree.stabilities[cluster], fsum(below[cluster])
        is_chosen[cluster] = own >= descendants and tree.sizes[cluster] <= max_cluster_size
        if cluster != ROOT:
            below[tree.parents[cluster]].append(own if is_chosen[cluster] else descendants)
    return is_chosen


def leaves(tree: CondensedTree) -> list[bool]:
    parents = set(tree.parents)
    return [cluster not in parents for cluster in range(len(tree.parents))]


def highest_chosen(tree: CondensedTree, is_chosen: list[bool]) -> list[int]:
    """For each cluster, the first that is chosen on the way down to it from the root, or −1."""
    owners: list[int] = []
    for cluster, parent in enumerate(tree.parents):
        above = NO_CLUSTER if cluster == ROOT else owners[parent]
        owners.append(cluster if above == NO_CLUSTER and is_chosen[cluster] else above)
    return owners


def strength(height: float, death: float) -> float:
    """A row's λ over the greatest in its cluster."""
    return death / height if height > death else 1.0


def glosh(tree: CondensedTree) -> list[float]:
    """How much less dense each row is than the densest part of the cluster that it falls out of."""
    densest = list(tree.deaths)
    for cluster in reversed(range(1, len(densest))):
        parent = tree.parents[cluster]
        densest[parent] = min(densest[parent], densest[cluster])
    rows = zip(tree.last_clusters, tree.heights, strict=True)
    return [1 - strength(height, densest[cluster]) for cluster, height in rows]
