"""The rules of EM. Textbooks start it, steady it and stop it in many ways, so each is recognised by name."""

from collections.abc import Iterator
from itertools import islice, product

import numpy as np

from twinclust.study.rulebook import HUGE_TOL, Arguments, Convention, Fields, Rule, Rulebook
from twinclust.study.rules import agree, close

FEW_ITERATIONS, MOST_ITERATIONS = 3, 120
USUAL_FLOOR = USUAL_TOL = 1e-6
# Flatter than this, a Gaussian is collapsing onto a few rows, and its fit is an accident of rounding.
FLATTEST = 1e-4
STARTS = {
    "nearest": "",
    "unit": "starts from equal weights and unit covariances",
    "table": "starts from equal weights and the whole table's covariance",
    "unbiased": "starts from equal weights and the whole table's unbiased covariance",
}


def textbook(arguments: Arguments, start: str, floor: float) -> Iterator[Fields]:
    """Plain EM: the mixture after each iteration."""
    points, means = arguments["points"], arguments["centres"]
    d, k = points.shape[1], len(means)
    if start == "nearest":
        fit = m_step(arguments, np.eye(k)[((points[:, None] - means) ** 2).sum(axis=2).argmin(axis=1)], floor)
    else:
        one = np.eye(d) if start == "unit" else np.cov(points.T, bias=start == "table") + floor * np.eye(d)
        fit = {"weights": np.full(k, 1 / k), "means": means, "covariances": np.array([one] * k)}
    while True:
        steps = points[:, None] - fit["means"]
        squares = np.einsum("nki,kij,nkj->nk", steps, np.linalg.inv(fit["covariances"]), steps)
        logs = np.log(fit["weights"]) - (squares + np.linalg.slogdet(2 * np.pi * fit["covariances"])[1]) / 2
        totals = np.logaddexp.reduce(logs, axis=1)
        fit = m_step(arguments, np.exp(logs - totals[:, None]), floor)
        is_diagonal = arguments["covariance_type"] in ("diag", "spherical")
        yield fit | ({"covariances": fit["covariances"].diagonal(axis1=1, axis2=2)} if is_diagonal else {})


def m_step(arguments: Arguments, responsibilities: np.ndarray, floor: float) -> Fields:
    points, weights, kind = arguments["points"], arguments["weights"], arguments["covariance_type"]
    mass = responsibilities if weights is None else responsibilities * weights[:, None]
    sizes, unit = mass.sum(axis=0), np.eye(points.shape[1])
    means = mass.T @ points / sizes[:, None]
    steps = points[:, None] - means
    full = np.einsum("nk,nki,nkj->kij", mass, steps, steps) / sizes[:, None, None]
    covariances = {
        "full": full,
        "tied": np.average(full, axis=0, weights=sizes) * np.ones_like(full),
        "diag": full * unit,
        "spherical": np.trace(full, axis1=1, axis2=2)[:, None, None] * unit / len(unit),
    }
    return {"weights": sizes / sizes.sum(), "means": means, "covariances": covariances[kind] + floor * unit}


def possible_stops(arguments: Arguments) -> range:
    """The iterations after which some common test of convergence might stop."""
    max_iter, tol = arguments["max_iter"], arguments["tol"]
    if tol >= HUGE_TOL:
        return range(1, 3)
    is_cut_short = max_iter <= FEW_ITERATIONS and tol <= USUAL_TOL
    return range(max_iter if is_cut_short else 1, min(max_iter, MOST_ITERATIONS) + 1)


def follows_a_textbook(arguments: Arguments, expected: Fields, found: Fields) -> bool | str:
    asked, stops = arguments["reg_covar"], possible_stops(arguments)
    for start, floor in product(STARTS, [asked] if asked > USUAL_FLOOR else [0.0, USUAL_FLOOR]):
        for count, fit in enumerate(islice(textbook(arguments, start, floor), stops.stop - 1), start=1):
            if count in stops and agree(fit, found):
                added = "`reg_covar`" if floor > USUAL_FLOOR else floor
                ways = [
                    STARTS[start],
                    f"adds {added} to each variance, whatever its units" * (floor > 0),
                    "puts no floor under the variances" * (floor == 0 < asked),
                    "has another test of convergence" * (len(stops) > 1),
                ]
                return any(ways) and f"It {', and '.join(filter(None, ways))}."
    return False


def reports_otherwise(arguments: Arguments, expected: Fields, found: Fields) -> bool:
    weights = arguments["weights"]
    total = len(arguments["points"]) if weights is None else weights.sum()
    return close(expected["lower_bound"] * total, found["lower_bound"])


def is_well_spread(arguments: Arguments, expected: Fields) -> bool:
    covariances, (n, d) = np.array(expected["covariances"]), arguments["points"].shape
    variances = np.linalg.eigvalsh(covariances) if covariances.ndim == 3 else covariances
    return min(expected["weights"]) * n >= d + 2 and variances.min() > FLATTEST * variances.max()


EM = Rulebook(
    [
        Rule(
            "log-likelihood",
            "`lower_bound` is the last E-step's log-likelihood, per row.",
            field="lower_bound",
        ),
        Rule("iterations", "An iteration is an E-step and an M-step; the start is none.", field="iterations"),
        Rule(
            "converged",
            "It has converged if the log-likelihood changed by less than `tol`.",
            field="converged",
        ),
        Rule("reg_covar", "Each variance is raised by `reg_covar`, in its column's own units."),
    ],
    [
        Convention("It follows another textbook.", follows_a_textbook),
        Convention(
            "It gives the total log-likelihood, and not the mean.", reports_otherwise, "log-likelihood"
        ),
    ],
    options={"covariance_type": ["tied", "diag", "spherical"], "reg_covar": [0.1], "tol": [HUGE_TOL, 0.5]},
    arguments=lambda rows, k, rng: {"max_iter": FEW_ITERATIONS, "tol": 0.0, "reg_covar": 0.0},
    sizes=[(8, 1, 2), (12, 1, 2), (14, 2, 2), (24, 3, 2), (30, 2, 3)],
    is_fair=is_well_spread,
)
