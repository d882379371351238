"""k-medoids: the twins, the estimator, and its search by samples."""

import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from tests.awkward import MAKERS, groups, lattice, tables
from tests.awkward_metrics import ON_ROWS, outside_distances, rows_for
from tests.routes import EXACT_ROUTES, assert_routes_agree, assert_same_bits, routes_taken
from twinclust import KMedoids, fast
from twinclust.models import kmedoids

X = groups(np.random.default_rng(0), 70, 3)
LONG = groups(np.random.default_rng(1), 1500, 4)


@pytest.mark.parametrize("maker", MAKERS)
@settings(max_examples=4)
@given(data=st.data())
def test_the_twins_agree_on_awkward_tables(maker, data):
    points, weights, rng = data.draw(tables(maker, most_rows=70))
    start = rng.permutation(len(points))[: rng.integers(1, 7)]
    assert_same_bits(lambda twin: twin.kmedoids(points, start, weights), EXACT_ROUTES, may_refuse=True)


@pytest.mark.parametrize("metric", ON_ROWS)
def test_the_twins_agree_under_every_metric(metric):
    rows = rows_for(metric, groups(np.random.default_rng(0), 40, 33))
    assert_same_bits(lambda twin: twin.kmedoids(rows, [0, 1, 2], metric=metric), EXACT_ROUTES)
    assert_same_bits(lambda twin: twin.kmedoids(rows[:9], [0, 1], None, metric, 1, rows), EXACT_ROUTES)


@pytest.mark.parametrize(("columns", "route"), [(3, "SIMD blocks"), (40, "stored distances")])
def test_every_route_agrees_on_many_ties(columns, route):
    rows = lattice(np.random.default_rng(0), 200, columns)

    def call(twin):
        return twin.kmedoids(rows, range(9), metric="manhattan")

    assert_routes_agree(call, EXACT_ROUTES)
    assert routes_taken(call) == [route] and routes_taken(call, simd=False) == ["plain loop"]


def test_no_single_swap_is_left_that_would_help(twin):
    fit, distances = twin.kmedoids(X, [0, 1, 2, 3]), cdist(X, X)
    assert fit.inertia == pytest.approx(distances[fit.medoids].min(axis=0).sum())
    assert np.array_equal(fit.labels, distances[fit.medoids].argmin(axis=0))
    for medoid, row in product(range(4), range(len(X))):
        swapped = [*np.delete(fit.medoids, medoid), row]
        assert distances[swapped].min(axis=0).sum() >= fit.inertia - 1e-9


def test_it_swaps_as_fasterpam_does():
    peer, distances = pytest.importorskip("kmedoids"), cdist(LONG[:400], LONG[:400])
    for start in np.random.default_rng(0).permutation(400)[:40].reshape(5, 8):
        theirs = peer.fasterpam(distances, start.copy(), n_cpu=1)
        assert fast.kmedoids(LONG[:400], start).inertia == pytest.approx(theirs.loss, rel=1e-12)


def test_a_small_gain_beside_large_distances_is_not_lost():
    rows = [[0], [1], [2], [1e17], [-1e17]]
    distances = np.abs(np.subtract.outer(*[np.ravel(rows)] * 2))
    fit = assert_same_bits(lambda twin: twin.kmedoids(distances, [0], metric="precomputed"), EXACT_ROUTES)
    assert fit[0] == [1]


@pytest.mark.parametrize(("start", "inertia"), [([0, 1], 3), ([0], np.inf)])
def test_rows_out_of_reach_are_reached_first(start, inertia):
    rows = [[0, np.nan], [1, np.nan], [2, np.nan], [np.nan, 5], [np.nan, 6]]
    fit = assert_same_bits(lambda twin: twin.kmedoids(rows, start, metric="nan_euclidean"), EXACT_ROUTES)
    assert fit[2] == pytest.approx(inertia * 2**0.5)


@pytest.mark.parametrize("start", [[], [0, 0], [70], [-1], [0.5]])
def test_a_bad_start_is_refused(twin, start):
    with pytest.raises(ValueError, match="medoid"):
        twin.kmedoids(X, start)


def test_ruspini_has_its_four_groups(shared):
    rows = np.loadtxt(shared / "classic" / "ruspini.csv", delimiter=",", skiprows=1)[:, 1:]
    assert sorted(np.bincount(KMedoids(4, random_state=0).fit_predict(rows))) == [15, 17, 20, 23]


