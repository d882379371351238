"""How well DBSCAN does with a suggested eps: `python -m benchmarks.eps`."""

from collections.abc import Iterable

import numpy as np
from sklearn.metrics import adjusted_rand_score

from benchmarks.data import SHARED
from benchmarks.labelled_tables import Labelled, labelled_tables
from benchmarks.suites import formless
from twinclust import DBSCAN, suggest_eps
from twinclust.models.eps import METHODS, is_one_cluster

FIRST_SEED = 1000  # the constants were set on seeds below this


def shapes() -> Iterable[Labelled]:
    """The public sets of up to 7,500 rows, if they are beside the checkout."""
    for path in sorted((SHARED / "shapes").glob("*.data.gz")):
        if not path.name.startswith("birch"):
            yield np.loadtxt(path), np.loadtxt(path.with_name(path.name.replace("data", "labels0")))


def report(title: str, sets: list[Labelled]) -> None:
    for method in METHODS if sets else ():
        found = [(y, DBSCAN(suggest_eps(X, method=method)).fit_predict(X)) for X, y in sets]
        score = np.mean([adjusted_rand_score(y, labels) for y, labels in found])
        whole = sum(is_one_cluster(labels) for _, labels in found)
        print(f"{title:20}{method:8}adjusted Rand index {score:.2f}, one cluster in {whole} of {len(sets)}")


if __name__ == "__main__":
    report("shapes", list(shapes()))
    report("tables, tuning", list(labelled_tables("tuning").values()))
    report("tables, set aside", list(labelled_tables("aside").values()))
    clouds = [formless(FIRST_SEED + seed)[0] for seed in range(40)]
    report("formless clouds", [(X, np.zeros(len(X))) for X in clouds])
