"""The rules of a linkage matrix, and of cutting one."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from twinclust.study.extras import quickest_backend
from twinclust.study.rulebook import Arguments, Convention, Fields, Rule, Rulebook
from twinclust.study.rules import TOLERANCE, close

METHODS = ("single", "complete", "average", "weighted", "ward", "centroid", "median")
BY_CENTRES = METHODS[4:]
OTHER_HEIGHTS = {
    "Its heights are the squares of the reference's.": lambda h: h**2,
    "Its heights are what each merge adds to the sum of squares: half the square of SciPy's.": lambda h: (
        h**2 / 2
    ),
    "Its heights are SciPy's divided by √2.": lambda h: h / 2**0.5,
}


def by_column(arguments: Arguments, fields: Fields) -> Fields:
    """A linkage matrix in three parts. Which of a merge's two clusters comes first means nothing."""
    a, b, *others = map(list, zip(*fields["result"], strict=True))
    merges = [
        sorted(int(each) if each % 1 == 0 else each for each in pair) for pair in zip(a, b, strict=True)
    ]
    if len(others) > 2:
        raise ValueError("a linkage matrix has four columns")
    return {"merges": merges} | dict(zip(["heights", "sizes"], others, strict=False))


def to_union(method: str, ac: Any, bc: Any, ab: float, na: float, nb: float, nc: Any) -> Any:
    """Lance and Williams's formulas, on squares for the methods that go by centres."""
    if method in ("single", "complete"):
        return (np.minimum if method == "single" else np.maximum)(ac, bc)
    if method == "ward":
        return ((na + nc) * ac + (nb + nc) * bc - nc * ab) / (na + nb + nc)
    share = 0.5 if method in ("weighted", "median") else nb / (na + nb)
    return (1 - share) * ac + share * bc - (share * (1 - share) * ab if method in BY_CENTRES else 0)


def replay(arguments: Arguments, merges: list[list[int]]) -> Iterator[tuple[float, int]]:
    """For each merge, its height and how many pairs were as close or closer, itself among them."""
    points, method, metric = arguments["points"], arguments["method"], arguments["metric"] or "euclidean"
    table = (
        points if metric == "precomputed" else quickest_backend().pairwise_distances(points, metric=metric)
    )
    power = 2 if method in BY_CENTRES else 1
    gaps, sizes = np.array(table) ** power, np.ones(len(points))
    np.fill_diagonal(gaps, np.inf)
    place = {cluster: cluster for cluster in range(len(points))}
    for new, pair in enumerate(merges, start=len(points)):
        a, b = map(place.pop, pair)
        gap = gaps[a, b]
        is_least = gap <= gaps.min() + TOLERANCE * abs(gap)
        yield abs(gap) ** (1 / power), is_least * int((gaps <= gap + TOLERANCE * abs(gap)).sum()) // 2
        is_open = np.isfinite(gaps[a]) & np.isfinite(gaps[b])
        with np.errstate(invalid="ignore"):
            merged = to_union(method, gaps[a], gaps[b], gap, sizes[a], sizes[b], sizes)
        gaps[a] = gaps[:, a] = np.where(is_open, merged, np.inf)
        gaps[b] = gaps[:, b] = np.inf
        place[new], sizes[a] = a, sizes[a] + sizes[b]


def meets_a_tie(arguments: Arguments) -> bool:
    merges = [[int(a), int(b)] for a, b, _, _ in quickest_backend().linkage(**arguments)]
    return any(closest != 1 for _, closest in replay(arguments, merges))


def breaks_ties_otherwise(arguments: Arguments, expected: Fields, found: Fields) -> bool:
    heights, closest = zip(*replay(arguments, found["merges"]), strict=True)
    scales = [heights, *(scale(np.array(heights)) for scale in OTHER_HEIGHTS.values())]
    are_right = any(close(each, found.get("heights", each)) for each in scales)
    return len(heights) == len(expected["merges"]) and all(closest) and are_right


def scales_heights(arguments: Arguments, expected: Fields, found: Fields) -> bool | str:
    scales = OTHER_HEIGHTS.items() if arguments["method"] in BY_CENTRES else ()
    return next(
        (text for text, scale in scales if close(scale(np.array(expected["heights"])), found["heights"])),
        False,
    )


def in_order_of_appearance(arguments: Arguments, fields: Fields) -> Fields:
    """A column of labels for each cut, or just the labels of a single cut, under any numbers."""
    rows = [row if isinstance(row, list) else [row] for row in fields["result"]]
    columns = [(list(dict.fromkeys(column)), column) for column in zip(*rows, strict=True)]
    return {"result": [[order.index(label) for label in column] for order, column in columns]}


def has_tied_distances(arguments: Arguments) -> bool:
    metric = arguments["metric"] or "euclidean"
    distances = quickest_backend().pairwise_distances(arguments["points"], metric=metric, condensed=True)
    return len(np.unique(distances)) < len(distances)


SIZES = Rule("sizes", "The last column counts the rows in the merged cluster.", field="sizes")
EVENLY_SPACED = [{"points": [[0], [2], [4]]}, {"points": [[20], [22], [0], [2]]}]

LINKAGE = Rulebook(
    [
        Rule(
            "ties",
            "Of pairs equally close, the one with the lowest rows merges first.",
            EVENLY_SPACED,
            meets_a_tie,
        ),
        Rule("heights", "A merge's height is the distance between its two clusters.", field="heights"),
        SIZES,
    ],
    [
        Convention("It merges equally close pairs in another order.", breaks_ties_otherwise, "ties"),
        Convention("Its heights are on another scale.", scales_heights, "heights"),
    ],
    options={"method": METHODS},
    tidy=by_column,
)
DIANA = Rulebook(
    [
        Rule(
            "ties", "Of rows or clusters that tie, the lowest goes first.", EVENLY_SPACED, has_tied_distances
        ),
        Rule("heights", "A split's height is the diameter of the cluster that it splits.", field="heights"),
        SIZES,
    ],
    tidy=by_column,
)
CUT_TREE = Rulebook(
    [
        Rule(
            "height",
            "A cut by height stops at the first merge of that height or more.",
            [
                {"Z": [[0, 1, 1, 2], [2, 3, 4, 3]], "n_clusters": None, "height": height}
                for height in (2.0, 4.0, 5.0)
            ],
        )
    ],
    tidy=in_order_of_appearance,
)