@pytest.mark.parametrize("sample_size", [None, 30])
@pytest.mark.parametrize("metric", [*ON_ROWS, "canberra", lambda a, b: abs(a - b).sum()])
def test_any_metric_labels_every_row_alike_on_both_backends(metric, sample_size):
    rows = rows_for(metric, X[:45]) if metric in ON_ROWS else X[:45]
    options = {"metric": metric, "sample_size": sample_size, "random_state": 0}
    model, other = (KMedoids(3, backend=name, **options).fit(rows) for name in ("fast", "reference"))
    assert np.array_equal(model.medoid_indices_, other.medoid_indices_) and model.inertia_ == other.inertia_
    distances = outside_distances(metric, rows)[:, model.medoid_indices_]
    assert model.transform(rows) == pytest.approx(distances, abs=1e-6)
    assert np.array_equal(model.predict(rows), model.labels_)
    assert model.inertia_ == pytest.approx(-model.score(rows)) == pytest.approx(distances.min(axis=1).sum())


def test_precomputed_distances_give_the_same_model():
    distances = fast.pairwise_distances(X)
    model = KMedoids(3, metric="precomputed", sample_size=10, init=[0, 1, 2]).fit(distances)
    assert np.array_equal(model.labels_, KMedoids(3, init=[0, 1, 2]).fit_predict(X))
    assert np.array_equal(model.predict(distances[:9]), model.labels_[:9])


def test_gower_takes_a_mixed_frame_with_gaps():
    frame = pd.DataFrame({"age": [20, 22, 24, 60, None, 64, 62], "plan": [*"aaabbbb"]}, index=[*"tuvwxyz"])
    model = pickle.loads(pickle.dumps(KMedoids(2, metric="gower", init=[0, 3]).fit(frame)))
    assert model.labels_.tolist() == [0, 0, 0, 1, 1, 1, 1] and model.cluster_centers_.index[0] == "u"
    assert model.predict(pd.DataFrame({"age": [25, None], "plan": ["new", "b"]})).tolist() == [0, 1]


def test_weights_count_as_copies():
    weights = np.arange(len(X)) % 3
    copies = KMedoids(1).fit(X.repeat(weights, axis=0))
    assert np.array_equal(KMedoids(1).fit(X, sample_weight=weights).cluster_centers_, copies.cluster_centers_)


@pytest.mark.parametrize("weights", [None, np.where(np.arange(1500) % 500, 1, 1e4), np.arange(1500) < 40])
def test_a_long_table_is_sampled_with_a_warning_and_loses_little(monkeypatch, weights):
    whole = KMedoids(5, random_state=0).fit(LONG, sample_weight=weights)
    monkeypatch.setattr(kmedoids, "MOST_ROWS", 1000)
    monkeypatch.setattr(kmedoids, "SAMPLE", 150)
    with pytest.warns(UserWarning, match="1,500 rows .* sample of 150"):
        models = [KMedoids(5, random_state=seed).fit(LONG, sample_weight=weights) for seed in range(3)]
    model = sorted(models, key=lambda each: each.inertia_)[1]  # so small a sample now and then misses a group
    assert (model.sample_size_, whole.sample_size_) == (150, 1500)
    assert np.array_equal(model.labels_, cdist(LONG, model.cluster_centers_).argmin(axis=1))
    assert model.inertia_ < 1.02 * whole.inertia_


@pytest.mark.parametrize("sample_size", [None, 4])
def test_too_few_distinct_rows_bring_a_warning(sample_size):
    with pytest.warns(UserWarning, match="only 2 clusters"):
        assert KMedoids(3, sample_size=sample_size).fit([[0], [1]] * 9).inertia_ == 0


def test_medoids_set_by_hand_predict_unless_the_metric_was_learnt():
    model, gower = KMedoids(2, metric="manhattan"), KMedoids(2, metric="gower")
    model.cluster_centers_ = gower.cluster_centers_ = [[0], [9]]
    assert model.predict([[1], [8]]).tolist() == [0, 1]
    with pytest.raises(ValueError, match="pickle"):
        gower.predict([[1]])


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("options", [{}, {"sample_size": 20}, {"init": [0, 1, 2]}])
def test_sparse_rows_give_the_dense_medoids(metric, options, backend):
    dense = KMedoids(3, metric=metric, random_state=0, **options).fit(X)
    model = KMedoids(3, metric=metric, random_state=0, backend=backend, **options).fit(csr_array(X))
    assert model.cluster_centers_.tolist() == dense.cluster_centers_.tolist()
    assert model.labels_.tolist() == model.predict(csr_array(X)).tolist() == dense.labels_.tolist()
    assert model.transform(X) == pytest.approx(dense.transform(X))


def test_a_row_of_no_weight_may_be_a_medoid():
    corners_and_middle = [[0, 0], [0, 2], [2, 0], [2, 2], [1, 1]]
    assert KMedoids(1).fit(corners_and_middle, sample_weight=[1, 1, 1, 1, 0]).medoid_indices_.tolist() == [4]
