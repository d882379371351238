"""What the twins return. The reference fills results with lists, the fast twin with arrays."""

from typing import Any, NamedTuple, TypeVar

Result = TypeVar("Result", bound=type)


def plain(value: Any) -> Any:
    """Turn arrays and tuples, however nested, into lists, so that `==` compares every number."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def compared_by_value(result: Result) -> Result:
    """Make `==` on a named tuple compare lists and arrays alike, exactly."""
    result.__eq__ = lambda self, other: plain(self) == plain(other)  # type: ignore[method-assign,assignment,misc]
    result.__ne__ = lambda self, other: plain(self) != plain(other)  # type: ignore[method-assign,assignment,misc]
    return result


@compared_by_value
class Partition(NamedTuple):
    """Centres, the number of each row's nearest centre, their total cost, and the iterations run."""

    centres: Any
    labels: Any
    inertia: float
    iterations: int
