"""Refinement: carry centres to where they help most, which Lloyd's algorithm cannot do across a gap.

It breathes, after Fritzke (2020). A breath adds centres where the error is high, lets them settle, and
merges the clusters that cost least to join until k are left. It is kept only if the error fell.

Rows are touched only through the methods of `Fit`, whose answers do not depend on how the rows are shared
out. The arithmetic here is on centres, one element at a time, so its bits are the same everywhere.
"""

from math import fsum
from types import ModuleType
from typing import Any, NamedTuple, Protocol

import numpy as np

from twinclust.contract.inputs import LARGEST_VALUE, Chance, next_draw
from twinclust.contract.refinement import MODULUS, Survey

MOST_BREATHS = 40
SHALLOWEST = 8  # centres in a breath; fewer are hardly cheaper, and find less
LEAST_GAIN = 3e-4  # a breath that lowers the error by a smaller share has failed, though it is kept
STEPS_IN, STEPS_OUT = 3, 20  # iterations with the extra centres, and after they have gone
TIGHTER = 0.1  # × tol; with momentum the last steps cost little, and close contests turn on them
# In this many columns, as in text, rows are so far from each other that a centre placed on one wins no other.
# One that goes only a short way towards it, from its cluster's centre, cuts the cluster in two.
MANY_COLUMNS, SHORT_WAY = 1000, 0.1
MOMENTUM = 0.6  # the share of its last move that a centre repeats; more overshoots
MOST_MOMENTUM_STEPS = 100  # momentum might circle for ever, but plain steps are sure to stop


class Fit(Protocol):
    """What refinement needs of a fit in progress. Either twin's `RefinableLloyd` is one."""

    @property
    def centres(self) -> Any: ...
    def place(self, centres: Any) -> None: ...
    def assign(self) -> None: ...
    def update(self) -> None: ...
    def converged(self, tol: float) -> bool: ...
    def sizes(self) -> list[float]: ...
    def survey(self, seed: int) -> Survey: ...


class Refiner(NamedTuple):
    """Improves a fit in place. `bar` is a progress bar, or None."""

    fit: Fit
    twin: ModuleType
    rng: Chance
    max_iter: int
    tol: float
    bar: Any = None

    def refine(self) -> int:
        """Find better centres and converge from them. Return the iterations of that last run."""
        if self.max_iter and len(self.fit.centres) > 1:
            self.breathe()
        return self.settle(self.max_iter)

    def breathe(self) -> None:
        """Breathe until it stops helping, and leave the fit at the best centres seen."""
        survey = self.trial()
        best, least = self.fit.centres, fsum(survey.errors)
        k = depth = len(best)
        failures = 0
        margin = min(LEAST_GAIN, 0.1 / k)  # among very many clusters, mending one is a small share
        for _ in range(MOST_BREATHS):
            if failures == patience(k) or least == 0:
                break
            self.breathe_in(survey, depth, all_the_way=len(best[0]) < MANY_COLUMNS or failures % 2 == 1)
            self.breathe_out(k)
            survey = self.trial()
            error = fsum(survey.errors)
            if error > least * (1 - margin):
                failures, depth = failures + 1, max(depth // 3, SHALLOWEST)
            if error < least:
                best, least = self.fit.centres, error
            elif error > least * (1 + margin):
                self.fit.place(best)
                survey = self.survey()
            if self.bar is not None:
                self.bar.set_postfix_str(f"refining, least error {least:.6g}", refresh=False)
        self.fit.place(best)

    def breathe_in(self, survey: Survey, depth: int, all_the_way: bool) -> None:
        """Add a centre to each of `depth` clusters, at or towards its drawn row, and let them settle."""
        self.fit.place(with_new_centres(np.asarray(self.fit.centres), survey, depth, all_the_way))
        self.settle(STEPS_IN)
        self.fit.update()

    def breathe_out(self, k: int) -> None:
        """Join the cheapest pairs of clusters until k are left."""
        self.fit.place(self.twin.join_cheapest(self.fit.centres, self.fit.sizes(), k))

    def trial(self) -> Survey:
        self.settle(STEPS_OUT)
        return self.survey()

    def survey(self) -> Survey:
        return self.fit.survey(int(next_draw(self.rng) * MODULUS))

    def settle(self, steps: int) -> int:
        return coast(self.fit, min(steps, self.max_iter), self.tol, self.bar)


def coast(fit: Fit, steps: int, tol: float, bar: Any = None) -> int:
    """Lloyd's algorithm, in fewer iterations: each centre goes on past its mean. Return how many."""
    previous, tol = None, float(tol) * TIGHTER
    for step in range(1, steps + 1):
        fit.update()
        means = np.asarray(fit.centres)
        if previous is None or step >= min(steps, MOST_MOMENTUM_STEPS) or fit.converged(tol):
            fit.assign()
        else:
            fit.place(extrapolate(previous, means))
        previous = means
        if bar is not None:
            bar.update()
        if fit.converged(tol):
            return step
    return steps


def extrapolate(previous: np.ndarray, means: np.ndarray) -> np.ndarray:
    """The momentum step: means + MOMENTUM × (means − previous)."""
    centres = means - previous  # the rest is in place: centres of text run to megabytes
    centres *= MOMENTUM
    centres += means
    return in_range(centres)


def with_new_centres(centres: np.ndarray, survey: Survey, depth: int, all_the_way: bool) -> np.ndarray:
    """The centres, and one more for each of the `depth` neediest clusters."""
    clusters = neediest(survey, depth)
    added = np.asarray(survey.drawn)[clusters]
    if not all_the_way:
        added = in_range(centres[clusters] + SHORT_WAY * (added - centres[clusters]))
    return np.concatenate([centres, added])


def in_range(centres: np.ndarray) -> np.ndarray:
    """Clip them, in place."""
    return centres.clip(-LARGEST_VALUE, LARGEST_VALUE, out=centres)


def patience(k: int) -> int:
    """How many breaths may fail. More clusters have more local minima."""
    return min(k, 4) if k < 24 else 6


def neediest(survey: Survey, count: int) -> list[int]:
    """Clusters by turns for their error, which finds a double cluster, and their draw, which finds strays."""
    clusters = [cluster for cluster, priority in enumerate(survey.priorities) if priority]
    by_error = sorted(clusters, key=survey.errors.__getitem__, reverse=True)
    by_draw = sorted(clusters, key=survey.priorities.__getitem__, reverse=True)
    by_turns = (cluster for pair in zip(by_error, by_draw, strict=True) for cluster in pair)
    return list(dict.fromkeys(by_turns))[:count]
