"""Rung 1: k-means in plain Python.

What changed: nothing yet. Rows are lists of floats, and every step is a loop.
What it bought: code that can be checked by eye. Each `x - y` looks up two objects and makes a third.
The bits: these are the ones that the other rungs try to keep. Every sum runs from left to right, and a
tie goes to the lowest centre. (The library's reference also refills empty clusters, and its means are exact.)
"""

Rows = list[list[float]]


def lloyd(points: Rows, centres: Rows, max_iter: int = 300) -> tuple[Rows, list[int]]:
    """Move the centres and assign the points again, until no label changes or `max_iter` moves are made."""
    labels = [nearest(point, centres) for point in points]
    for _ in range(max_iter):
        centres = means(points, labels, centres)
        previous, labels = labels, [nearest(point, centres) for point in points]
        if labels == previous:
            break
    return centres, labels


def means(points: Rows, labels: list[int], centres: Rows) -> Rows:
    """The mean of each cluster's points. An empty cluster's centre stays where it is."""
    sums, sizes = [[0.0] * len(centre) for centre in centres], [0] * len(centres)
    for point, label in zip(points, labels, strict=True):
        sizes[label] += 1
        for column, x in enumerate(point):
            sums[label][column] += x
    clusters = zip(sums, sizes, centres, strict=True)
    return [[x / size for x in total] if size else centre for total, size, centre in clusters]


def nearest(point: list[float], centres: Rows) -> int:
    """The number of the nearest centre; the lowest, if several tie."""
    squares = []
    for centre in centres:
        square = 0.0
        for x, y in zip(point, centre, strict=True):
            square += (x - y) * (x - y)
        squares.append(square)
    return squares.index(min(squares))
