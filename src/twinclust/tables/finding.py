"""From typed columns to segments: prepare, try, choose, label, describe and name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from twinclust.tables.algorithms import ALGORITHMS, AUTO, Method, suited
from twinclust.tables.changes.drift import baseline
from twinclust.tables.describing.naming import GivenNames, Namer, renamed, unplaced_name
from twinclust.tables.describing.outcomes import (
    Amount,
    Outcome,
    Target,
    measure_amount,
    measure_outcome,
    usual_amount,
)
from twinclust.tables.errors import TableError
from twinclust.tables.judging.verdicts import Standing, judge
from twinclust.tables.model import Model
from twinclust.tables.orders import OrderLog
from twinclust.tables.preparing import Columns, Preparation
from twinclust.tables.privacy import SMALLEST_GROUP, Gate, Note
from twinclust.tables.profiles import Profile, profile
from twinclust.tables.progress import step
from twinclust.tables.rules import Centres, Mixture, Rule, fill_gaps
from twinclust.tables.scaling import FEWEST_TO_CAP
from twinclust.tables.shaping import give_parts
from twinclust.tables.trials import Trial, Verdict, choose, prefer_groups, run_trials
from twinclust.tables.wording import gap_notes

_PICTURED_ROWS = 1_500
_DONORS = 500


class Request(NamedTuple):
    k: int | None
    algorithm: str
    scaling: str
    outlier_class: bool
    seed: int
    backend: str
    verbose: bool
    outcomes: Sequence[Target] = ()
    amount: str | None = None
    names: GivenNames | None = None
    orders: OrderLog | None = None


@dataclass(frozen=True)
class Findings:
    """All that is known of one table's segments.

    Attributes:
        rule, segments: as in `Model`; the rule is None for an algorithm that needs the rows themselves.
        extremes: from `Preparation.extremes`.
        pictured, points: the numbers of some rows, drawn at random, and where the algorithm saw them.
        named_by: by segment, the columns that its name speaks of.
        kept_out: why some columns that could have shaped the segments do not.
    """

    request: Request
    columns: Columns
    preparation: Preparation
    method: Method
    trials: list[Trial]
    chosen: Trial
    verdict: Verdict
    rule: Rule | None
    segments: np.ndarray
    labels: np.ndarray
    outliers: np.ndarray
    extremes: pd.DataFrame
    profile: Profile
    names: list[str]
    pictured: np.ndarray
    points: np.ndarray
    standing: Standing
    named_by: dict[int, list[str]]
    kept_out: dict[str, Note]
    outcomes: list[Outcome]
    amount: Amount | None
    notes: list[Note]

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle from the first release lacks the later fields, and its profile has not passed the gate."""
        if "standing" not in state:
            columns = state["columns"]._replace(gate=Gate(state["columns"].names, state["columns"].values))
            state |= {
                "columns": columns,
                "profile": profile(columns, state["labels"]),
                "standing": Standing([], {}),
            }
            state |= {"named_by": {}, "kept_out": {}, "outcomes": [], "amount": None, "notes": []}
        self.__dict__.update(state)

    @property
    def noun(self) -> str:
        """What one of the segmented rows is."""
        return "customer" if self.request.orders else "row"

    @cached_property
    def model(self) -> Model:
        if self.rule is None:
            raise TableError(needs_rows(self.method.name))
        sizes, outliers = self.profile.sizes.tolist(), int(self.outliers.sum())
        parts = (self.rule, self.segments, self.names, sizes, outliers, self.request.outlier_class)
        earlier = baseline(self.columns, self.preparation, self.outcomes, self.amount)
        return Model(self.method.name, self.preparation, *parts, earlier, self.request.orders)

    def check_anonymous(self) -> None:
        """Refuse to share a model whose averages are over so few rows that they tell on them."""
        counts = self.columns.values[self.preparation.names].count()
        if counts.min() < FEWEST_TO_CAP:
            raise TableError(
                f"Will not save a model: {counts.idxmin()!r} has {counts.min()} values, and with fewer than "
                f"{FEWEST_TO_CAP} the model could give them away."
            )
        smallest, fewest = int(self.profile.sizes[1:].min()), SMALLEST_GROUP
        if isinstance(self.rule, Mixture):
            # The covariance of fewer rows than columns is flat, and those rows lie in it.
            fewest += len(self.preparation.numbers)
        if smallest < fewest:
            raise TableError(
                f"Will not save a model: a segment has {smallest} row{'s' * (smallest > 1)}, and with fewer "
                f"than {fewest} the model could give them away. Try a smaller -k, or --outliers class."
            )


def needs_rows(algorithm: str) -> str:
    saved = ", ".join(name for name, each in ALGORITHMS.items() if each.saved)
    return f"A model of {algorithm} would have to hold your rows; those that can make one are {saved}."


