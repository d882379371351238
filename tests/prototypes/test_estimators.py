"""KModes and KPrototypes on tables as they come."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from twinclust import KModes, KPrototypes

NAN = float("nan")
PEOPLE = [
    [20, "rent", 1.0, "bus"],
    [22, "rent", 2.0, "bus"],
    [60, "own", 8.0, "car"],
    [64, "own", 9.0, "car"],
]
NAMES = ["age", "home", "income", "travel"]
CENTRES = [[21, "rent", 1.5, "bus"], [62, "own", 8.5, "car"]]
each_start = pytest.mark.parametrize("init", ["Cao", "HUANG", "random"])


def survey(rows=90):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=rows), "y": rng.exponential(size=rows)})
    table[["a", "b", "c"]] = rng.choice(list("pqrs"), (rows, 3))
    return table.mask(rng.random(table.shape) < 0.1)


def excused(model):
    checks = {"check_sample_weight_equivalence_on_dense_data": "a start depends on the order of the rows"}
    if isinstance(model, KModes):
        checks["check_clustering"] = "no two rows of its blobs share a category"
    return checks


@parametrize_with_checks([KModes(2, n_init=2), KPrototypes(2, n_init=2)], expected_failed_checks=excused)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_init", [1, 30])
def test_cao_recovers_the_four_soybean_diseases(shared, backend, n_init):
    table = np.loadtxt(shared / "classic" / "soybean.csv", str, delimiter=",")
    model = KModes(4, init="Cao", n_init=n_init, backend=backend).fit(table[:, :-1])
    assert model.cost_ == 199
    assert adjusted_rand_score(table[:, -1], model.labels_) == 1


@each_start
@pytest.mark.parametrize("weights", [None, np.arange(90) % 4 / 3])
@pytest.mark.parametrize(("kind", "columns"), [(KModes, ["a", "b", "c"]), (KPrototypes, list("axbyc"))])
def test_backends_agree_and_a_fit_is_consistent(kind, columns, init, weights):
    X = survey()[columns]
    model, other = (
        kind(4, init=init, n_init=2, random_state=1, backend=backend).fit(X, sample_weight=weights)
        for backend in ("fast", "reference")
    )
    assert model.cluster_centers_.equals(other.cluster_centers_)
    assert model.epoch_costs_ == other.epoch_costs_ == sorted(model.epoch_costs_, reverse=True)
    assert model.cost_ == model.epoch_costs_[-1] == -model.score(X, sample_weight=weights)
    assert model.labels_.tolist() == other.predict(X).tolist() == model.transform(X).argmin(axis=1).tolist()
    assert [model.predict(X[i : i + 1])[0] for i in range(9)] == model.labels_[:9].tolist()


def test_missing_and_mixed_categories(backend):
    X = [[NAN, "a"], [None, "a"], [7, "a"], ["n/a", "b"], ["n/a", "b"], [pd.NA, "b"]]
    model = KModes(2, backend=backend).fit(X)
    assert sorted(model.cluster_centroids_.tolist(), key=str) == [["n/a", "b"], [7, "a"]]
    assert model.cost_ == 0
    assert model.transform([["new", "z"], [None, "z"], ["7", None]]).tolist() == [[2, 2], [1, 1], [1, 1]]


@pytest.mark.parametrize(
    "init",
    [
        PEOPLE[::2],
        np.array(PEOPLE[::2]),
        pd.DataFrame(PEOPLE[::2], columns=NAMES).iloc[:, ::-1],
        [np.array([[20, 1], [60, 8]]), np.array([["rent", "bus"], ["own", "car"]])],
        [[0, "tent", None, None], [70, "own", 8, "car"]],
    ],
)
def test_columns_come_back(backend, init):
    model = KPrototypes(2, init=init, backend=backend).fit(pd.DataFrame(PEOPLE, columns=NAMES))
    assert model.cluster_centroids_.tolist() == CENTRES
    assert model.cluster_centers_.to_dict("records")[0] == dict(zip(NAMES, CENTRES[0], strict=True))
    assert model.gamma_ == pytest.approx((np.var([20, 22, 60, 64]) + np.var([1, 2, 8, 9])) / 4)


@pytest.mark.parametrize("chosen", [[1, 3], [-1, 1], ["home", "travel"], np.array([0, 1, 0, 1], bool), None])
def test_ways_to_name_the_categorical_columns(chosen):
    X = pd.DataFrame(PEOPLE, columns=NAMES)
    assert KPrototypes(2, categorical=chosen).fit(X).categorical_ == [1, 3]
    assert len(set(KPrototypes(2).fit_predict(X, categorical=chosen))) == 2


@pytest.mark.parametrize(("X", "chosen"), [(PEOPLE, None), (np.array(PEOPLE), [1, 3])])
def test_lists_and_arrays_of_text(X, chosen):
    assert sorted(KPrototypes(2).fit(X, categorical=chosen).cluster_centroids_.tolist()) == CENTRES


@pytest.mark.parametrize("dtype", ["category", "string", "string[pyarrow]", object])
def test_a_columns_type_does_not_change_the_fit(backend, dtype):
    X = survey(40)
    typed = X.astype({"a": dtype, "b": dtype, "x": "Float64"})
    expected, model = (KPrototypes(3, n_init=1, random_state=0, backend=backend).fit(x) for x in (X, typed))
    assert model.cluster_centroids_.tolist() == expected.cluster_centroids_.tolist()
    assert model.predict(X).tolist() == expected.predict(typed).tolist()


@pytest.mark.parametrize("dtype", ["u1", "f4", "U1", bool, "M8[ns]"])
def test_modes_keep_an_arrays_type(dtype):
    X = np.array([[1, 0], [1, 0], [1, 1]]).astype(dtype)
    model = KModes(1).fit(X)
    assert model.cluster_centroids_.dtype == X.dtype
    assert (model.cluster_centroids_ == X[0]).all()
    assert model.score(X) == -1


def test_large_whole_numbers_stay_apart_in_a_frame():
    X = pd.DataFrame({"id": [2**60, 2**60 + 1], "x": [0.5, 0.5]})
    assert sorted(KPrototypes(2, categorical="id").fit(X).cluster_centers_["id"]) == [2**60, 2**60 + 1]


def test_masked_cells_are_missing():
    assert KPrototypes(1).fit(np.ma.masked_equal([[1], [3], [-99]], -99)).cluster_centroids_.tolist() == [[2]]


@each_start
def test_an_empty_column_has_no_centre_and_never_counts(backend, init):
    X = [[0, NAN, None], [1, NAN, None], [9, NAN, None]]
    model = KPrototypes(2, init=init, categorical=[2], random_state=0, backend=backend).fit(X)
    assert str(sorted(model.cluster_centroids_.tolist())) == "[[0.5, nan, None], [9.0, nan, None]]"
    assert model.transform([[9, 5, "new"]]).min() == 0


def test_centres_saved_as_json_place_rows_alike(backend):
    X = survey().assign(empty=NAN)
    model = KPrototypes(4, random_state=0).fit(X)
    saved = json.dumps([model.cluster_centroids_.tolist(), model.gamma_, model.categorical_])
    loaded = KPrototypes.from_centres(*json.loads(saved), backend=backend)
    assert loaded.transform(X.to_numpy()).tolist() == model.transform(X).tolist()


@each_start
def test_fewer_distinct_rows_than_clusters(backend, init):
    with pytest.warns(ConvergenceWarning, match="2 centres match every row") as caught:
        model = KModes(4, init=init, backend=backend).fit([[3], [3], [3], [8], [8]])
    assert (model.cost_, len(caught)) == (0, 1)


@each_start
def test_duplicates_and_weights(backend, init):
    options = {"init": init, "n_init": 1, "random_state": 0, "backend": backend}
    assert KModes(3, **options).fit([[0]] * 30 + [[5], [9]]).cost_ == 0
    model = KPrototypes(2, **options).fit([[0], [6], [900]], sample_weight=[1, 1, 0])
    assert sorted(model.cluster_centroids_.tolist()) == [[0], [6]]
    assert KPrototypes(1, **options).fit([[0], [4]], sample_weight=[3, 1]).cost_ == 12


def test_constant_numbers_leave_the_categories_in_charge():
    assert KPrototypes(2).fit([[0.1, "a"], [0.1, "b"], [0.1, "b"]]).gamma_ == 1


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"categorical": [1]}, PEOPLE, "column 3 is not all numbers"),
        ({"categorical": [4]}, PEOPLE, "not one of the 4 columns"),
        ({"categorical": ["home"]}, PEOPLE, "not one of the 4 columns"),
        ({}, np.array(PEOPLE), "array of text"),
        ({}, [["a", 1], ["b", np.inf]], "infinity at row 1, column 1"),
        ({}, [["a", 1], ["b"]], "ragged"),
        ({}, pd.DataFrame({"day": pd.date_range("2020", periods=3)}), "holds times"),
        ({}, PEOPLE[:1], "too few rows"),
        ({"init": "best"}, PEOPLE, "init must be one of"),
        ({"init": PEOPLE}, PEOPLE, "init gives 4 centres"),
        ({"init": [[1], [2]]}, PEOPLE, "have 1 columns"),
        ({"gamma": -1}, PEOPLE, "gamma"),
        ({"n_init": 0}, PEOPLE, "n_init"),
    ],
)
def test_bad_input_gets_a_clear_error(options, X, message):
    with pytest.raises(ValueError, match=message):
        KPrototypes(2, **options).fit(X)


def test_predict_refuses_other_categorical_columns():
    model = KPrototypes(2).fit(PEOPLE)
    assert model.predict(PEOPLE, categorical=[1, 3]).tolist() == model.labels_.tolist()
    with pytest.raises(ValueError, match="used in fit"):
        model.predict(PEOPLE, categorical=[1])


def test_a_tied_vote_goes_to_the_category_that_sorts_first(backend):
    X = [["b", 10], ["a", 9], [None, None]]
    assert KModes(1, backend=backend).fit(X).cluster_centroids_.tolist() == [["a", 9]]


@pytest.mark.parametrize("new", [0, 300, -1, 10**9])
def test_any_whole_number_not_seen_before_is_a_mismatch(backend, new):
    model = KModes(1, backend=backend).fit(np.array([[44, 2]], np.uint8))
    assert model.transform(np.array([[new, 2]])).tolist() == [[1]]
    assert model.score(np.array([[new, 2]]), sample_weight=3) == -3


def test_more_starts_never_cost_more_and_cao_needs_no_seed():
    X = np.random.default_rng(0).integers(4, size=(300, 8))
    costs = [KModes(5, n_init=n_init).fit(X).cost_ for n_init in (1, 3, 10, 30)]
    assert costs == sorted(costs, reverse=True)
    assert costs[0] > costs[-1] == KModes(5, random_state=7).fit(X).cost_


def test_a_column_that_only_weightless_rows_have_is_unknown(backend):
    model = KPrototypes(2, backend=backend, random_state=0)
    model.fit([["a", None, None], ["b", None, None], ["c", 5.0, "z"]], sample_weight=[1, 1, 0])
    assert pd.isna(model.cluster_centroids_[:, 1:]).all()


def test_a_missing_duration_is_no_number():
    X = np.array([[1, 1], [1, 3], [1, "NaT"]], object).astype("timedelta64[ns]")
    assert KPrototypes(1, categorical=[0]).fit(X).cluster_centers_[0, 1] == 2


@pytest.mark.parametrize("unit", [1e-3, 1, 1e5])
def test_the_default_gamma_hears_the_categories_in_any_units(unit):
    kinds, amounts = np.arange(200) % 2, np.random.default_rng(0).normal(size=200) * unit
    X = pd.DataFrame({"amount": amounts} | {name: np.take(["no", "yes"], kinds) for name in "abcd"})
    labels = KPrototypes(2, random_state=0).fit_predict(X)
    assert np.array_equal(labels != labels[0], kinds)
