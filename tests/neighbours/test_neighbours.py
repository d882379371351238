"""The search and the two estimators, against scikit-learn and cases worked by hand."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn import neighbors
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.awkward import groups
from tests.awkward_metrics import outside_distances, rows_for
from twinclust import KNeighborsClassifier, KNeighborsRegressor, fast, k_distances
from twinclust.contract.metrics import METRICS
from twinclust.contract.results import plain

rng = np.random.default_rng(0)
X, QUERIES = np.split(groups(rng, 110, 5), [80])
CLASSES = (X[:, 0] + rng.normal(size=80) > np.median(X[:, 0])).astype(int)


def as_seen_by(metric):
    if metric == "precomputed":
        return pairwise_distances(X), pairwise_distances(QUERIES, X)
    if metric == "nan_euclidean":
        return [np.where(np.arange(rows.size).reshape(-1, 5) % 7, rows, np.nan) for rows in (X, QUERIES)]
    return rows_for(metric, X), rows_for(metric, QUERIES)


@pytest.mark.parametrize("metric", METRICS)
def test_the_nearest_rows_are_at_the_distances_that_others_find(backend, metric):
    known, queries = as_seen_by(metric)
    distances, indices = (
        KNeighborsRegressor(metric=metric, backend=backend).fit(known, CLASSES).kneighbors(queries)
    )
    theirs = queries if metric == "precomputed" else outside_distances(metric, queries, known)
    assert distances == pytest.approx(np.sort(theirs)[:, :5])
    assert distances == pytest.approx(np.take_along_axis(theirs, indices, 1))


@pytest.mark.parametrize("metric", ["minkowski", "cosine", "nan_euclidean", "precomputed"])
@pytest.mark.parametrize("weights", ["uniform", "distance", lambda distances: np.exp(-distances)])
def test_the_estimators_agree_with_scikit_learn(backend, metric, weights):
    known, queries = as_seen_by(metric)
    options = {"weights": weights, "metric": metric}
    ours = KNeighborsClassifier(backend=backend, **options).fit(known, CLASSES)
    theirs = neighbors.KNeighborsClassifier(**options).fit(known, CLASSES)
    assert ours.predict(queries).tolist() == theirs.predict(queries).tolist()
    assert ours.predict_proba(queries) == pytest.approx(theirs.predict_proba(queries))
    for asked in (queries, None):
        assert ours.kneighbors(asked, 7)[0] == pytest.approx(theirs.kneighbors(asked, 7)[0])
        assert plain(ours.kneighbors(asked, 7, False)) == plain(theirs.kneighbors(asked, 7, False))
    ours = KNeighborsRegressor(backend=backend, **options).fit(known, X[:, :2])
    theirs = neighbors.KNeighborsRegressor(**options).fit(known, X[:, :2])
    assert ours.predict(queries) == pytest.approx(theirs.predict(queries))


@parametrize_with_checks(
    [KNeighborsClassifier(), KNeighborsRegressor(), KNeighborsRegressor(metric="nan_euclidean")],
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_ties_go_to_the_lowest_row(twin):
    found = twin.nearest_neighbors([[2], [0], [2], [0], [1]], 3, [[1]])
    assert found == ([[0, 1, 1]], [[4, 0, 1]])


def test_squares_that_share_a_root_are_tied(twin):
    points = [[1, 2.0**-26]] * 40 + [[1, 0]] * 40  # the first squares are greater by one bit
    for settings in ({}, {"screen": "float32"}, {"grain": 1}):
        with fast.settings(**settings):
            assert twin.nearest_neighbors(points[39:], 1, [[0, 0]]) == ([[1]], [[0]])
            assert twin.nearest_neighbors(points, 2, [[0, 0]]) == ([[1, 1]], [[0, 1]])


def test_a_row_is_not_its_own_neighbour_but_its_copy_is(twin):
    assert twin.nearest_neighbors([[5], [5], [7]], 1) == ([[0], [0], [2]], [[1], [0], [0]])


def test_rows_with_no_column_in_common_are_infinitely_far(backend):
    model = KNeighborsRegressor(2, weights="distance", metric="nan_euclidean", backend=backend)
    model.fit([[1, np.nan], [2, np.nan], [3, np.nan]], [10, 20, 60])
    assert plain(model.kneighbors([[np.nan, 0]])) == [[[np.inf, np.inf]], [[0, 1]]]
    assert model.predict([[np.nan, 0]]).tolist() == [15]


def test_k_distances_leave_out_the_row_itself(backend):
    assert k_distances([[0], [1], [5]], 1, backend=backend).tolist() == [1, 1, 4]


@pytest.mark.parametrize("names", [("a", "z"), ("z", "a"), (9, 1), (True, False), (1, "1"), (-5, 10**12)])
def test_a_tied_vote_goes_to_the_nearer_class_whatever_it_is_called(backend, names):
    model = KNeighborsClassifier(2, backend=backend).fit([[0], [10]], list(names))
    assert model.predict([[4], [6]]).tolist() == list(names)
    shares = model.predict_proba([[4], [6]])
    assert shares == pytest.approx(0.5, abs=1e-15)
    assert model.classes_[shares.argmax(axis=1)].tolist() == list(names)


def test_the_nearest_neighbour_does_not_settle_a_tie_that_it_is_not_in():
    model = KNeighborsClassifier().fit([[1], [2], [3], [4], [5]], list("acbbc"))
    assert model.predict([[0]]).tolist() == ["c"]


@pytest.mark.parametrize("dtype", ["category", "string", object])
def test_labels_come_back_from_a_series(dtype):
    labels = pd.Series(np.array(["no", "yes"])[CLASSES], dtype=dtype)
    model = KNeighborsClassifier(1).fit(pd.DataFrame(X, columns=list("abcde")), labels)
    assert model.classes_.tolist() == ["no", "yes"]
    assert model.predict(pd.DataFrame(X, columns=list("abcde"))).tolist() == labels.tolist()


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_a_missing_label_is_refused(missing):
    with pytest.raises(ValueError, match="missing label"):
        KNeighborsClassifier(1).fit([[0], [1]], pd.Series(["a", missing], dtype=object))


def test_every_row_may_have_a_class_of_its_own():
    rows = np.arange(3000.0)[:, None]
    assert KNeighborsClassifier(3).fit(rows, np.arange(3000)).predict(rows).tolist() == list(range(3000))


def test_neighbours_at_distance_zero_decide_alone():
    model = KNeighborsRegressor(3, weights="distance").fit([[0], [0], [1]], [2, 4, 100])
    assert model.predict([[0]]).tolist() == [3]


def test_a_row_gets_the_same_bits_alone_and_in_a_batch():
    model = KNeighborsRegressor(20, weights="distance").fit(X, X[:, 0])
    assert [model.predict(row[None])[0] for row in QUERIES] == model.predict(QUERIES).tolist()


def test_a_model_survives_pickling_and_changes_to_the_callers_array():
    rows = X.copy()
    model = KNeighborsClassifier(metric="minkowski", p=2).fit(rows, CLASSES)
    expected = plain(model.kneighbors(QUERIES))
    rows[:] = 0
    assert plain(model.kneighbors(QUERIES)) == expected
    assert plain(pickle.loads(pickle.dumps(model)).kneighbors(QUERIES)) == expected


def test_cross_validation_cuts_precomputed_distances_both_ways():
    given = cross_val_score(KNeighborsClassifier(metric="precomputed"), pairwise_distances(X), CLASSES)
    assert given.tolist() == cross_val_score(KNeighborsClassifier(), X, CLASSES).tolist()


@pytest.mark.parametrize(
    ("options", "rows", "message"),
    [
        ({"n_neighbors": 0}, X, "n_neighbors must be"),
        ({"weights": "near"}, X, "weights, unless callable"),
        ({"metric": "hamilton"}, X, "metric must be"),
        ({"p": 0}, X, "p must be"),
        ({}, X[1:], "inconsistent numbers"),
        ({"metric": "haversine"}, X, "takes 2 columns"),
        ({"metric": "precomputed"}, abs(X), "square"),
        ({"metric": "precomputed"}, X @ X.T, "Negative"),
        ({"weights": np.zeros_like}, X, "weight of zero"),
        ({"weights": np.negative}, X, "not negative"),
        ({"n_neighbors": 81}, X, "too few rows"),
    ],
)
def test_bad_models_are_refused(options, rows, message):
    with pytest.raises(ValueError, match=message):
        KNeighborsClassifier(**options).fit(rows, CLASSES).predict(QUERIES)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, 80), "not its own neighbour"),
        ((X, 10**30, X), "too few rows"),
        ((X, 0), "whole number"),
        ((X, 1.0), "whole number"),
        ((X, 1, X[:, :2]), "the queries have 2 columns"),
        ((X, 1, X[0]), "2-D"),
        ((X, 1, X[:0]), "empty"),
        ((X, 1, X * np.nan), "queries contains NaN"),
        ((X * 1e-200, 1), "rescale"),
        ((None, 1, [[1, -1]], "precomputed"), "row 0 to row 1 is -1"),
        ((None, 1, [[np.inf, np.nan]], "precomputed"), "is NaN"),
        ((None, 1, [[np.inf, 1e200]], "precomputed"), "from 0 to"),
        ((None, 1, [[1], [1, 2]], "precomputed"), "a distance to every point"),
        ((None, 1, -scipy.sparse.eye(2), "precomputed"), "Negative"),
    ],
)
def test_bad_searches_are_refused(twin, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        twin.nearest_neighbors(*arguments)


def test_an_answer_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError, match="ask for fewer"):
        fast.nearest_neighbors(np.arange(2e6)[:, None], 10**6)


@pytest.mark.parametrize("d", [2, 40])
def test_copies_of_one_row_cost_a_few_distances_each(d):
    with fast.settings(tally=(tally := fast.Tally())):
        found = fast.nearest_neighbors(np.ones((20_000, d)), 3)
        near = fast.nearest_neighbors(np.ones((20_000, d)), 3, np.zeros((3000, d)))
    assert found.indices[[0, 2, -1]].tolist() == [[1, 2, 3], [0, 1, 3], [0, 1, 2]]
    assert (near.indices == [0, 1, 2]).all()
    assert tally.exact + tally.screened < 100 * 23_000


@pytest.mark.parametrize("d", [3, 40])
def test_several_threads_may_put_a_models_first_question(d):
    rows = groups(np.random.default_rng(0), 3000, d)
    model = KNeighborsRegressor().fit(rows, rows[:, 0])
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(model.predict, [None] * 4))
    assert plain(answers) == [model.predict(None).tolist()] * 4


def test_numbers_among_the_text_labels_of_several_outputs_stay_numbers():
    model = KNeighborsClassifier(1).fit([[0], [5]], [[1, "a"], [2, "b"]])
    assert model.predict([[4]]).tolist() == [[2, "b"]]


@pytest.mark.parametrize("kind", [KNeighborsClassifier, KNeighborsRegressor])
def test_masked_targets_are_refused(kind):
    with pytest.raises(ValueError, match="masked"):
        kind(1).fit([[0], [1]], np.ma.masked_equal([1, -999], -999))
