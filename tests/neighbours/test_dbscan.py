"""DBSCAN and its eps, against scikit-learn, published answers and cases worked by hand."""

import pickle
import tracemalloc

import numpy as np
import pytest
from sklearn import cluster
from sklearn.datasets import load_digits, load_iris, load_wine, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score, pairwise_distances
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.awkward import groups
from tests.awkward_metrics import outside_distances, rows_for
from tests.routes import assert_same_bits
from twinclust import DBSCAN, fast, k_distances, suggest_eps
from twinclust.contract.metrics import METRICS
from twinclust.contract.results import plain

X = groups(np.random.default_rng(0), 120, 3)


def shape(shared, name):
    return [np.loadtxt(shared / "shapes" / f"{name}.{part}.gz") for part in ("data", "labels0")]


def as_seen_by(metric):
    if metric == "nan_euclidean":
        return np.where(np.arange(X.size).reshape(X.shape) % 17, X, np.nan)
    return pairwise_distances(X) if metric == "precomputed" else rows_for(metric, X)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("weights", [None, np.arange(120) % 4 * 0.75])
def test_labels_are_scikit_learns_and_predict_repeats_them(backend, metric, weights):
    rows = as_seen_by(metric)
    distances = outside_distances(metric, rows)
    eps = np.quantile(np.sort(distances)[:, 4], 0.2) + 1e-6
    ours = DBSCAN(eps, metric=metric, backend=backend).fit(rows, sample_weight=weights)
    theirs = cluster.DBSCAN(eps, metric="precomputed")
    theirs.fit(distances, sample_weight=weights)
    assert 0 < len(ours.core_sample_indices_) < len(rows)
    assert ours.labels_.tolist() == theirs.labels_.tolist()
    assert ours.core_sample_indices_.tolist() == theirs.core_sample_indices_.tolist()
    assert pickle.loads(pickle.dumps(ours)).predict(rows).tolist() == ours.labels_.tolist()
    cores = rows[theirs.core_sample_indices_, : 0 if metric == "precomputed" else None]
    assert np.array_equal(ours.components_, cores, equal_nan=True)


def test_labels_are_scikit_learns_on_every_public_shape(shared):
    files = sorted(shared.glob("shapes/*.data.gz"))
    assert files
    for file in files:
        rows = np.loadtxt(file)
        eps = suggest_eps(rows, method="knee") * 1.0001  # the knee is some pair's very distance
        assert DBSCAN(eps).fit_predict(rows).tolist() == cluster.DBSCAN(eps).fit_predict(rows).tolist(), file


def test_the_published_answer_for_iris(backend):
    labels = DBSCAN(0.42, backend=backend).fit_predict(load_iris().data)
    assert np.bincount(labels + 1).tolist() == [29, 48, 37, 36]


def test_ruspinis_four_groups_are_found(shared, backend):
    rows = np.loadtxt(shared / "classic" / "ruspini.csv", delimiter=",", skiprows=1)[:, 1:]
    labels = DBSCAN(20, min_samples=4, backend=backend).fit_predict(rows)
    assert np.bincount(labels).tolist() == [20, 23, 17, 15]


@parametrize_with_checks([DBSCAN(), DBSCAN(metric="nan_euclidean")])
def test_scikit_learns_checks(estimator, check):
    takes_sparse = estimator.__sklearn_tags__().input_tags.sparse
    if check.func.__name__.endswith("on_sparse_data") and not takes_sparse:
        pytest.skip("scikit-learn 1.6.0 runs this check whatever the estimator's tag says")
    check(estimator)


def labels_on_every_route(column, *arguments):
    return assert_same_bits(lambda twin: twin.dbscan(np.reshape(column, (-1, 1)), *arguments))[0]


def test_far_from_the_origin():
    assert labels_on_every_route(1.7e9 + np.array([0, 1, 7, 8]), 2, 2) == [0, 0, 1, 1]


def test_a_pair_exactly_eps_apart_are_neighbours():
    assert labels_on_every_route([0.8, 1.3], 0.5, 2) == [0, 0]
    assert labels_on_every_route([0.8, 1.3], np.nextafter(0.5, 0), 2) == [-1, -1]


