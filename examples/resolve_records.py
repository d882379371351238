"""Four records share a name and have gaps. How many people are they?

The closest groups merge first, and only where no filled field conflicts. Complete linkage does both at once:
give conflicting records a distance above the threshold, and no group can ever hold the two. So the record
that has only a weight cannot chain two people together, as it could under single linkage.
"""

import numpy as np
from numpy import nan

from twinclust import AgglomerativeClustering

FIELDS = ("height", "weight", "eyesight")
RECORDS = np.array([(180, nan, 1.2), (nan, 140, nan), (180, 140, nan), (168, 120, 1.5)])
CONFLICT = 2.0  # above any other distance


def distances(records: np.ndarray) -> np.ndarray:
    """The share of the fields in which two records are not known to agree, unless they conflict."""
    differences = np.abs(records[:, np.newaxis] - records)  # NaN where either has a gap
    matrix = np.where((differences > 0).any(axis=2), CONFLICT, 1 - (differences == 0).mean(axis=2))
    np.fill_diagonal(matrix, 0)
    return matrix


def resolve(records: np.ndarray) -> np.ndarray:
    """Each record's person."""
    model = AgglomerativeClustering(
        None, metric="precomputed", linkage="complete", distance_threshold=CONFLICT
    )
    return model.fit_predict(distances(records))


if __name__ == "__main__":
    people = resolve(RECORDS)
    print(f"{len(RECORDS)} records named A are {people.max() + 1} people")
    for person in np.unique(people):
        merged = np.fmax.reduce(RECORDS[people == person])  # any filled value: they all agree
        fields = ", ".join(f"{name} {value:g}" for name, value in zip(FIELDS, merged, strict=True))
        print(f"records {np.flatnonzero(people == person).tolist()}: {fields}")