def find_segments(columns: Columns, request: Request) -> Findings:
    with step("Preparing the columns", request.verbose):
        parts = give_parts(
            columns, request.outcomes, ALGORITHMS.get(request.algorithm, AUTO), request.scaling
        )
        preparation = parts.preparation
        rows, extremes = preparation.rows(columns.values), preparation.extremes(columns.values)
        outliers, blank = np.isin(np.arange(len(rows)), extremes["row"]), preparation.blank(rows)
        apart = blank | (outliers & request.outlier_class)
        order, name = _shuffled(rows, request.seed), suited(request.algorithm, preparation)
        sample = order[~apart[order]][: ALGORITHMS[name].most_rows]
        filled = _filled(rows, len(preparation.numbers), sample, request.backend)
    method = Method.for_rows(name, filled[sample], len(preparation.numbers), request.seed, request.backend)
    trials = run_trials(method, filled[sample], request.k, request.verbose)

    with step("Describing the segments", request.verbose):
        chosen = next((trial for trial in trials if trial.k == request.k), None)
        chosen = chosen or prefer_groups(method, filled[sample], trials, choose(trials))
        rule, clusters = _label(method, chosen, rows, filled, sample, apart)
        outliers |= (clusters < 0) & ~blank
        clusters[apart] = -1
        segments = _by_size(clusters, order)
        labels = np.append(segments, 0)[clusters]
        verdict, standing = judge(method, filled[sample], chosen, np.where(labels, labels, -1)[sample])
        described, pictured = profile(columns, labels), order[~blank[order]][:_PICTURED_ROWS]
        namer = Namer(described, preparation.names, columns.values.iloc[pictured])
        names = [unplaced_name(bool(blank.any()), (labels[~blank] == 0).any()), *namer.names()]
    return Findings(
        *(request, columns, preparation, method, trials, chosen, verdict, rule, segments, labels, outliers),
        extremes=extremes,
        profile=described,
        names=renamed(names, request.names) if request.names else names,
        pictured=pictured,
        points=method.points(filled[pictured]),
        standing=standing,
        named_by={segment: [trait.column for trait in traits] for segment, traits in namer.traits.items()},
        kept_out=parts.kept_out,
        outcomes=[
            measure_outcome(target, columns.readings[target.name].unit, columns.values, labels, len(names))
            for target in parts.targets
        ],
        amount=_amount(columns, request.amount, labels),
        notes=[*columns.notes, *parts.warnings, *gap_notes(columns.values[preparation.names], blank)],
    )


def _amount(columns: Columns, asked: str | None, labels: np.ndarray) -> Amount | None:
    name = asked or usual_amount(columns)
    found = measure_amount(columns.values[name], labels, labels.max() + 1) if name in columns.scales else None
    if asked and not found:
        raise TableError(f"The amount {asked!r} must hold numbers whose total is above 0.")
    return found


def _shuffled(rows: np.ndarray, seed: int) -> np.ndarray:
    """A random order that follows from the rows' values, so that sorting the table changes no segment."""
    rng = np.random.RandomState(seed)
    keys = sum(rng.random() * np.nan_to_num(column, nan=-1) for column in rows.T)
    return np.argsort(keys, kind="stable")[rng.permutation(len(rows))]


def _filled(rows: np.ndarray, numbers: int, sample: np.ndarray, backend: str) -> np.ndarray:
    """The rows with no number missing, for the fit. One value in every gap would make a clump of its own."""
    gaps = np.isnan(rows[:, :numbers]).sum(axis=1)
    if not gaps.any():
        return rows
    fullest = sample[gaps[sample] <= np.quantile(gaps[sample], 0.1)][:_DONORS]
    donors = pd.DataFrame(rows[fullest, :numbers]).fillna(pd.DataFrame(rows[:, :numbers]).median())
    return np.hstack([fill_gaps(rows[:, :numbers], donors.to_numpy(), backend), rows[:, numbers:]])


def _label(
    method: Method, chosen: Trial, rows: np.ndarray, filled: np.ndarray, sample: np.ndarray, apart: np.ndarray
) -> tuple[Rule | None, np.ndarray]:
    """Every row's cluster, or −1, and the rule that gives it. No cluster is empty, `apart` rows aside."""
    found = np.unique(chosen.labels[chosen.labels >= 0])
    if not method.algorithm.saved:
        labels = np.where(chosen.labels < 0, -1, np.searchsorted(found, chosen.labels))
        clusters, rest = np.zeros(len(rows), int), np.setdiff1d(np.flatnonzero(~apart), sample)
        clusters[sample] = labels
        if len(rest) and method.name == "kmedoids":
            clusters[rest] = chosen.estimator.predict(filled[rest])
        elif len(rest):
            neighbours = Centres(filled[sample], method.numbers, 0.0)
            clusters[rest] = labels[neighbours.clusters(rows[rest], method.backend)]
        return None, clusters
    rule = method.rule(chosen.estimator, filled[~apart] if apart.any() else filled).only(found)
    clusters = rule.clusters(rows, method.backend)
    if len(used := np.flatnonzero(np.bincount(clusters[~apart]))) < len(found):
        rule = rule.only(used)
        clusters = rule.clusters(rows, method.backend)
    return rule, clusters


def _by_size(clusters: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Each cluster's segment number: 1 for the largest; of equals, the first met in `order`."""
    met = clusters[order]
    _, first, sizes = np.unique(met[met >= 0], return_index=True, return_counts=True)
    return np.argsort(np.lexsort((first, -sizes))) + 1
