"""What puts new rows in the same segments, and its JSON form. It holds averages and counts, never a row."""

import json
from dataclasses import asdict, dataclass
from math import inf
from pathlib import Path
from typing import Any

import numpy as np

from twinclust.tables.changes.drift import NO_BASELINE, Baseline
from twinclust.tables.columns import Reading
from twinclust.tables.describing.naming import OUTLIERS
from twinclust.tables.describing.outcomes import Amount, Outcome, Target
from twinclust.tables.errors import TableError
from twinclust.tables.orders import OrderLog
from twinclust.tables.preparing import Preparation
from twinclust.tables.rules import Centres, Mixture, Rule
from twinclust.tables.scaling import LARGEST, SCALINGS, Scale

FORMAT, VERSION = "twinclust segments", 2
_MAX_BYTES = 200_000_000
_FIGURES = Outcome._fields[2:]


@dataclass(frozen=True)
class Model:
    """Segments, apart from the table that they came from.

    Attributes:
        segments: the segment number of each of the rule's clusters.
        names, sizes: indexed by segment number; 0 holds the rows that are in no cluster.
        outliers: how many rows were outliers.
        outlier_class: whether outliers go to segment 0.
        orders: how orders were rolled up to customers, if they were.
    """

    algorithm: str
    preparation: Preparation
    rule: Rule
    segments: np.ndarray
    names: list[str]
    sizes: list[int]
    outliers: int
    outlier_class: bool
    baseline: Baseline = NO_BASELINE
    orders: OrderLog | None = None


