"""The gap statistic: how much tighter the clusters are than in uniform noise (Tibshirani et al. 2001)."""

from itertools import pairwise
from math import inf, log, sqrt
from statistics import fmean, pstdev

import numpy as np
from sklearn.decomposition import PCA

from twinclust.contract import inputs
from twinclust.selection.sweep import Curve, Sweep, highest

RULES, BOXES = ("near-highest", "first", "highest"), ("columns", "principal")
FLAT = 3  # standard errors


def by_gap(sweep: Sweep, *, references: int = 10, box: str = "columns", rule: str = "near-highest") -> Curve:
    """Cluster `references` uniform sets that fill the rows' box, and compare their costs with the rows'."""
    inputs.check_count("references", references, least=2)
    inputs.check_choice("box", box, BOXES)
    inputs.check_choice("rule", rule, RULES)
    # Only the box's sides matter: turning or moving a set does not change its cost.
    rows = np.asarray(sweep.rows, float)
    sides = np.ptp(PCA().fit_transform(rows) if box == "principal" else rows, axis=0)
    noise = sweep.generator().random_sample((references, len(rows), len(sides))) * sides
    gaps, errors = {}, {}
    for k in sweep.each("gap"):
        noise_costs = [sweep.estimator(k).fit(uniform).inertia_ for uniform in noise]
        gaps[k], errors[k] = gap(sweep.cost(k), noise_costs)
    return Curve(pick(gaps, errors, rule), "gap (higher is better)", gaps, errors)


def gap(cost: float, noise_costs: list[float]) -> tuple[float, float]:
    """The mean of the logs of the noise's costs, less the log of the cost; and its standard error."""
    if not cost or not all(noise_costs):
        return inf, 0.0
    logs = [log(noise_cost) for noise_cost in noise_costs]
    return fmean(logs) - log(cost), pstdev(logs) * sqrt(1 + 1 / len(logs))


def pick(gaps: dict[int, float], errors: dict[int, float], rule: str) -> int:
    """The k that a rule takes from the curve. "first" is the paper's, and stops at any early plateau."""
    top = highest(gaps)
    if rule == "highest":
        return top
    if rule == "first":
        return next((k for k, after in pairwise(gaps) if gaps[k] >= gaps[after] - errors[after]), max(gaps))
    if gaps[top] - gaps[1] <= FLAT * errors[top]:
        return 1
    return min(k for k in gaps if gaps[k] >= gaps[top] - errors[top])
