"""The k-means family on sparse rows: twin against twin, against the dense rows, and against scikit-learn."""

import tracemalloc
from fractions import Fraction
from math import fsum
from random import Random

import numpy as np
import pytest
import sklearn.cluster
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from tests.routes import assert_routes_agree, assert_same_bits, routes_taken
from tests.sparse.tables import KINDS, ROUTES, documents, table
from twinclust import BisectingKMeans, KMeans, KMeansOutlierDetector, fast, kmeans_plusplus, reference
from twinclust.contract.kmeans import METRICS
from twinclust.models.starts.kmeans import STARTS

TWINS = pytest.mark.parametrize("twin", [reference, fast], ids=["reference", "fast"])
FORMATS = [
    getattr(sparse, f"{name}_{kind}")
    for name in ["csr", "csc", "coo", "lil", "dok", "bsr"]
    for kind in ("matrix", "array")
]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("kind", KINDS)
def test_the_twins_agree_on_every_route(kind, metric):
    X = table(kind, 45, 21, empty_rows=metric != "cosine")
    for weights in (None, np.random.default_rng(0).choice([0, 0.1, 1, 3e7], 45)):

        def everything(twin, weights=weights):
            centres = X[[0, 1, 2, 2, 3]].toarray()  # the copy leaves a cluster empty
            fit = twin.RefinableLloyd(X, centres, weights, metric)
            fit.update()
            return [
                twin.lloyd(X, centres, weights, metric, 4),
                fit.survey(7),
                fit.sizes(),
                twin.centre_distances(X, fit.centres, metric),
                twin.inertia(X, fit.centres, weights, metric),
                twin.kmeans_plusplus(X, 4, Random(0), weights, metric),
                twin.farthest_first(X, 4, 1, weights, metric),
                twin.far_random(X, 4, Random(0), weights, metric),
            ]

        assert_same_bits(everything, ROUTES)


@pytest.mark.parametrize("kind", KINDS)
def test_the_twins_agree_on_a_mini_batch_whose_clusters_use_different_columns(kind):
    X, weights = table(kind, 14, 60), np.random.default_rng(0).choice([0, 0.1, 1, 3e7], 14)
    centres = np.vstack([X[:4].toarray(), np.full(60, -1e3)])  # the last wins no row
    centres[:4, 1::2] = -0.0
    before = centres.tobytes()
    assert_same_bits(lambda twin: twin.mini_batch_step(X, centres, [0, 1, 2, 300, 0], weights), ROUTES)
    assert centres.tobytes() == before


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.tuples(*[st.just(0.0) | st.floats(-1e100, 1e100) | st.floats(-2, 2)] * 2), min_size=1))
def test_a_distance_is_the_exact_sum_of_the_rounded_squares(columns):
    row, centre = np.transpose(columns)
    X, expected = sparse.csr_array([row]), fsum((x - c) * (x - c) for x, c in columns)
    found = assert_same_bits(
        lambda twin: [twin.inertia(X, [centre]), twin.centre_distances(X, [centre])], ROUTES
    )
    assert found == [expected, [[np.sqrt(expected)]]]


@TWINS
def test_a_mean_is_exact(twin):
    X = sparse.csr_array([[0.1, 0], [0.2, 0], [0, 0]])
    mean = float((Fraction(0.1) + Fraction(0.2)) / 3)
    assert list(twin.lloyd(X, [[1, 1]]).centres[0]) == [mean, 0]


@pytest.mark.parametrize("k", [1, 2, 8, 17, 40, 70])
def test_the_screen_changes_no_label_and_spares_most_distances(k):
    X, _ = documents(300, 400)
    centres = X[:k].toarray()
    assert_routes_agree(lambda twin: twin.lloyd(X, centres, max_iter=3), ROUTES)
    tally = fast.Tally()
    with fast.settings(tally=tally):
        fast.lloyd(X, centres)
    assert tally.routes == ["sparse float32 screen"] and tally.avoided > 0.9
    assert routes_taken(lambda twin: twin.lloyd(X, centres), screen="off") == ["sparse loop"]


