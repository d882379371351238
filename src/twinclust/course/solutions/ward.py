"""Ward's method (1963), by the update of Lance and Williams (1967)."""

from itertools import combinations
from math import dist, sqrt

Rows = list[list[float]]


def ward(points: Rows) -> Rows:
    """A row [a, b, height, size] for each merge."""
    sizes = dict.fromkeys(range(len(points)), 1)
    squares = {(a, b): dist(points[a], points[b]) ** 2 for a, b in combinations(sizes, 2)}
    merges: Rows = []
    while squares:
        a, b = min(squares, key=squares.__getitem__)
        ab, na, nb, new = squares.pop((a, b)), sizes.pop(a), sizes.pop(b), len(points) + len(merges)
        for c, nc in sizes.items():
            ac, bc = squares.pop((min(a, c), max(a, c))), squares.pop((min(b, c), max(b, c)))
            squares[c, new] = ((na + nc) * ac + (nb + nc) * bc - nc * ab) / (na + nb + nc)
        sizes[new] = na + nb
        merges.append([a, b, sqrt(ab), na + nb])
    return merges