def test_a_square_above_eps_squared_may_still_be_a_neighbours():
    assert assert_same_bits(lambda twin: twin.dbscan([[0, 0], [1, 2.0**-26]], 1, 2))[0] == [0, 0]


@pytest.mark.parametrize(("eps", "labels"), [(0, [0, 0, -1]), (1e-200, [0, 0, -1]), (1e308, [0, 0, 0])])
def test_extreme_radii(eps, labels):
    assert labels_on_every_route([1, 1, 1e100], eps, 2) == labels


def test_a_border_row_joins_the_lowest_cluster_even_if_another_is_nearer():
    assert labels_on_every_route([19, 21, 22, 23, 10, 2, -1, -2, -3], 9, 4) == [0] * 5 + [1] * 4


@pytest.mark.parametrize(
    ("weights", "label"),
    [
        ([0.1] * 10, 0),  # added in turn, they make 0.9999999999999999
        ([1 - 2.0**-53, 2.0**-54], 0),  # halfway, which rounds up
        ([1 - 2.0**-53, 2.0**-54 - 2.0**-107], -1),
        ([1 - 2.0**-53, 2.0**-54 - 2.0**-107, 1e-100], -1),
        ([1e50, 1e-100, 0], 0),
    ],
)
def test_weights_are_added_exactly_and_rounded_once(weights, label):
    assert labels_on_every_route(np.zeros(len(weights)), 1, 1, weights) == [label] * len(weights)


def test_whole_weights_are_copies():
    weights = np.arange(120) % 3 + 1
    copied = DBSCAN(0.8, min_samples=9).fit_predict(X.repeat(weights, axis=0))
    weighted = DBSCAN(0.8, min_samples=9).fit_predict(X, sample_weight=weights)
    assert copied.tolist() == weighted.repeat(weights).tolist()


@pytest.mark.parametrize("d", [1, 21, 500])
def test_any_number_of_columns(backend, d):
    rows = np.repeat([0, 5], 6)[:, None] + np.random.default_rng(0).random((12, d))
    assert DBSCAN(d**0.5, backend=backend).fit_predict(rows).tolist() == [0] * 6 + [1] * 6


def test_a_long_chain_does_not_recurse():
    assert not fast.dbscan(np.random.default_rng(0).permutation(100_000)[:, None], 1, 2).labels.any()


@pytest.mark.parametrize("metric", METRICS)
def test_with_no_core_row_all_is_noise(backend, metric):
    model = DBSCAN(1e-9, min_samples=99, metric=metric, backend=backend).fit(as_seen_by(metric))
    assert set(model.labels_) == set(model.predict(as_seen_by(metric)[:3])) == {-1}


