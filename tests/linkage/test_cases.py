"""Both twins against SciPy, published figures, and the inputs that break other libraries."""

import signal
import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from tests import awkward
from twinclust import AgglomerativeClustering, DivisiveClustering, cut_tree, fast, linkage
from twinclust.contract import memory, metrics
from twinclust.contract.linkage import CENTRE_METHODS, METHODS

each_method = pytest.mark.parametrize("method", METHODS)
NAN = float("nan")


def rows(n, d=3):
    return awkward.groups(np.random.default_rng(0), n, d)


def assert_same_tree(Z, expected):
    assert np.array_equal(Z[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    np.testing.assert_allclose(Z[:, 2], expected[:, 2], rtol=1e-9)


@each_method
def test_rows_and_their_distances_give_scipys_tree(method, backend):
    X = rows(40)
    expected = hierarchy.linkage(X, method)
    assert_same_tree(linkage(X, method, backend=backend), expected)
    assert_same_tree(linkage(pdist(X), method, backend=backend), expected)
    assert_same_tree(linkage(squareform(pdist(X)), method, "precomputed", backend=backend), expected)
    if method not in CENTRE_METHODS:
        assert_same_tree(
            linkage(X, method, "cosine", backend=backend), hierarchy.linkage(X, method, "cosine")
        )


@each_method
@pytest.mark.parametrize(("n", "d"), [(2200, 2), (700, 300)])
def test_larger_tables_give_scipys_tree(method, n, d):
    assert_same_tree(linkage(rows(n, d), method), hierarchy.linkage(rows(n, d), method))


def test_scipy_takes_our_matrix_and_cuts_it_alike(backend):
    Z = linkage(rows(30), "average", backend=backend)
    assert hierarchy.is_valid_linkage(Z) and len(hierarchy.dendrogram(Z, no_plot=True)["leaves"]) == 30
    assert len(set(hierarchy.fcluster(Z, 4, "maxclust"))) == 4
    for cut in [{}, {"n_clusters": [7, 2]}, {"height": [Z[10, 2], 3.0]}]:
        assert np.array_equal(cut_tree(Z, **cut, backend=backend), hierarchy.cut_tree(Z, **cut))


def classic(shared, name):
    return np.genfromtxt(shared / "classic" / f"{name}.csv", delimiter=",", skip_header=1)[:, 1:]


def test_the_published_answers(shared, backend):
    agriculture = classic(shared, "agriculture")
    divided = DivisiveClustering(backend=backend).fit(agriculture)
    banner = [
        1.64924,
        2.43516,
        4.85077,
        6.72309,
        2.77308,
        8.05295,
        2.22036,
        24.03539,
        5.16236,
        12.56742,
        3.14006,
    ]
    assert divided.distances_ == pytest.approx(sorted(banner), abs=1e-5)
    assert divided.coefficient_ == pytest.approx(0.871106, abs=1e-6)
    ruspini = DivisiveClustering(backend=backend).fit(classic(shared, "ruspini"))
    assert ruspini.coefficient_ == pytest.approx(0.960566, abs=1e-6)
    merged = AgglomerativeClustering(linkage="average", backend=backend).fit(agriculture)
    assert merged.coefficient_ == pytest.approx(0.781893, abs=1e-6)
    states = AgglomerativeClustering(3, linkage="complete", backend=backend)
    assert np.bincount(states.fit_predict(classic(shared, "USArrests"))).tolist() == [16, 14, 20]


def test_diana_by_hand(twin):
    # 11 is the most remote. 9 follows it, and then 6, which is 4 from the leavers and 5.5 from the rest.
    splits = [[0, 1, 1, 2], [3, 4, 2, 2], [2, 6, 5, 3], [5, 7, 11, 5]]
    assert np.array(twin.diana([[0], [1], [6], [9], [11]])).tolist() == splits


def test_an_inversion_still_cuts_into_k(backend):
    Z = linkage([(0, 0), (10, 0), (5, 9)], "centroid", backend=backend)
    assert Z[:, 2].tolist() == [10, 9]
    assert cut_tree(Z, 2, backend=backend).ravel().tolist() == [0, 0, 1]
    assert cut_tree(Z, height=9.5, backend=backend).ravel().tolist() == [0, 1, 2]


def test_several_cuts_in_one_call(backend):
    Z = linkage([[0], [1], [5]], backend=backend)
    assert cut_tree(Z, [2, 3], backend=backend).T.tolist() == [[0, 0, 1], [0, 1, 2]]


def gap_by_definition(method, X, a, b):
    """Each cluster is its rows' weights, which halve at every merge for weighted and median linkage."""
    distances = squareform(pdist(X))
    if method in ("single", "complete"):
        return {"single": np.min, "complete": np.max}[method](distances[np.ix_(a > 0, b > 0)])
    if method in ("average", "weighted"):
        return a @ distances @ b
    na, nb = np.count_nonzero(a), np.count_nonzero(b)
    return np.linalg.norm((a - b) @ X) * (np.sqrt(2 * na * nb / (na + nb)) if method == "ward" else 1)


@each_method
def test_on_a_grid_each_merge_is_a_closest_pair(method, backend):
    X = np.argwhere(np.ones((4, 3))).astype(float)
    clusters = dict(enumerate(np.eye(len(X))))
    for step, (a, b, height, _) in enumerate(linkage(X, method, backend=backend)):
        least = min(gap_by_definition(method, X, *pair) for pair in combinations(clusters.values(), 2))
        a, b = clusters.pop(a), clusters.pop(b)
        assert [height, gap_by_definition(method, X, a, b)] == pytest.approx([least, least])
        union = a + b if method in ("weighted", "median") else 1.0 * (a + b > 0)
        clusters[len(X) + step] = union / union.sum()


@each_method
def test_ties_go_to_the_lowest_rows(method, backend):
    Z = linkage([[50], [0], [51], [1], [7], [7], [7]], method, backend=backend)
    assert Z[:4, :3].tolist() == [[4, 5, 0], [6, 7, 0], [0, 2, 1], [1, 3, 1]]


@each_method
def test_data_far_from_the_origin_keeps_its_digits(method, backend):
    X = np.round(rows(20) * 1024)
    assert np.array_equal(linkage(X + 2.0**50, method, backend=backend), linkage(X, method, backend=backend))


@each_method
def test_one_row_has_no_merges(method, backend):
    assert linkage([[1, 2]], method, backend=backend).shape == (0, 4)
    assert cut_tree(np.empty((0, 4)), 1, backend=backend).tolist() == [[0]]


def test_missing_values(backend):
    X = [[0, NAN], [3, 4], [NAN, 8]]
    assert linkage(X, "single", "nan_euclidean", backend=backend)[:, 2] == pytest.approx([18**0.5, 32**0.5])
    for model in [AgglomerativeClustering(linkage="average"), DivisiveClustering()]:
        with pytest.raises(ValueError, match="rows 0 and 2 are infinitely far apart"):
            model.set_params(metric="nan_euclidean", backend=backend).fit(X)


def test_distances_given_as_rows_are_refused_unless_a_metric_is_named(twin):
    square = squareform(pdist(rows(20)))
    for build in [twin.linkage, twin.diana]:
        with pytest.raises(ValueError, match='metric="precomputed"'):
            build(square)
        assert len(build(square, metric="euclidean")) == len(build(rows(5, 5))) + 15


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1], [2]], "ward", "cosine"), "needs Euclidean"),
        (([[1], [2]], "nearest"), "method must be one of"),
        (([[1], [2]], "single", "nearest"), "metric must be one of"),
        (([[1], [NAN]], "ward"), "NaN at row 1"),
        (([[1], [1e200]], "ward"), "rescale"),
        (([[0], [1e-200]], "ward"), "rescale"),
        (([1e-200, 1, 1], "ward"), "rescale"),
        (([1, 2], "average"), "condensed"),
        (([1, -2, 3], "single"), "row 0 to row 2"),
        (([], "single"), "empty"),
        (([[1, 2], [3]], "median"), "ragged"),
        ((np.ones((2, 2, 2)), "single"), "not a real number"),
    ],
)
def test_bad_input_is_named(twin, arguments, message):
    with pytest.raises(ValueError, match=message):
        twin.linkage(*arguments)


