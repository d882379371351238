"""Gaussian mixtures against published figures, scikit-learn, and inputs that break other libraries."""

import signal
import tracemalloc
import warnings
from fractions import Fraction

import numpy as np
import pytest
from sklearn import mixture as theirs
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from tests.awkward import groups
from twinclust import GaussianMixture, fast
from twinclust.contract.mixture import COVARIANCE_TYPES

each_type = pytest.mark.parametrize("covariance_type", COVARIANCE_TYPES)
TWO_GROUPS = np.random.default_rng(0).normal(size=(60, 2)) + np.repeat([[0], [10]], 30, axis=0)


@pytest.mark.parametrize(("covariance_type", "k", "known"), [("full", 2, -1130.264), ("tied", 3, -1126.326)])
def test_old_faithful_reaches_mclusts_likelihood(shared, backend, covariance_type, k, known):
    X = np.loadtxt(shared / "classic" / "faithful.csv", delimiter=",", skiprows=1, usecols=(1, 2))
    for seed in range(10 if backend == "fast" else 1):
        model = GaussianMixture(k, covariance_type=covariance_type, random_state=seed, backend=backend).fit(X)
        assert model.score(X) * len(X) == pytest.approx(known, abs=0.02)


def test_iris_reaches_mclusts_likelihood(backend):
    X = load_iris().data
    model = GaussianMixture(3, random_state=0, backend=backend).fit(X)
    assert model.score(X) * len(X) == pytest.approx(-180.185, abs=0.02)


@each_type
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_steps_are_scikit_learns(backend, covariance_type):
    X = groups(np.random.default_rng(0), 300, 3)
    shape = {"full": np.array([np.eye(3)] * 4), "tied": np.eye(3), "diag": np.ones((4, 3))}
    options = {"covariance_type": covariance_type, "reg_covar": 0, "tol": 0, "max_iter": 5}
    options |= {"weights_init": [0.1, 0.2, 0.3, 0.4], "means_init": X[:4]}
    options["precisions_init"] = shape.get(covariance_type, np.ones(4)) / 2
    ours, peer = (
        GaussianMixture(4, backend=backend, **options).fit(X),
        theirs.GaussianMixture(4, **options).fit(X),
    )
    for name in ("weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_", "lower_bound_"):
        assert np.shape(getattr(ours, name)) == np.shape(getattr(peer, name))
        np.testing.assert_allclose(getattr(ours, name), getattr(peer, name), rtol=1e-9)
    for name in ("predict", "predict_proba", "score_samples", "score", "aic", "bic"):
        np.testing.assert_allclose(getattr(ours, name)(X), getattr(peer, name)(X), rtol=1e-8)


@each_type
def test_the_likelihood_never_falls(covariance_type):
    X = groups(np.random.default_rng(1), 2000, 3)
    model = GaussianMixture(5, covariance_type=covariance_type, reg_covar=0, random_state=0).fit(X)
    assert model.n_iter_ > 5
    assert np.diff(model.lower_bounds_).min() > 0
    assert model.score(X) > model.lower_bound_


@each_type
def test_float32_far_from_the_origin(backend, covariance_type):
    model = GaussianMixture(covariance_type=covariance_type, backend=backend)
    model.fit(np.float32([[19999], [20001]]))
    assert model.covariances_.item() == pytest.approx(1, abs=2e-6)


@pytest.mark.parametrize("first_weight", [1e-30, 1.0])
def test_a_variance_keeps_its_digits(twin, first_weight):
    """Far from the origin, and in blocks that open with a weightless outlier or hold nothing else."""
    rng = np.random.default_rng(0)
    values, weights = 1e6 + rng.normal(size=900), rng.random(900)
    if first_weight < 1:
        values[:257], weights[:257] = 1e15, first_weight
    mean = sum(map(Fraction.__mul__, map(Fraction, values), map(Fraction, weights))) / sum(
        map(Fraction, weights)
    )
    variance = np.average([float(Fraction(x) - mean) ** 2 for x in values], weights=weights)
    found = twin.em(values[:, None], [[0]], weights, max_iter=0, reg_covar=0).mixture
    assert found.means[0][0] == pytest.approx(float(mean), rel=1e-15)
    assert found.covariances[0][0][0] == pytest.approx(variance, rel=1e-9)