def to_json(model: Model) -> str:
    preparation, rule, earlier = model.preparation, model.rule, model.baseline
    segments = [
        {"segment": segment, "name": model.names[segment], "size": model.sizes[segment]} | _cluster(rule, i)
        for i, segment in enumerate(model.segments.tolist())
    ]
    stored = {
        "format": FORMAT,
        "version": VERSION,
        "algorithm": model.algorithm,
        "scaling": preparation.scaling,
        "gamma": rule.gamma if isinstance(rule, Centres) and preparation.categories else None,
        "outliers": {"count": model.outliers, "own_class": model.outlier_class},
        "fills_gaps": preparation.fills_gaps,
        "unplaced": {"name": model.names[0], "size": model.sizes[0]},
        **_columns(preparation),
        "segments": segments,
        "orders": model.orders and model.orders.to_json(),
        "described": _columns(earlier.described),
        "counts": earlier.counts,
        "outcomes": [
            outcome.target._asdict() | {key: _plain(getattr(outcome, key)) for key in _FIGURES}
            for outcome in earlier.outcomes
        ],
        "amount": earlier.amount and {"name": earlier.amount.name, "shares": _plain(earlier.amount.shares)},
    }
    return json.dumps(stored, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def _plain(values: Any) -> Any:
    """A number or an array for JSON, which has no NaN or infinity."""
    return np.where(np.isfinite(values), values, np.array(None)).tolist()


def _columns(preparation: Preparation) -> dict[str, Any]:
    numbers = [
        reading.to_json() | {key: _plain(value) for key, value in asdict(scale).items()}
        for reading, scale in zip(preparation.numbers, preparation.scales, strict=True)
    ]
    return {"numbers": numbers, "categories": [reading.to_json() for reading in preparation.categories]}


def _cluster(rule: Rule, i: int) -> dict[str, Any]:
    if isinstance(rule, Mixture):
        weight, mean, covariance = (part[i].tolist() for part in rule)
        return {"weight": weight, "centre": mean, "covariance": covariance}
    centre, modes = np.split(rule.centres[i], [rule.numbers])
    return {"centre": centre.tolist(), "modes": modes.astype(int).tolist()}


def read_model(path: str | Path) -> Model:
    """The model in a file. Anything else is a `TableError`."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            stored = json.loads(file.read(_MAX_BYTES))
    except OSError as error:
        raise TableError(f"Cannot read {path.name}: {error.strerror or error}.") from None
    except (ValueError, RecursionError):
        raise TableError(f"{path.name} is damaged, or is not a model: it is not valid JSON.") from None
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise TableError(f"{path.name} is not a model from `twinclust cluster --model`.")
    if stored.get("version") not in (1, VERSION):
        raise TableError(
            f"{path.name} has format version {str(stored.get('version'))[:20]}, and this twinclust reads "
            f"versions 1 and {VERSION}; upgrade twinclust."
        )
    try:
        return _parse(_from_version_1(stored) if stored["version"] == 1 else stored)
    except (KeyError, TypeError, ValueError, IndexError, OverflowError) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else "some values are not valid"
        raise TableError(f"The model {path.name} is damaged: {reason}.") from None


def _from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Version 1 fills gaps with the median, so only outliers can be in its segment 0. It has no baseline."""
    size = stored["outliers"]["count"] if stored["outliers"]["own_class"] else 0
    return stored | {
        "fills_gaps": True,
        "unplaced": {"name": OUTLIERS, "size": size},
        "orders": None,
        "described": {"numbers": [], "categories": []},
        "counts": {},
        "outcomes": [],
        "amount": None,
    }


def _parse(stored: dict[str, Any]) -> Model:
    preparation, listed = _preparation(stored), stored["segments"]
    _require(preparation.readings)
    segments = [each["segment"] for each in listed]
    _require(len(segments) > 0 and sorted(segments) == list(range(1, len(segments) + 1)))
    ordered = [stored["unplaced"], *sorted(listed, key=lambda each: each["segment"])]
    count, own_class = stored["outliers"]["count"], stored["outliers"]["own_class"]
    names, sizes = ([each[key] for each in ordered] for key in ("name", "size"))
    _require(all(isinstance(text, str) for text in (stored["algorithm"], *names)) and type(own_class) is bool)
    _require(all(type(size) is int and 0 <= size < 2**53 for size in (count, *sizes)) and sum(sizes) > 0)
    parts = (_rule(stored, preparation), np.array(segments, int), names, sizes, count, own_class)
    orders = None if stored["orders"] is None else OrderLog.from_json(stored["orders"])
    return Model(stored["algorithm"], preparation, *parts, _baseline(stored, preparation, len(names)), orders)


def _baseline(stored: dict[str, Any], shaping: Preparation, size: int) -> Baseline:
    described = _preparation(stored | stored["described"])
    readings = {reading.name: reading for reading in shaping.readings + described.readings}
    counts = {}
    for name, listed in dict(stored["counts"]).items():
        levels = len(readings[name].levels) * (readings[name].kind == "category")
        _require(((values := _array(listed, levels + 2)) >= 0).all() and values.sum() < 2**53)
        counts[name] = values.astype(int).tolist()
    outcomes = []
    for each in stored["outcomes"]:
        reading, target = readings[each["name"]], Target(each["name"], each["level"])
        _require(target.level is None if reading.kind == "number" else target.level in reading.levels)
        rows, means, lows, highs = (np.array(each[key], float).reshape(size) for key in _FIGURES[:4])
        overall, p_value = (float(np.array(each[key], float).reshape(())) for key in _FIGURES[4:])
        _require((_array(each["counts"], size) < 2**53).all())
        outcomes.append(Outcome(target, reading.unit, rows.astype(int), means, lows, highs, overall, p_value))
    if (amount := stored["amount"]) is not None:
        _require(readings[amount["name"]].kind == "number")
        amount = Amount(amount["name"], _array(amount["shares"], size))
    return Baseline(described, counts, outcomes, amount)


def _preparation(stored: dict[str, Any]) -> Preparation:
    numbers, scales = [], []
    for column in stored["numbers"]:
        fields = {key: column[key] for key in Scale.__dataclass_fields__}
        numbers.append(Reading.from_json({key: column[key] for key in column if key not in fields}))
        caps = {key: cap for key, cap in (("low", -inf), ("high", inf)) if fields[key] is None}
        scale = Scale(**caps | {key: float(_array(fields[key])) for key in fields if key not in caps})
        _require(scale.low < scale.high and scale.log_unit >= 0 and min(scale.deviation, scale.width) > 0)
        scales.append(scale)
    categories = [Reading.from_json(column) for column in stored["categories"]]
    preparation = Preparation(
        tuple(numbers), tuple(scales), tuple(categories), stored["scaling"], stored["fills_gaps"] is True
    )
    kinds = ["number"] * len(numbers) + ["category"] * len(categories)
    _require([reading.kind for reading in preparation.readings] == kinds and preparation.scaling in SCALINGS)
    _require(len(kinds) == len(set(preparation.names)))
    return preparation


def _rule(stored: dict[str, Any], preparation: Preparation) -> Rule:
    def gather(key: str, *shape: int) -> np.ndarray:
        return np.array([_array(each[key], *shape) for each in stored["segments"]])

    width, categories = len(preparation.numbers), preparation.categories
    if stored["algorithm"] == "gmm":
        mixture = Mixture(gather("weight"), gather("centre", width), gather("covariance", width, width))
        np.linalg.cholesky(mixture.covariances)  # raises unless each is a covariance
        _require(not categories and (mixture.weights > 0).all())
        return mixture
    modes = gather("modes", len(categories))
    _require(
        all(
            np.isin(codes, range(len(each.levels))).all()
            for codes, each in zip(modes.T, categories, strict=True)
        )
    )
    gamma = float(_array(stored["gamma"])) if categories else 0.0
    _require(gamma >= 0)
    return Centres(np.hstack([gather("centre", width), modes]), width, gamma)


def _array(stored: Any, *shape: int) -> np.ndarray:
    values = np.array(stored)
    _require(values.dtype.kind in "if" and values.shape == shape and (np.abs(values) <= LARGEST**2).all())
    return values.astype(float)


def _require(condition: Any) -> None:
    if not condition:
        raise ValueError