@pytest.mark.parametrize(
    ("Z", "cut", "message"),
    [
        ([[0, 1, 1]], {}, "4 columns"),
        ([[0, 2, 1, 2]], {}, "row 0 of Z does not join"),
        ([[0, 0, 1, 2]], {}, "row 0 of Z does not join"),
        ([[0, -1, 1, 2]], {}, "row 0 of Z does not join"),
        ([[0.5, 1, 1, 2]], {}, "row 0 of Z does not join"),
        ([[NAN, 1e300, 1, 2]], {}, "row 0 of Z does not join"),
        ([[0, 1, 1, 2], [1, 2, 1, 3]], {}, "row 1 of Z does not join"),
        ([[0, 1, NAN, 2]], {}, "height"),
        ([[0, 1, 1, 2]], {"n_clusters": 3}, "too few rows"),
        ([[0, 1, 1, 2]], {"n_clusters": [1, 0]}, "at least 1"),
        ([[0, 1, 1, 2]], {"height": NAN}, "must be a number"),
        ([[0, 1, 1, 2]], {"n_clusters": 1, "height": 1}, "not both"),
    ],
)
def test_a_bad_tree_or_cut_is_named(twin, Z, cut, message):
    with pytest.raises(ValueError, match=message):
        twin.cut_tree(Z, **cut)


