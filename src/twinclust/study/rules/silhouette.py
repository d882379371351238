"""The rules of the silhouette."""

import numpy as np

from twinclust.contract.labels import NOISE
from twinclust.study.extras import quickest_backend
from twinclust.study.rulebook import Arguments, Convention, Fields, Rule, Rulebook
from twinclust.study.rules import COPIES, close

POINTS = [[0], [2], [10], [14], [40], [48]]


def points_and_labels(rows: np.ndarray, k: int, rng: np.random.Generator) -> Arguments:
    """Clusters of uneven sizes, in which some rows are misplaced."""
    k = max(k, 2)
    labels = np.where(np.arange(len(rows)) < 2 * k, np.arange(len(rows)) % k, rng.integers(k, size=len(rows)))
    return {"labels": rng.permutation(labels)}


def has_a_lone_row(arguments: Arguments) -> bool:
    return 1 in np.unique(arguments["labels"], return_counts=True)[1]


def has_no_distance(arguments: Arguments) -> bool:
    """Whether some row is at no distance from its own cluster, nor from another."""
    points, labels, metric = arguments["points"], np.asarray(arguments["labels"]), arguments["metric"]
    table = np.asarray(
        points if metric == "precomputed" else quickest_backend().pairwise_distances(points, metric=metric)
    )
    is_at = np.array([(table[:, labels == cluster] == 0).all(axis=1) for cluster in set(labels)])
    return bool((is_at.sum(axis=0) > 1).any())


def scores_noise(arguments: Arguments, expected: Fields, found: Fields) -> bool:
    labels = np.where(arguments["labels"] == NOISE, arguments["labels"].max() + 1, arguments["labels"])
    return close(quickest_backend().silhouette_samples(**arguments | {"labels": labels}), found["result"])


SILHOUETTE = Rulebook(
    [
        COPIES,
        Rule(
            "lone rows",
            "A row that is alone in its cluster scores 0.",
            [{"points": POINTS[:3], "labels": [0, 0, 1]}],
            has_a_lone_row,
        ),
        Rule(
            "no distance",
            "A row at no distance from its own cluster and from another scores 0.",
            [{"points": [[3]] * 4, "labels": [0, 0, 1, 1]}],
            has_no_distance,
        ),
        Rule(
            "unused numbers",
            "The clusters' numbers may have gaps.",
            [{"points": POINTS[:4], "labels": [3, 3, 1, 1]}],
        ),
        Rule(
            "noise",
            "A row labelled −1 is left out, and scores NaN.",
            [{"points": POINTS, "labels": [0, 0, NOISE, NOISE, 1, 1]}],
        ),
    ],
    [Convention("It treats −1 as one more cluster, as scikit-learn does.", scores_noise, "noise")],
    arguments=points_and_labels,
)