def test_lloyd_finds_what_scikit_learn_finds():
    X, _ = documents(500, 800)
    start = X[:6].toarray() + X[6:12].toarray() * np.linspace(0.2, 0.7, 6)[:, None]
    ours, theirs = (cls(6, init=start, n_init=1, tol=0).fit(X) for cls in (KMeans, sklearn.cluster.KMeans))
    assert (ours.labels_ == theirs.labels_).all()
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-12)
    np.testing.assert_allclose(ours.transform(X), theirs.transform(X))
    assert ours.score(X) == pytest.approx(theirs.score(X))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    "model",
    [
        *(KMeans(3, init=init) for init in STARTS if init != "canopy"),
        BisectingKMeans(4),
        KMeansOutlierDetector(2),
    ],
    ids=str,
)
def test_an_estimator_does_on_either_backend_what_it_does_on_the_dense_rows(model, metric):
    X = sparse.csr_array(
        table("positive", 30, 6, empty_rows=False).toarray() + np.eye(30, 6) + [0.5, 0, 0, 0, 0, 0]
    )
    model.set_params(metric=metric, random_state=0)
    fits = [
        (model.set_params(backend=backend).fit(rows).cluster_centers_, model.predict(rows))
        for backend, rows in [("fast", X), ("reference", X), ("fast", X.toarray())]
    ]
    np.testing.assert_equal(fits[0], fits[1])
    np.testing.assert_allclose(fits[0][0], fits[2][0], atol=1e-12)
    np.testing.assert_equal(fits[0][1], fits[2][1])


@pytest.mark.parametrize("as_format", FORMATS, ids=lambda as_format: as_format.__name__)
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32])
def test_every_format_and_type_gives_one_answer(as_format, dtype):
    dense = table("counts", 30, 8).toarray().astype(dtype)
    expected = KMeans(3, random_state=0).fit(sparse.csr_array(dense.astype(float)))
    found = KMeans(3, random_state=0).fit(as_format(dense))
    np.testing.assert_equal(found.cluster_centers_, expected.cluster_centers_)
    assert found.score(as_format(dense)) == -expected.inertia_
    centres, rows = kmeans_plusplus(as_format(dense), 3, random_state=0)
    np.testing.assert_equal(centres, dense[rows])


@TWINS
def test_cells_may_be_unsorted_repeated_or_zero_and_are_left_so(twin):
    X = sparse.csr_array(([1.0, 2.0, 3.0, 0.0, 5.0], [2, 0, 2, 1, 0], [0, 3, 5]), shape=(2, 3))
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    assert np.ravel(twin.centre_distances(X, [[2, 0, 4]])).tolist() == [0, 5]
    assert X.indices.tolist() == [2, 0, 2, 1, 0] and X.data.tolist() == [1, 2, 3, 0, 5]


@TWINS
def test_rows_of_nothing_but_zeros_are_one_cluster(twin):
    assert twin.lloyd(sparse.csr_array((3, 2)), [[1, 1]]) == ([[0, 0]], [0, 0, 0], 0, 1)


@pytest.mark.parametrize("backend", ["fast", "reference"])
@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([[1, 0], [0, np.nan]], {}, "X contains NaN at row 1, column 1"),
        ([[0, 0], [1e101, 0]], {}, "at row 1, column 0, beyond"),
        ([[0, 0], [1e-150, 0]], {}, "rescale"),
        ([[1, 0], [0, 0]], {"metric": "cosine"}, "row 1 of X is zero"),
        ([[1j, 0], [0, 1]], {}, "not real numbers"),
        (np.empty((0, 2)), {}, "empty"),
        ([[1, 0], [0, 1]], {"init": "canopy"}, "needs dense rows"),
        ([[1, 0], [0, 1]], {"algorithm": "full"}, "algorithm must be one of"),
        ([[1, 0], [0, 1]], {"copy_x": "no"}, "copy_x must be True or False"),
    ],
)
def test_bad_input_is_refused(backend, rows, options, message):
    with pytest.raises(ValueError, match=message):
        KMeans(2, backend=backend, **options).fit(sparse.csr_array(np.array(rows)))


@TWINS
def test_a_column_beyond_the_shape_is_refused(twin):
    X = sparse.csr_array(np.eye(3))
    X.indices[1] = 3
    with pytest.raises(ValueError, match="malformed"):
        twin.nearest_centres(X, np.eye(3))


@pytest.mark.parametrize(
    "model", [KMeans(3), KMeans(3, metric="cosine"), BisectingKMeans(3), KMeansOutlierDetector(2)], ids=str
)
def test_memory_follows_the_non_zeros(model):
    X, _ = documents(2000, 10_000, length=20, topics=3)
    tracemalloc.start()
    model.set_params(random_state=0).fit(X).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 10_000 * 8 / 10


def test_refinement_finds_every_topic_though_a_centre_on_one_document_wins_no_other():
    rng = np.random.default_rng(0)
    topics = np.arange(600) % 6
    words = np.hstack(
        [rng.integers(3000, size=(600, 30)), rng.integers(30, size=(600, 10)) + 30 * topics[:, None]]
    )
    X = sparse.csr_array((np.ones(words.size), (np.arange(600).repeat(40), words.ravel())))
    for seed in range(3):
        assert adjusted_rand_score(topics, KMeans(6, random_state=seed).fit_predict(X)) > 0.98
