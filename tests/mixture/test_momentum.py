"""Momentum crosses a plateau in fewer iterations, to a fit that plain EM cannot better."""

import numpy as np
import pytest

from twinclust import GaussianMixture, fast
from twinclust.contract.mixture import COVARIANCE_TYPES

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 2)) + 1.5 * RNG.integers(2, size=(300, 1))


def fitted(**options):
    return GaussianMixture(3, means_init=X[:3], **options).fit(X)


@pytest.mark.parametrize("covariance_type", COVARIANCE_TYPES)
def test_the_likelihood_only_rises_and_ends_where_a_plain_step_gains_nothing(covariance_type):
    model = fitted(covariance_type=covariance_type)
    assert model.converged_ and np.diff(model.lower_bounds_).min() > -1e-9
    before = model.score(X)
    with pytest.warns(match="converged"):
        model.set_params(warm_start=True, tol=0, max_iter=1).fit(X)
    assert model.score(X) - before < 2e-6


def test_it_takes_half_the_iterations_of_plain_em_for_no_lower_a_likelihood():
    model, plain = fitted(), fast.EM(X, X[:3])
    plain.mixture = fitted(max_iter=0).mixture_
    while not plain.converged(1e-6):
        plain.maximise(plain.expect(X))
    assert model.n_iter_ < plain.iterations / 2 and model.lower_bound_ > plain.lower_bound - 1e-5


def test_both_backends_take_the_same_steps():
    assert fitted(tol=1e-4, backend="reference").lower_bounds_ == fitted(tol=1e-4).lower_bounds_
