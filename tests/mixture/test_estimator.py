"""GaussianMixture as a scikit-learn user meets it."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from tests.awkward import groups
from tests.kmeans.test_estimator import LAYOUTS
from twinclust import GaussianMixture
from twinclust.contract.mixture import COVARIANCE_TYPES
from twinclust.models.starts.kmeans import STARTS

X = np.round(groups(np.random.default_rng(0), 120, 3) * 8)
each_type = pytest.mark.parametrize("covariance_type", COVARIANCE_TYPES)


def bits(model):
    return [part.tobytes() for part in model.mixture_], model.lower_bound_


def quick(k=3, **options):
    return GaussianMixture(**{"n_components": k, "tol": 1e-2, "random_state": 0} | options)


@pytest.mark.parametrize("init_params", ["kmeans", "random_from_data", *STARTS])
def test_backends_agree_from_every_start(init_params):
    fits = [quick(init_params=init_params, n_init=2, backend=name).fit(X) for name in ("fast", "reference")]
    assert bits(fits[0]) == bits(fits[1])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_changes_nothing(layout):
    assert bits(quick().fit(LAYOUTS[layout](X))) == bits(quick().fit(X))


def test_more_starts_keep_the_likeliest():
    gains = [
        quick(6, n_init=8, random_state=s).fit(X).lower_bound_ - quick(6, random_state=s).fit(X).lower_bound_
        for s in range(4)
    ]
    assert min(gains) >= 0 and max(gains) > 0


@each_type
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_warm_start_goes_on_where_it_stopped(covariance_type):
    stepped = quick(covariance_type=covariance_type, warm_start=True, max_iter=2, tol=0).fit(X).fit(X)
    assert bits(stepped) == bits(quick(covariance_type=covariance_type, max_iter=4, tol=0).fit(X))
    with pytest.raises(ValueError, match="warm_start"):
        stepped.set_params(n_components=2).fit(X)


def test_each_given_part_replaces_that_part_of_the_start():
    precisions = np.array([[[2, 1, 0], [1, 2, 0], [0, 0, 1e-20]]] * 3)
    assert quick(max_iter=0, means_init=X[:3]).fit(X).means_.tolist() == X[:3].tolist()
    assert quick(max_iter=0, weights_init=[0.2, 0.3, 0.5]).fit(X).weights_.tolist() == [0.2, 0.3, 0.5]
    np.testing.assert_allclose(quick(max_iter=0, precisions_init=precisions).fit(X).precisions_, precisions)


def test_stopping_early_warns(capsys):
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        model = quick(max_iter=2, tol=0, verbose=True).fit(X)
    assert (model.n_iter_, model.converged_) == (2, False)
    assert "log-likelihood" in capsys.readouterr().err


@each_type
def test_samples_follow_the_mixture(covariance_type):
    model = quick(covariance_type=covariance_type).fit(X)
    rows, labels = model.sample(30_000)
    np.testing.assert_allclose(np.bincount(labels) / 30_000, model.weights_, atol=0.01)
    for component, (_, mean, _, whitener) in enumerate(zip(*model.mixture_, strict=True)):
        steps = (rows[labels == component] - mean) @ (whitener if whitener.ndim == 2 else np.diag(whitener)).T
        np.testing.assert_allclose(steps.T @ steps / len(steps), np.eye(3), atol=0.08)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("n_components", value) for value in (0, 2.5, 121)),
        *(("weights_init", value) for value in ([1, 1, 1], [0.5, 0.5], [-1, 1, 1], [np.nan] * 3)),
        *(("precisions_init", np.array([m] * 3)) for m in (np.ones(3), -np.eye(3), np.tri(3), 2 - np.eye(3))),
        ("means_init", X[:2]),
        ("covariance_type", "round"),
        ("init_params", "best"),
        *((name, -1) for name in ("tol", "reg_covar", "max_iter", "n_init")),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name.removesuffix("_init") if name == "weights_init" else name):
        quick(**{name: value}).fit(X)


def test_sampling_needs_a_fit():
    with pytest.raises(NotFittedError):
        GaussianMixture().sample()
