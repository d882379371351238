"""KMeans and kmeans_plusplus as a scikit-learn user meets them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.awkward import groups
from twinclust import KMeans, kmeans_plusplus

X = np.round(groups(np.random.default_rng(0), 120, 4) * 8)


def bits(model):
    return model.cluster_centers_.tobytes(), model.labels_.tolist(), model.inertia_, model.n_iter_


def unaligned(array):
    moved = np.ndarray(array.shape, array.dtype, bytearray(array.nbytes + 1), offset=1)
    moved[:] = array
    return moved


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


LAYOUTS = {
    "list": np.ndarray.tolist,
    "tuples": lambda X: tuple(map(tuple, X)),
    "fortran": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "float32": lambda X: np.asfortranarray(X, np.float32),
    "float16": lambda X: X.astype(np.float16),
    "int": lambda X: X.astype(int),
    "object": lambda X: X.astype(object),
    "big-endian": lambda X: X.astype(">f8"),
    "unaligned": unaligned,
    "read-only": read_only,
    "frame": pd.DataFrame,
    "nullable frame": lambda X: pd.DataFrame(X).astype("Int64"),
}


@parametrize_with_checks(
    [KMeans(2, n_init=2)],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": "a random start depends on the order of the rows"
        for kind in ("dense", "sparse")
    },
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_bits(layout, twin):
    table = LAYOUTS[layout](X)
    assert bits(KMeans(5, random_state=0).fit(table)) == bits(KMeans(5, random_state=0).fit(X))
    assert twin.lloyd(table, table[:3], max_iter=2) == twin.lloyd(X, X[:3], max_iter=2)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("init", ["k-means++", "random", "first", X[5:9], lambda X, k, random_state: X[-k:]])
def test_both_backends_give_the_same_bits(init, metric):
    weights = np.arange(len(X)) % 3 / 10
    options = {"init": init, "n_init": 2, "metric": metric, "random_state": 1}
    slow, quick = (
        KMeans(4, backend=b, **options).fit(X, sample_weight=weights) for b in ("reference", "fast")
    )
    assert bits(slow) == bits(quick)
    assert slow.transform(X).tobytes() == quick.transform(X).tobytes()
    assert slow.score(X, sample_weight=weights) == quick.score(X, sample_weight=weights) == -quick.inertia_


def test_the_best_of_several_starts_is_kept():
    starts = iter([[[0], [1]], [[0], [30]], [[0], [1]]])
    model = KMeans(2, init=lambda *_, **__: next(starts), n_init=3, max_iter=0).fit([[0], [1], [30]])
    assert model.inertia_ == 1


@pytest.mark.parametrize("make", [int, np.int64, np.random.RandomState, np.random.default_rng])
def test_a_seed_or_a_generator_decides_the_start(make):
    first, again, other = (kmeans_plusplus(X, 6, random_state=make(seed))[1].tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_kmeans_plusplus_returns_rows_and_their_numbers(backend):
    centres, numbers = kmeans_plusplus(pd.DataFrame(X), 5, random_state=0, metric="cosine", backend=backend)
    assert np.array_equal(centres, X[numbers])
    assert len(set(numbers)) == 5


def test_a_pickled_pipeline_predicts_and_names_its_columns():
    frame = pd.DataFrame(X, columns=list("abcd"))
    pipeline = make_pipeline(StandardScaler(), KMeans(3, random_state=0)).set_output(transform="pandas")
    labels = pipeline.fit_predict(frame)
    restored = pickle.loads(pickle.dumps(pipeline))
    assert restored.predict(frame).tolist() == labels.tolist()
    assert list(restored.transform(frame).columns) == ["kmeans0", "kmeans1", "kmeans2"]
    with pytest.raises(ValueError, match="feature names"):
        restored[-1].predict(frame[list("dcba")])


def test_the_input_is_left_alone_and_not_kept():
    table, start = X.copy(), X[:3].copy()
    model = KMeans(3, init=start, max_iter=0, metric="cosine").fit(table)
    assert np.array_equal(table, X) and np.array_equal(start, X[:3])
    assert not np.shares_memory(model.cluster_centers_, start)


@pytest.mark.parametrize(("refine", "words"), [(False, "rows changed cluster"), (True, "least error")])
def test_verbose_shows_progress_and_changes_nothing(backend, capsys, refine, words):
    options = {"random_state": 0, "backend": backend, "refine": refine}
    quiet = KMeans(3, **options).fit(X)
    assert capsys.readouterr() == ("", "")
    assert bits(KMeans(3, verbose=True, **options).fit(X)) == bits(quiet)
    assert words in capsys.readouterr().err


BAD_TABLES = [
    ([[1, 2], [3, np.nan]], "NaN at row 1, column 1"),
    (np.array([[1, 2], [-np.inf, 4]], np.float32), "infinity at row 1, column 0"),
    (np.ma.masked_equal([[1, 2], [3, 4]], 3), "row 1, column 0"),
    ([[1, 2], [3]], "ragged: row 1"),
    ([], "empty"),
    ([[], []], "empty"),
    (np.empty((0, 2)), "empty|0 sample"),
    (np.arange(4.0), "2-?D"),
    (np.ones((2, 2, 2)), "dim 3|not a real number"),
    ([[1, "a"], [2, "b"]], "'a'"),
    ([[1j, 2], [3, 4]], "(?i)complex|not a real number"),
]


@pytest.mark.parametrize(("table", "cause"), BAD_TABLES)
def test_a_bad_table_is_refused_by_name(backend, twin, table, cause):
    fitted = KMeans(1, backend=backend).fit([[0, 0]])
    calls = [KMeans(1, backend=backend).fit, fitted.predict, fitted.transform, fitted.score]
    calls += [lambda X: kmeans_plusplus(X, 1, backend=backend), lambda X: twin.lloyd(X, [[0, 0]])]
    for call in calls:
        with pytest.raises((ValueError, TypeError), match=cause):
            call(table)


@pytest.mark.parametrize("value", [np.nan, -np.nan, np.inf, 2e100])
@pytest.mark.parametrize("d", [2, 96])
def test_one_bad_value_among_many_rows_is_found_by_predict(value, d):
    rows = groups(np.random.default_rng(0), 20_000, d)
    model = KMeans(30, init="first", max_iter=1).fit(rows)
    rows[12_345, 1] = value
    with pytest.raises(ValueError, match="row 12345, column 1"):
        model.predict(rows)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_clusters": 121}, "n_samples=120 is too few rows for n_clusters=121"),
        ({"n_clusters": 0}, "number of clusters"),
        ({"n_clusters": 2.5}, "number of clusters"),
        ({"init": "best"}, "init must be one of"),
        ({"init": X[:3]}, "3 centres, but n_clusters=8"),
        ({"init": X[:8, :2]}, "2 columns"),
        ({"n_init": 0}, "n_init"),
        ({"refine": "yes"}, "refine must be"),
        ({"max_iter": -1}, "max_iter"),
        ({"tol": float("nan")}, "tol"),
        ({"metric": "manhattan"}, "metric must be one of"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"random_state": -1}, "random_state"),
        ({"backend": "gpu"}, "backend must be one of"),
    ],
)
def test_a_bad_parameter_is_refused_by_name(backend, options, cause):
    with pytest.raises(ValueError, match=cause):
        KMeans(**{"backend": backend, **options}).fit(X)


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([1, 1], "2 weights for 3 rows"),
        ([1, -1, 1], "row 1"),
        ([1, 1, np.nan], "row 2"),
        ([0, 0, 0], "all weights are zero"),
        ([1, 1e60, 1], "rescale"),
        ([[1], [1], [1]], "row 0"),
    ],
)
def test_bad_weights_are_refused_by_name(backend, weights, cause):
    with pytest.raises(ValueError, match=cause):
        KMeans(1, backend=backend).fit([[0], [1], [2]], sample_weight=weights)


def test_predict_before_fit_says_so():
    with pytest.raises(NotFittedError):
        KMeans().predict(X)


@pytest.mark.parametrize("dtype", ["datetime64[D]", "timedelta64[s]"])
def test_a_missing_time_is_not_read_as_a_number(dtype):
    with pytest.raises(ValueError, match="holds times"):
        KMeans(2).fit(np.array([[1], [2], ["NaT"]], object).astype(dtype))


def test_a_start_given_as_a_dataframe_is_read_by_its_columns_names():
    table = pd.DataFrame({"a": [0, 1, 2], "b": [5, 6, 7]})
    model = KMeans(2, init=table[["b", "a"]][:2], max_iter=0).fit(table)
    assert model.cluster_centers_.tolist() == [[0, 5], [1, 6]]