@pytest.mark.parametrize(("spread", "eps", "least"), [(1, 0.3, 5), (1, 9, 5), (0, 1, 5), (0, 1, 10**6)])
def test_a_wide_eps_or_copies_take_little_memory_and_few_distances(spread, eps, least):
    rows = np.random.default_rng(0).random((200_000, 2)) * spread
    tracemalloc.start()
    with fast.settings(tally=(tally := fast.Tally())):
        labels = DBSCAN(eps, min_samples=least).fit_predict(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert set(labels.tolist()) == {0 if least == 5 else -1}
    assert peak < 100 * len(rows)
    assert tally.exact < 400 * len(rows)


@pytest.mark.parametrize(
    ("name", "least"),
    [("spiral", 0.9), ("target", 0.9), ("hepta", 0.9), ("lsun", 0.9), ("chainlink", 0.9), ("flame", 0.85)],
)
def test_automatic_eps_recovers_public_shapes(shared, name, least):
    rows, classes = shape(shared, name)
    assert adjusted_rand_score(classes, DBSCAN("auto").fit_predict(rows)) >= least


def test_automatic_eps_mends_crescents_that_the_knee_breaks_in_any_units():
    rows, classes = make_moons(400, noise=0.05, random_state=0)
    assert DBSCAN(suggest_eps(rows, method="knee")).fit_predict(rows).max() > 1
    model = DBSCAN("auto").fit(rows)
    assert adjusted_rand_score(classes, model.labels_) > 0.98
    assert suggest_eps(rows * 2.0**40) == model.eps_ * 2.0**40


@pytest.mark.parametrize("metric", METRICS)
def test_both_backends_suggest_the_same_eps(metric):
    rows = as_seen_by(metric)[:50, :50]
    assert suggest_eps(rows, metric=metric, backend="reference") == suggest_eps(rows, metric=metric)


@pytest.mark.parametrize(("load", "least"), [(load_digits, 0.6), (load_wine, 0.4)])
def test_automatic_eps_splits_wide_tables_that_the_knee_leaves_whole(load, least):
    rows, classes = load(return_X_y=True)
    rows = rows / rows.std(axis=0) if load is load_wine else rows
    assert adjusted_rand_score(classes, DBSCAN(suggest_eps(rows, method="knee")).fit_predict(rows)) < 0.05
    assert adjusted_rand_score(classes, DBSCAN("auto").fit_predict(rows)) >= least


def test_automatic_eps_finds_a_sparse_ring_round_a_dense_one():
    rows, classes = make_circles(240, factor=0.35, noise=0.04, random_state=0)
    assert adjusted_rand_score(classes, DBSCAN("auto").fit_predict(rows)) == 1


def test_automatic_eps_finds_the_thin_shell_of_the_atom(shared):
    rows, classes = shape(shared, "atom")
    assert adjusted_rand_score(classes, DBSCAN("auto").fit_predict(rows)) == 1


def test_the_wider_search_is_the_same_for_any_backend_or_form_of_distances():
    rows = load_wine().data / load_wine().data.std(axis=0)
    eps = suggest_eps(rows)
    assert suggest_eps(rows, backend="reference") == eps
    distances = np.linalg.norm(rows[:, None] - rows, axis=2)
    assert suggest_eps(distances, metric="precomputed") == pytest.approx(eps)
    assert suggest_eps(rows, metric=lambda a, b: np.linalg.norm(a - b)) == pytest.approx(eps)


@pytest.mark.parametrize("shape", [(3000, 2), (20_000, 2), (500, 3), (500, 20)])
@pytest.mark.parametrize("cloud", ["random", "standard_normal"])
def test_automatic_eps_leaves_one_cloud_whole_and_says_so(shape, cloud):
    with pytest.warns(UserWarning, match="no gap in density"):
        DBSCAN("auto").fit(getattr(np.random.default_rng(0), cloud)(shape))


def test_lighter_rows_need_a_wider_eps():
    assert suggest_eps(X, 5, sample_weight=np.full(120, 0.25)) == suggest_eps(X, 20) > suggest_eps(X, 5)


def test_a_core_row_is_one_whose_k_distance_is_within_eps():
    eps = suggest_eps(X, method="knee")
    assert plain(fast.dbscan(X, eps, 5).is_core) == plain(k_distances(X, 4) <= eps)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"eps": eps}, "eps") for eps in (-1, np.nan, np.inf, "knee", None, True)),
        *(({"min_samples": least}, "min_samples must be") for least in (0, 2.5, 10**30)),
        ({"metric": "hamilton"}, "metric must be"),
        ({"metric": "precomputed"}, "square"),
    ],
)
def test_bad_models_are_refused(backend, options, message):
    with pytest.raises(ValueError, match=message):
        DBSCAN(backend=backend, **options).fit(X)


@pytest.mark.parametrize("labels", [[0], [0, -1], [0, 0.5], [0, 2**31], [[0], [1]], None, "ab"])
@pytest.mark.parametrize("form", [np.array, lambda labels: labels])
def test_bad_labels_are_refused(twin, labels, form):
    with pytest.raises(ValueError, match="label"):
        twin.dbscan_predict(X[:2], form(labels), X, 1)


@pytest.mark.parametrize("copies", [2, 3, 7])
def test_copies_of_every_row_leave_the_suggested_eps_alone(copies):
    assert suggest_eps(np.repeat(X, copies, axis=0)) == suggest_eps(X)
