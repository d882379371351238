"""Store what a release promised: its manual's programs, and its fitted estimators with their answers.

Run it once for each release, on that release's built checkout, and with the oldest libraries that it allows,
so that every supported NumPy and pandas can read the pickles:

    PYTHONPATH=RELEASE/src python -m tests.released.freeze RELEASE tests/released/0.1.0.zip
"""

import pickle
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
from sklearn import clone

import twinclust as tc
from tests.docs.manual import FENCE

METHODS = [
    "predict",
    "transform",
    "predict_proba",
    "score_samples",
    "decision_function",
    "score",
    "bic",
    "kneighbors",
    "cut",
]
LEFT_OUT = {"adding-a-pair.md", "cython-tutorial.md"}  # one is not for users; the other calls nothing of ours

CLASSES = np.arange(24) % 3
ROWS = (np.random.RandomState(0).normal(size=(24, 2)) + np.array([[9, 1], [1, 9], [9, 9]])[CLASSES]).round(2)
NAMES = np.array(["red", "green", "blue"], object)[CLASSES]
TABLES = {
    "rows": ROWS,
    "frame": pd.DataFrame(ROWS, columns=["x", "y"]),
    "gaps": np.where(np.arange(48).reshape(24, 2) == 7, np.nan, ROWS),
    "distances": np.abs(ROWS[:, None] - ROWS).sum(axis=2),
    "gram": (ROWS[:, None] * ROWS).sum(axis=2),
    "codes": (ROWS // 5).clip(0).astype(int),
    "words": pd.DataFrame({"colour": NAMES, "size": np.where(ROWS[:, 0] > 5, "large", "small")}),
    "mixed": pd.DataFrame({"x": ROWS[:, 0], "colour": NAMES}),
}
TARGETS = {"classes": CLASSES, "names": NAMES, "two": np.column_stack([CLASSES // 2, CLASSES % 2])}


def estimators():
    """Each with the names of its table and its targets."""
    three = {"n_clusters": 3, "random_state": 0}
    on_rows = [
        *(tc.KMeans(**three, init=init) for init in ("random", "canopy", ROWS[:3])),
        tc.KMeans(**three, metric="cosine", refine=False, n_init=2, n_jobs=1),
        tc.BisectingKMeans(**three, bisecting_strategy="largest_cluster"),
        tc.KMeansOutlierDetector(**three, contamination=0.1),
        tc.Canopy(5, 4),
        tc.DBSCAN("auto"),
        tc.DBSCAN(0.01, metric="cosine"),
        tc.DBSCAN(1e-3),
        *(tc.KernelKMeans(**three, kernel=kernel) for kernel in ("linear", "poly")),
        *(tc.GaussianMixture(3, covariance_type=t, random_state=0) for t in ("tied", "diag", "spherical")),
        tc.GaussianMixture(3, means_init=ROWS[:3], warm_start=True),
        tc.AgglomerativeClustering(None, linkage="average", distance_threshold=5),
        tc.KNeighborsClassifier(weights="distance", metric="cosine"),
    ]
    defaults = [
        *(kind(**three) for kind in (tc.KMeans, tc.BisectingKMeans, tc.CanopyKMeans, tc.KernelKMeans)),
        tc.KMeansOutlierDetector(random_state=0),
        tc.Canopy(),
        tc.GaussianMixture(3, random_state=0),
    ]
    any_metric = [tc.DBSCAN(3), tc.AgglomerativeClustering(3, linkage="complete"), tc.DivisiveClustering(3)]
    any_metric += [tc.KNeighborsClassifier(), tc.KNeighborsRegressor(weights="distance")]
    yield from ((model, "rows", "classes") for model in on_rows)
    for model in defaults + any_metric:
        yield clone(model), "frame", "classes"
        yield clone(model).set_params(backend="reference"), "rows", "classes"
    for model in any_metric:
        yield clone(model).set_params(metric="precomputed"), "distances", "classes"
        yield clone(model).set_params(metric="nan_euclidean"), "gaps", "classes"
    yield tc.KernelKMeans(**three, kernel="precomputed"), "gram", "classes"
    yield tc.KNeighborsClassifier(), "rows", "names"
    yield from ((kind(), "rows", "two") for kind in (tc.KNeighborsClassifier, tc.KNeighborsRegressor))
    yield tc.KModes(3), "codes", "classes"
    yield tc.KModes(**three, init="huang"), "words", "classes"
    yield tc.KPrototypes(**three), "mixed", "classes"
    yield tc.KPrototypes(**three, gamma=2, categorical=[1]), "codes", "classes"


def answers(model, X, y):
    """What each of the model's methods says about X."""
    arguments = {"score": (X, y), "cut": (2,)}
    found = {
        name: getattr(model, name)(*arguments.get(name, [X])) for name in METHODS if hasattr(model, name)
    }
    found["labels_"] = getattr(model, "labels_", [])
    return {name: flat(value) for name, value in found.items()}


def flat(value):
    parts = value if isinstance(value, list | tuple) else [value]
    return [each for part in parts for each in np.ravel(part).tolist()]


def freeze(release, archive):
    for page in [release / "README.md", *sorted(release.glob("docs/*.md"))]:
        blocks = [found[0] for found in FENCE.finditer(page.read_text(encoding="utf-8"))]
        if blocks and page.name not in LEFT_OUT:
            archive.writestr(page.name, "\n\n".join(blocks))
    for example in sorted(release.glob("examples/*.py")):
        archive.writestr(f"examples/{example.name}", example.read_bytes())
    cases = []
    for model, table, targets in estimators():
        model.fit(TABLES[table], TARGETS[targets])
        stored = pickle.dumps(model)
        expected = answers(model, TABLES[table], TARGETS[targets])
        refitted = answers(
            pickle.loads(stored).fit(TABLES[table], TARGETS[targets]), TABLES[table], TARGETS[targets]
        )
        cases.append((repr(model), table, targets, stored, expected, refitted))
    archive.writestr("estimators.pickle", pickle.dumps(cases))


if __name__ == "__main__":
    with ZipFile(sys.argv[2], "w", ZIP_DEFLATED) as archive:
        freeze(Path(sys.argv[1]), archive)
