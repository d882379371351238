"""Kernels: dot products in a larger space, worked out without going there."""

from math import exp, prod
from typing import Any

from twinclust.contract import inputs
from twinclust.contract.inputs import Row, Rows
from twinclust.contract.kernel_kmeans import check_kernel, check_room
from twinclust.contract.metrics import BYTES_IN_LIST
from twinclust.reference.distance import prepare, squared_distance


def dot_product(a: Row, b: Row) -> float:
    """Σ a·b, added from left to right."""
    total = 0.0
    for x, y in zip(a, b, strict=True):
        total += x * y
    return total


def similarity(a: Row, b: Row, kernel: str, gamma: float, degree: int, coef0: float) -> float:
    if kernel == "rbf":
        return exp(-gamma * squared_distance(a, b))
    if kernel == "polynomial":
        return prod([gamma * dot_product(a, b) + coef0] * degree)
    return dot_product(a, b)


def kernel_matrix(
    points: Any,
    others: Any = None,
    kernel: str = "rbf",
    gamma: float = 1.0,
    degree: int = 3,
    coef0: float = 1.0,
) -> Rows:
    """The kernel of each point with each point, or with each of `others`.

    >>> kernel_matrix([[1], [2]], kernel="polynomial", degree=2)
    [[4.0, 9.0], [9.0, 25.0]]
    """
    check_kernel(kernel, gamma, degree, coef0)
    points = prepare(points)
    others = points if others is None else prepare(others, name="others")
    inputs.check_columns("others", len(others[0]), len(points[0]))
    check_room(len(points), len(others), BYTES_IN_LIST)
    return [[similarity(a, b, kernel, float(gamma), degree, float(coef0)) for b in others] for a in points]
