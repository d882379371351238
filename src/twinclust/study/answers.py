"""Read a learner's answer as the fields of the reference's, however it is packed and numbered."""

from typing import Any

import numpy as np

from twinclust.contract.labels import NOISE
from twinclust.contract.results import plain
from twinclust.study.differences import WHOLE
from twinclust.study.rulebook import Fields

# The fields that hold a cluster's number for each row.
LABELS = ("labels", "members")


def fields_of(result: Any) -> Fields:
    """The reference's result. A named tuple inside another adds its own fields."""
    if not hasattr(result, "_fields"):
        return {WHOLE: plain(result)}
    fields: Fields = {}
    for name, value in result._asdict().items():
        fields |= fields_of(value) if hasattr(value, "_fields") else {name: plain(value)}
    return fields


def read(expected: Fields, answer: Any) -> Fields:
    """The fields that the answer has: one alone, or several in any order, known by name or else by shape."""
    if list(expected) == [WHOLE]:
        return {WHOLE: as_lists(answer)}
    parts = list(unpacked(expected, "", answer))
    found = {name: as_lists(value) for name, value in parts if name in expected}
    unnamed = [value for name, value in parts if name not in expected]
    # The best likeness chooses first, so that a misshapen part cannot take the field of a sound one.
    unnamed.sort(key=lambda value: max(likeness(ours, value) for ours in expected.values()), reverse=True)
    for value in unnamed:
        if free := [field for field in expected if field not in found]:
            # With a cluster for each row, labels have the shape of a list of medoids or of sizes.
            field = max(free, key=lambda field: (likeness(expected[field], value), field == "labels"))
            found[field] = as_lists(value)
    return {name: found[name] for name in expected if name in found}


def as_lists(value: Any) -> Any:
    """As `plain` does; but a record, which has come from the child as a dict, is a list too."""
    if isinstance(value, dict | list | tuple):
        return [as_lists(each) for each in (value.values() if isinstance(value, dict) else value)]
    return plain(value)


def unpacked(expected: Fields, name: str, value: Any) -> list[tuple[str, Any]]:
    if isinstance(value, dict):
        return [part for key, each in value.items() for part in unpacked(expected, key, each)]
    shape = form(value)[0]
    is_bundle = isinstance(value, tuple) or (isinstance(value, list) and not name and len(shape) != 1)
    if (
        is_bundle
        and len(value) <= len(expected)
        and shape not in [form(each)[0] for each in expected.values()]
    ):
        return [part for each in value for part in unpacked(expected, "?", each)]
    return [(name, value)]


def form(value: Any) -> tuple[tuple[int, ...], str]:
    """The shape and the kind of number. What is ragged has neither."""
    try:
        array = np.asarray(value)
    except ValueError:
        return (-1, -1), ""
    return array.shape, array.dtype.kind.replace("u", "i")


def likeness(ours: Any, theirs: Any) -> tuple[bool, ...]:
    (shape, kind), (their_shape, their_kind) = form(ours), form(theirs)
    return shape == their_shape, len(shape) == len(their_shape), kind == their_kind, ours == as_lists(theirs)


def renumbered(expected: Fields, found: Fields) -> Fields:
    """The answer under the reference's cluster numbers, if it is the same partition with the same noise.

    Whatever it lists for each cluster moves too, so labels that index centres must index the right ones.
    """
    numbers = matching(expected.get("labels"), found.get("labels"))
    if not numbers:
        return found
    moved = dict(found)
    for name, value in found.items():
        if not isinstance(value, list) or not isinstance(ours := expected[name], list):
            continue
        if name in LABELS:
            moved[name] = [
                numbers.get(each, each) if isinstance(each, int | float) else each for each in value
            ]
        elif len(ours) != len(found["labels"]) or name == "centres":
            clusters = range(len(ours))
            if len(value) != len(ours) or not set(numbers) <= {NOISE, *clusters}:
                return found
            theirs = {our: int(their) for their, our in numbers.items()}
            unused = (cluster for cluster in clusters if cluster not in numbers)
            moved[name] = [value[theirs[each] if each in theirs else next(unused)] for each in clusters]
    return moved


def matching(ours: Any, theirs: Any) -> dict[Any, int] | None:
    """Our number for each of theirs, if the two labellings are one partition."""
    if ours is None or form(theirs)[0] != (len(ours),) or form(theirs)[1] not in "if":
        return None
    pairs = {(NOISE, NOISE), *zip(theirs, ours, strict=True)}
    numbers = dict(pairs)
    is_whole = all(float(number).is_integer() for number in numbers)
    return numbers if is_whole and len(pairs) == len(numbers) == len(set(numbers.values())) else None