@each_type
@pytest.mark.parametrize("unit", [1e-90, 1e-5, 1e8, 1e90])
def test_units_change_nothing(backend, covariance_type, unit):
    X = np.column_stack([TWO_GROUPS, np.full(60, 0.1), np.arange(60) // 30])
    one, other = (
        GaussianMixture(2, covariance_type=covariance_type, random_state=0, backend=backend).fit(X * scale)
        for scale in (1, unit)
    )
    assert adjusted_rand_score(other.predict(X * unit), X[:, 3]) == 1
    np.testing.assert_allclose(other.covariances_ / unit**2, one.covariances_, rtol=1e-6, atol=1e-15)


@pytest.mark.parametrize("gap", [1e3, 1e9])
def test_the_space_between_clusters_does_not_swamp_their_variances(backend, gap):
    X = TWO_GROUPS + np.repeat([[0], [gap]], 30, axis=0)
    model = GaussianMixture(2, covariance_type="diag", means_init=X[[0, -1]], backend=backend).fit(X)
    np.testing.assert_allclose(model.covariances_, [X[:30].var(axis=0), X[30:].var(axis=0)], rtol=1e-4)


@pytest.mark.parametrize("unit", [1e-5, 1e8])
def test_units_change_nothing_where_the_sample_misses_a_rare_value(backend, unit):
    rare = np.arange(2048) % 64 == 1
    X = np.where(rare, np.random.default_rng(0).normal(10, 1, 2048), 0)[:, None] * unit
    model = GaussianMixture(2, means_init=[[0], [10 * unit]], backend=backend).fit(X)
    assert model.predict(X).tolist() == rare.tolist()
    assert model.covariances_[1, 0, 0] == pytest.approx(X[rare].var(), rel=1e-3, abs=0)
    assert 1e-5 < model.covariances_[0, 0, 0] / unit**2 < 1e-4


def test_collinear_columns_in_large_units(backend):
    X = TWO_GROUPS[:, [0, 0]] * 1e9
    labels = GaussianMixture(2, random_state=0, backend=backend).fit_predict(X)
    assert adjusted_rand_score(labels, np.arange(60) // 30) == 1


def test_a_singular_covariance_says_to_regularise(backend):
    with pytest.raises(ValueError, match="raise reg_covar"):
        GaussianMixture(reg_covar=0, backend=backend).fit([[1, 5], [2, 5]])


@each_type
def test_fewer_distinct_rows_than_components(backend, covariance_type):
    model = GaussianMixture(4, covariance_type=covariance_type, random_state=0, backend=backend)
    with pytest.warns(ConvergenceWarning, match="only 2 of 4") as caught:
        model.fit([[0.1], [0.1], [0.1], [8], [8]])
    assert len(caught) == 1
    assert sorted(zip(model.weights_, model.means_[:, 0], strict=True))[2:] == [(0.4, 8), (0.6, 0.1)]


@each_type
def test_a_weight_is_a_number_of_copies(backend, covariance_type):
    X, copies = groups(np.random.default_rng(2), 90, 2), np.arange(90) % 3
    X[0] = 1e6  # it has no weight
    model = GaussianMixture(2, covariance_type=covariance_type, means_init=X[1:3], tol=1e-3, backend=backend)
    weighted = model.fit(X, sample_weight=copies).covariances_, model.bic(X, sample_weight=copies)
    X = X.repeat(copies, axis=0)
    np.testing.assert_allclose(model.fit(X).covariances_, weighted[0], rtol=1e-9)
    assert model.bic(X) == pytest.approx(weighted[1])


def test_a_row_is_judged_alike_in_any_batch():
    X = groups(np.random.default_rng(3), 10_000, 5)
    model = GaussianMixture(4, tol=1e-2, random_state=0)
    assert model.fit_predict(X).tolist() == model.fit(X).predict(X).tolist()
    assert model.predict_proba(X[777:778]).tolist() == model.predict_proba(X)[777:778].tolist()


def test_sizes_beyond_float64_say_to_rescale(backend):
    with pytest.raises(ValueError, match="rescale"):
        GaussianMixture(backend=backend, means_init=[[0, 0]]).fit(TWO_GROUPS * 1e-200)
    with pytest.raises(ValueError, match="rescale"):
        GaussianMixture(backend=backend).fit(TWO_GROUPS * 1e-90).predict([[1e90, 0]])


def test_matrices_too_large_are_refused_at_once(backend):
    with pytest.raises(ValueError, match='covariance_type="diag"'):
        GaussianMixture(backend=backend).fit(np.ones((2, 20_000)))


def test_a_fit_copies_neither_float32_rows_nor_their_shares():
    X = np.random.default_rng(0).random((200_000, 16), np.float32)
    tracemalloc.start()
    with warnings.catch_warnings(action="ignore"):
        GaussianMixture(16, means_init=X[:16], max_iter=1, n_jobs=2).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 3


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
@pytest.mark.parametrize("simd", [True, False])
def test_ctrl_c_stops_a_fit_and_the_next_one_works(simd):
    X = groups(np.random.default_rng(0), 20_000, 8)
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with fast.settings(simd=simd), pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            fast.em(X, X[:8], max_iter=10**9, tol=0)
    finally:
        signal.signal(signal.SIGALRM, handler)
    assert fast.em(X, X[:8], max_iter=1).iterations == 1


def test_rounding_in_a_constant_column_is_no_signal(backend):
    totals = 1 + np.random.default_rng(0).integers(-2, 3, 60) * 2.0**-52
    noisy, clean = (
        GaussianMixture(2, random_state=0, backend=backend).fit(np.c_[TWO_GROUPS, column])
        for column in (totals, np.ones(60))
    )
    assert noisy.lower_bound_ == pytest.approx(clean.lower_bound_)
