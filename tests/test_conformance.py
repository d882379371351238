"""scikit-learn's checks, on every estimator that the package exports, so that a new one cannot miss them."""

from functools import partial
from inspect import isclass

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import check_estimator

import twinclust

EXPORTS = [getattr(twinclust, name) for name in twinclust.__all__]
FOR_TABLES = {"KModes", "Segmenter"}  # they do not read every column as a number
NUMERIC = [
    each
    for each in EXPORTS
    if isclass(each) and issubclass(each, BaseEstimator) and each.__name__ not in FOR_TABLES
]

# The checks want some outliers found among clean blobs, where by default there are none.
OPTIONS = {"KMeansOutlierDetector": {"contamination": 0.1}}

# scikit-learn's own k-means fails these: a random start depends on the order and number of the rows.
RANDOM_START = {f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", NUMERIC, ids=lambda each: each.__name__)
def test_an_estimator_passes_scikit_learns_checks(estimator):
    model = estimator(**OPTIONS.get(estimator.__name__, {}))
    excused = RANDOM_START if "init" in model.get_params() else set()
    results = check_estimator(model, on_fail=None)
    failures = {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"}
    assert {name: error for name, error in failures.items() if name not in excused} == {}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [each for each in NUMERIC if not get_tags(each()).input_tags.allow_nan])
def test_an_error_calls_the_rows_x(estimator, backend):
    rows, classes = np.random.default_rng(0).normal(size=(12, 2)), np.arange(12) % 2
    gapped = rows.copy()
    gapped[3, 1] = np.nan
    model = estimator(backend=backend)
    refused = partial(pytest.raises, ValueError, match="^X contains NaN at row 3, column 1")
    with refused():
        model.fit(gapped, classes)
    model.fit(rows, classes)
    for method in "predict", "transform", "kneighbors":
        if hasattr(model, method):
            with refused():
                getattr(model, method)(gapped)
