"""EM with momentum. On a plateau, each step is much like the last, so going further along it saves many."""

from collections.abc import Iterator
from math import fsum
from typing import Any

import numpy as np

from twinclust.contract.mixture import Mixture, Summary
from twinclust.models.input.fit_data import Problem

PLATEAU = 1e-3  # a smaller rise in the mean log-likelihood is a crawl; scikit-learn stops there
MOST_MOMENTUM = 0.95  # the part of its last move that the mixture repeats; more overshoots


def steps(problem: Problem, fit: Any, tol: float) -> Iterator[float]:
    """Take one iteration after another, and yield the mean log-likelihood that each found.

    Momentum grows while it helps, and restarts when it does not (O'Donoghue and Candès 2015). So a step
    that ends the fit is a plain one, and so is every step if `tol` is 0.
    """
    previous, streak = fit.mixture, 0
    while True:
        current, summary = fit.mixture, None
        if tol and fit.change < PLATEAU:
            momentum = min((streak + 1) / (streak + 2), MOST_MOMENTUM)
            summary = expect_ahead(problem, fit, previous, momentum, tol)
        if summary is None:
            fit.mixture, streak = current, 0
            summary = fit.expect(problem.points, problem.weights)
        else:
            streak += 1
        fit.maximise(summary)
        previous = current
        yield fit.lower_bound


def expect_ahead(
    problem: Problem, fit: Any, previous: Mixture, momentum: float, tol: float
) -> Summary | None:
    """The E-step from further along the last move, if a mixture is there and gains at least `tol`."""
    parts = zip(map(np.asarray, previous[:3]), map(np.asarray, fit.mixture[:3]), strict=True)
    try:
        fit.mixture = problem.twin.prepare_mixture(*(new + momentum * (new - old) for old, new in parts))
        summary: Summary = fit.expect(problem.points, problem.weights)
    except ValueError:  # a weight or a variance went below 0
        return None
    return summary if summary.log_likelihood / fsum(summary.weights) - fit.lower_bound >= tol else None
