"""Affinity propagation (Frey and Dueck 2007): rows pass messages until they agree on some as exemplars."""

from itertools import pairwise
from math import fsum, inf
from typing import Any

from twinclust.contract.affinity_propagation import SIMILARITIES, TIED, Exemplars, check_matrix, check_options
from twinclust.contract.inputs import Row, Rows
from twinclust.contract.metrics import BYTES_IN_LIST
from twinclust.reference.distance import prepare


def affinity_propagation(
    similarities: Any, damping: float = 0.5, max_iter: int = 200, convergence_iter: int = 15
) -> Exemplars:
    """Choose exemplars by passing messages. s[i][k] is how well k suits i, and s[k][k] is k's preference.

    >>> s = [[-5, -1, -4, -81], [-1, -5, -1, -64], [-4, -1, -5, -49], [-81, -64, -49, -5]]
    >>> affinity_propagation(s)[:2]
    ([1, 3], [0, 0, 0, 1])
    """
    check_options(damping, max_iter, convergence_iter)
    s, damping = prepare(similarities, name=SIMILARITIES), float(damping)
    n = len(s)
    check_matrix(n, len(s[0]), BYTES_IN_LIST)
    r, a = [[0.0] * n for _ in s], [[0.0] * n for _ in s]
    exemplars: list[int] = []
    iterations, steady, converged = 0, 0, False
    while not converged and iterations < max_iter:
        update_responsibilities(s, r, a, damping)
        update_availabilities(r, a, damping)
        evidence = [a[k][k] + r[k][k] for k in range(n)]
        previous, exemplars = exemplars, [k for k in range(n) if evidence[k] > 0]
        iterations, steady = iterations + 1, steady + 1 if exemplars == previous else 1
        converged = bool(exemplars) and steady >= convergence_iter and iterations > convergence_iter
    exemplars = recentre(s, exemplars or [0])
    if not converged or has_ties(s, evidence):
        exemplars = add_or_drop(s, exemplars)
    labels = assign(s, exemplars)
    return Exemplars(exemplars, labels, evidence, iterations, converged)


def update_responsibilities(s: Rows, r: Rows, a: Rows, damping: float) -> None:
    """r(i, k): how much better k suits i than the best of its rivals does."""
    for i in range(len(s)):
        offers = [a[i][k] + s[i][k] for k in range(len(s))]
        best, second, *_ = sorted([*offers, -inf], reverse=True)
        for k, offer in enumerate(offers):
            r[i][k] = damping * r[i][k] + (1 - damping) * (s[i][k] - (best if offer < best else second))


def update_availabilities(r: Rows, a: Rows, damping: float) -> None:
    """a(i, k): how ready k is to be an exemplar, given its support from rows other than i."""
    for k in range(len(r)):
        support = 0.0
        for i in range(len(r)):
            support += max(r[i][k], 0.0) if i != k else 0.0
        for i in range(len(r)):
            message = support if i == k else min(r[k][k] + support - max(r[i][k], 0.0), 0.0)
            a[i][k] = damping * a[i][k] + (1 - damping) * message


def assign(s: Rows, exemplars: list[int]) -> list[int]:
    """An exemplar is in its own cluster, and any other row in that of the exemplar that suits it best."""
    clusters = range(len(exemplars))
    return [
        exemplars.index(i) if i in exemplars else max(clusters, key=lambda cluster: row[exemplars[cluster]])
        for i, row in enumerate(s)
    ]


def recentre(s: Rows, exemplars: list[int]) -> list[int]:
    """In each cluster, the member that suits the members best."""
    labels, centres = assign(s, exemplars), []
    for cluster in range(len(exemplars)):
        members = [i for i, label in enumerate(labels) if label == cluster]
        totals = [fsum(s[i][k] for i in members) for k in members]
        centres.append(members[totals.index(max(totals))])
    return sorted(centres)


def has_ties(s: Rows, evidence: Row) -> bool:
    """Rows that tie get the same messages, and so the messages choose all of them or none."""
    scale = max(abs(value) + abs(s[k][k]) for k, value in enumerate(evidence))
    return any(high - low <= TIED * scale for low, high in pairwise(sorted(evidence)))


def add_or_drop(s: Rows, exemplars: list[int]) -> list[int]:
    """Add or drop one exemplar at a time, in row order, while that raises the total similarity."""
    has_changed = True
    while has_changed:
        has_changed = False
        for k in range(len(s)):
            other = sorted(set(exemplars) ^ {k})
            if other and fsum(scores(s, other) + [-score for score in scores(s, exemplars)]) > 0:
                exemplars, has_changed = other, True
    return exemplars


def scores(s: Rows, exemplars: list[int]) -> Row:
    """Each row's similarity to its exemplar."""
    return [s[i][exemplars[label]] for i, label in enumerate(assign(s, exemplars))]
