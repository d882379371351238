"""What the M-step needs of one component, given its responsibility r for each row x:

weight N = Σ r        mean μ = Σ r·x / N        scatter S = Σ r·(x − μ)(x − μ)ᵀ
"""

from twinclust.contract.inputs import Row, Rows
from twinclust.reference.distance import add_up
from twinclust.reference.gaussians import dot

Cells = list[tuple[int, int]]  # the entries of S that are kept: its lower triangle, or its diagonal
Moments = tuple[float, Row, Row]


def moments(points: Rows, r: Row, cells: Cells) -> Moments:
    """N, μ and S. Measuring x from the heaviest row, which is near μ, keeps their digits far from 0.

    >>> moments([[1e9 + 1], [1e9 + 3]], [1.0, 1.0], [(0, 0)])
    (2.0, [1000000002.0], [2.0])
    """
    origin, weight = points[r.index(max(r))], add_up(r)
    if not weight:
        return weight, [0.0] * len(origin), [0.0] * len(cells)
    x = [[point[i] - origin[i] for point in points] for i in range(len(origin))]  # column by column
    rx = [[r_n * x_n for r_n, x_n in zip(r, column, strict=True)] for column in x]
    sums = [add_up(column) for column in rx]
    mean = [sum_rx / weight for sum_rx in sums]
    scatter = [dot(rx[i], x[j]) - sums[i] * mean[j] for i, j in cells]
    return weight, [start + offset for start, offset in zip(origin, mean, strict=True)], scatter


def merge(a: Moments, b: Moments, cells: Cells) -> Moments:
    """The moments of two sets of rows together: their scatters, and that of their means (Chan and others)."""
    (weight_a, mean_a, scatter_a), (weight_b, mean_b, scatter_b) = a, b
    if not weight_a or not weight_b:
        return a if weight_a else b
    if weight_a < weight_b:  # start from the heavier mean, which the lighter one may hardly move
        return merge(b, a, cells)
    part = weight_b / (weight_a + weight_b)
    step = [y - x for x, y in zip(mean_a, mean_b, strict=True)]
    between = [weight_a * part * step[i] * step[j] for i, j in cells]
    scatter = [x + y + z for x, y, z in zip(scatter_a, scatter_b, between, strict=True)]
    return weight_a + weight_b, [x + part * dx for x, dx in zip(mean_a, step, strict=True)], scatter
