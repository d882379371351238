import numpy as np
import pytest
from sklearn.datasets import make_circles
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score, pairwise_distances
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.estimator_checks import parametrize_with_checks

from twinclust import KernelKMeans, KMeans

RINGS, RING = make_circles(200, factor=0.3, noise=0.05, random_state=0)
NEW, NEW_RING = make_circles(90, factor=0.3, noise=0.05, random_state=1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(
    [KernelKMeans(3, n_init=2)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "a random start depends on the order of the rows"
    },
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("unit", [1, 1e-5, 1e8])
@pytest.mark.parametrize("seed", range(5))
def test_the_defaults_separate_two_rings_in_any_units(unit, seed):
    model = KernelKMeans(2, random_state=seed).fit(RINGS * unit)
    assert adjusted_rand_score([*RING, *NEW_RING], [*model.labels_, *model.predict(NEW * unit)]) == 1


@pytest.mark.parametrize("init", ["k-means++", "random"])
@pytest.mark.parametrize("kernel", ["rbf", "polynomial", "linear"])
def test_backends_agree_and_predict_repeats_an_unfinished_fit(init, kernel):
    options = {"kernel": kernel, "init": init, "n_init": 2, "max_iter": 1, "random_state": 0}
    ours, plain = (KernelKMeans(5, backend=name, **options).fit(NEW) for name in ("fast", "reference"))
    assert ours.inertia_ == plain.inertia_
    assert list(ours.labels_) == list(plain.labels_) == list(ours.predict(NEW)) == list(plain.predict(NEW))


@pytest.mark.parametrize("shift", [0, 1.7e9])
def test_a_linear_kernel_is_k_means_however_far_from_the_origin(backend, shift):
    X, start = NEW + shift, [*range(4), *[-1] * 86]
    ours = KernelKMeans(4, kernel="linear", init=start, backend=backend).fit(X)
    theirs = KMeans(4, init=X[:4], tol=0).fit(X)
    assert list(ours.labels_) == list(theirs.labels_)
    assert list(ours.predict(RINGS + shift)) == list(theirs.predict(RINGS + shift))


def test_a_precomputed_kernel_fits_and_predicts(backend):
    named = KernelKMeans(2, gamma=4, n_init=2, random_state=0).fit(NEW)
    given = KernelKMeans(2, kernel="precomputed", n_init=2, random_state=0, backend=backend)
    assert list(given.fit_predict(rbf_kernel(NEW, gamma=4))) == list(named.labels_)
    assert list(given.predict(rbf_kernel(RINGS, NEW, gamma=4))) == list(named.predict(RINGS))


def test_a_row_gets_the_same_label_in_any_batch(monkeypatch):
    monkeypatch.setattr("twinclust.models.kernel_kmeans.PIECE", 1)
    model = KernelKMeans(6, random_state=0).fit(NEW)
    assert list(model.predict(RINGS)) == [model.predict([row])[0] for row in RINGS]


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_fewer_distinct_rows_than_clusters_stop_at_once(backend, init):
    with pytest.warns(ConvergenceWarning, match="only 2 clusters"):
        model = KernelKMeans(4, init=init, random_state=0, backend=backend).fit([[3], [3], [3], [8], [8]])
    assert (model.inertia_, model.n_iter_) == (0, 1)


def test_rare_rows_among_duplicates_get_their_clusters(backend):
    model = KernelKMeans(3, init="random", n_init=1, random_state=0, backend=backend)
    assert sorted(np.bincount(model.fit_predict([[0]] * 30 + [[5], [9]]))) == [1, 1, 30]


def test_a_matrix_that_cannot_fit_is_refused_before_any_work(backend):
    with pytest.raises(MemoryError, match=r"10,000,000 rows would take 800,000\.0 GB.*fit on a sample"):
        KernelKMeans(2, backend=backend).fit(np.broadcast_to(1.0, (10_000_000, 2)))


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"kernel": "precomputed"}, NEW, "must be square"),
        ({"kernel": "precomputed"}, np.tri(90), "not symmetric"),
        ({"kernel": "precomputed"}, pairwise_distances(NEW), "not distances"),
        ({"kernel": "linear"}, NEW * 1e70, "rescale"),
        ({}, NEW * 1e-170, "rescale"),
        ({"init": [0] * 90}, NEW, "each cluster from 0 to 1"),
        ({"init": "first"}, NEW, "init must be one of"),
        ({"n_init": 0}, NEW, "n_init"),
    ],
)
def test_bad_input_gets_a_clear_error(backend, options, X, message):
    with pytest.raises(ValueError, match=message):
        KernelKMeans(2, backend=backend, **options).fit(X)


@pytest.mark.parametrize("kernel", ["rbf", "polynomial", "linear"])
def test_whole_weights_count_as_repeated_rows(backend, kernel):
    weights, start = np.arange(90) % 4, np.arange(90) % 3
    weighted = KernelKMeans(3, kernel=kernel, init=start, backend=backend).fit(NEW, sample_weight=weights)
    repeated = KernelKMeans(3, kernel=kernel, init=start.repeat(weights)).fit(NEW.repeat(weights, axis=0))
    assert list(weighted.labels_) == list(weighted.predict(NEW)) == list(repeated.predict(NEW))
    assert weighted.inertia_ == pytest.approx(repeated.inertia_)


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_a_weightless_row_is_no_centre(backend, init):
    model = KernelKMeans(2, kernel="linear", init=init, n_init=1, random_state=0, backend=backend)
    near, middle, far = model.fit_predict([[0], [6], [900]], sample_weight=[1, 1, 0])
    assert (near != middle == far, model.inertia_) == (True, 0)