def test_a_chain_of_thousands_of_merges_needs_no_recursion(backend):
    Z = linkage(np.arange(5000.0)[:, None] ** 2)
    assert Z[:, 3].tolist() == list(range(2, 5001))
    assert np.bincount(cut_tree(Z, 2, backend=backend).ravel()).tolist() == [4999, 1]
    assert DivisiveClustering().fit(np.zeros((1500, 1))).linkage_matrix_[:, 3].tolist() == list(
        range(2, 1501)
    )


@each_method
def test_any_layout_is_read_and_left_unchanged(method):
    X, distances = rows(70).astype("f4"), pdist(rows(70))
    X.flags.writeable = distances.flags.writeable = False
    for other in [X.astype("f8"), np.asfortranarray(X), np.repeat(X, 2, axis=1)[:, ::2], X.tolist()]:
        assert np.array_equal(linkage(other, method), linkage(X, method))
    linkage(distances, method)
    assert np.array_equal(distances, pdist(rows(70)))


def peak_bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@each_method
def test_memory_is_linear_or_else_one_condensed_matrix(method):
    X = rows(3000)
    matrix = 0 if method in ("single", *CENTRE_METHODS) else 8 * metrics.pair_count(len(X))
    assert matrix < peak_bytes(lambda: linkage(X, method, n_jobs=2)) < matrix + 500 * len(X)


def test_a_matrix_that_cannot_fit_is_refused_with_its_size_and_another_way(twin, monkeypatch):
    monkeypatch.setattr(metrics, "memory_size", lambda: 1e9)
    X = rows(20_000, 1)
    for call in [lambda: twin.linkage(X, "average"), lambda: twin.diana(X)]:
        with pytest.raises(MemoryError, match=r"20,000 rows would take [\d.]+ GB.*'ward' or 'single'"):
            call()


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
@pytest.mark.parametrize(
    ("method", "n", "d"), [("ward", 50_000, 40), ("single", 50_000, 40), ("average", 5000, 2)]
)
def test_ctrl_c_stops_a_long_call_and_the_next_one_works(method, n, d):
    X = np.random.default_rng(0).random((n, d))
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.03)
            for _ in range(100):
                fast.linkage(X, method)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert_same_tree(linkage(X[:200], method), hierarchy.linkage(X[:200], method))


@pytest.mark.parametrize("method", METHODS[1:])
def test_the_rows_that_are_named_are_truly_out_of_reach(twin, method):
    X = np.array([[1, 2], [3, NAN], [NAN, 4]])
    distances = fast.pairwise_distances(X, metric="nan_euclidean", condensed=True)
    for given, metric in [(distances, "precomputed"), (X, "nan_euclidean")][
        : 1 + (method not in CENTRE_METHODS)
    ]:
        for shortcuts in (True, False):
            with (
                fast.settings(shortcuts=shortcuts),
                pytest.raises(ValueError, match="rows 1 and 2 are infinitely"),
            ):
                twin.linkage(given, method, metric)


@pytest.mark.parametrize("method", ["single", *CENTRE_METHODS])
def test_a_wide_table_is_not_refused_for_a_matrix_that_it_can_do_without(method, monkeypatch):
    X = rows(400, 100)
    expected = linkage(X, method)
    for module in (memory, metrics):
        monkeypatch.setattr(module, "memory_size", lambda: 1e5, raising=False)
    assert np.array_equal(linkage(X, method), expected)


def distances_looked_at(X, method):
    tally = fast.Tally()
    with fast.settings(tally=tally, threads=1):
        fast.linkage(X, method)
    return tally.screened + 32 * tally.exact  # a block of 32 estimates takes about as long as one exact


@pytest.mark.parametrize("method", CENTRE_METHODS)
def test_sorted_rows_and_placeholders_take_no_more_than_three_times_the_usual_work(method):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 2))
    usual, steps = distances_looked_at(X, method), np.arange(20_000.0)[:, None]
    with_placeholders = [np.where(rng.random(X.shape) < 0.15, value, X) for value in (-999999, 1e30)]
    for hard in [
        steps,
        steps[::-1],
        steps**2,
        *with_placeholders,
        X + 1e9 * rng.integers(3, size=(20_000, 1)),
    ]:
        assert distances_looked_at(hard, method) < 3 * usual
