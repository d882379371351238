"""k-means that never loses a cluster, with the library's own bits."""

from fractions import Fraction

Rows = list[list[float]]


def lloyd(points: Rows, centres: Rows, max_iter: int = 300) -> tuple[Rows, list[int]]:
    labels = [nearest(point, centres) for point in points]
    for _ in range(max_iter):
        for cluster in range(len(centres)):
            if cluster not in labels:
                refill(points, centres, labels, cluster)
        groups = [
            [x for x, label in zip(points, labels, strict=True) if label == c] for c in range(len(centres))
        ]
        centres = [list(map(mean, zip(*rows, strict=True))) or centres[c] for c, rows in enumerate(groups)]
        previous, labels = labels, [nearest(point, centres) for point in points]
        if labels == previous:
            break
    return centres, labels


def refill(points: Rows, centres: Rows, labels: list[int], empty: int) -> None:
    """Relabel one row as `empty`: the farthest from its centre, in any cluster with two distinct rows."""
    distinct = {(label, tuple(point)) for point, label in zip(points, labels, strict=True)}
    counts = [label for label, _ in distinct]
    if spare := [row for row, label in enumerate(labels) if counts.count(label) > 1]:
        labels[max(spare, key=lambda row: squared_distance(points[row], centres[labels[row]]))] = empty


def mean(values: tuple[float, ...]) -> float:
    return float(sum(map(Fraction, values)) / len(values))


def nearest(point: list[float], centres: Rows) -> int:
    squares = [squared_distance(point, centre) for centre in centres]
    return squares.index(min(squares))


def squared_distance(a: list[float], b: list[float]) -> float:
    square = 0.0
    for column in range(len(a)):
        square += (a[column] - b[column]) * (a[column] - b[column])
    return square
