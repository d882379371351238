"""The verdict in words. Nothing is recommended that does not come back."""

from twinclust.tables.finding import Findings
from twinclust.tables.trials import Trial
from twinclust.tables.wording import listed

_HEADLINES = {
    "distinct": "These are distinct groups.",
    "partial": "Gaps part some of these segments, but not all.",
    "overlapping": "The patterns are real, but the segments overlap.",
    "slices": "These are convenient slices, not natural groups.",
}
_GATHERS = "The rows gather more than they would in one smooth crowd."
_EVIDENCE = {
    "distinct": "The rows thin out between every two segments.",
    "overlapping": f"{_GATHERS} But no clear gap parts the segments.",
    "unstable": _GATHERS,
    "slices": "A table made from the same columns, with no groups in it, splits about as well or better.",
}
_ADVICE = {
    "distinct": "You can treat them as different kinds.",
    "partial": "Where there is no gap, a row near the border could be in either.",
    "overlapping": "Plan around the typical member of each; a row near a border could be in either.",
    "slices": "They can guide a campaign, but other borders would do as well.",
}


def is_steady(found: Findings) -> bool:
    return found.chosen.stable and not found.standing.unsteady


def headline(found: Findings) -> str:
    kind = found.verdict.kind
    if is_steady(found) or kind == "partial":
        return _HEADLINES[kind]
    some = 0 < len(found.standing.unsteady) < len(found.segments)
    fault = "not all of the segments are steady" if some else "the segments are not steady"
    return (
        f"There is a pattern here, but {fault}."
        if kind == "unstable"
        else f"These are mere slices, and {fault}."
    )


def explanation(found: Findings) -> str:
    """The evidence, and then what to do."""
    kind, unsteady = found.verdict.kind, found.standing.unsteady
    evidence = _which_are_apart(found) if kind == "partial" else _EVIDENCE[kind]
    if is_steady(found):
        return f"{evidence} The segments come back when rows are left out. {_ADVICE[kind]}"
    if 0 < len(unsteady) < len(found.segments):
        one = len(unsteady) == 1
        fault = (
            f"{_segments(unsteady)} {'does' if one else 'do'} not come back reliably when rows are left out"
        )
        caution = f"{fault}: do not plan around {'it' if one else 'them'}."
    else:
        borders = "borders that have no gap" if kind == "partial" else "borders"
        caution = f"The {borders} move when rows are left out: do not plan around them."
    return f"{evidence} {caution} Another number of segments, or fewer columns, may do better."


def _which_are_apart(found: Findings) -> str:
    groups = sorted(found.standing.groups(), key=len)
    alone = [group[0] for group in groups if len(group) == 1]
    said = [f"{_segments(alone)} stand{'s' * (len(alone) == 1)} apart."] * bool(alone)
    return " ".join(
        said + [f"{_segments(group)} run together, with no clear gap." for group in groups[len(alone) :]]
    )


def _segments(numbers: list[int]) -> str:
    return f"Segment{'s' * (len(numbers) > 1)} {listed(numbers, len(numbers))}"


def tag(found: Findings, segment: int) -> tuple[str, str]:
    """A card's own verdict: its tone, and its words."""
    standing = found.standing
    if segment in standing.unsteady:
        return "unstable", "Does not come back reliably"
    # Slices of categories were not searched for gaps.
    if segment not in standing.recoveries or (
        found.verdict.kind == "slices" and found.preparation.categories
    ):
        return "", ""
    if neighbours := standing.neighbours(segment):
        return "", f"Not clearly apart from {listed(neighbours, 5)}"
    return "distinct", "Stands apart"


def remark(found: Findings, trial: Trial) -> str:
    """Why a number of segments was or was not chosen."""
    if trial is found.chosen:
        return "Your choice" if found.request.k else "Chosen"
    if not trial.sizeable:
        return "One is very small"
    if not trial.stable:
        return "Not steady"
    return "Steady, but coarse" if trial.k == 2 else "Steady"
