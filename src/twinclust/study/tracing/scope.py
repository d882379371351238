"""The variables of a running reference: finding those that a mark names, and printing them briefly."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from operator import attrgetter
from typing import Any

from twinclust.study.tracing.marks import MISFIT, Mark, Rows

# Each running function's variables under a number of its own, the outermost first.
Scopes = dict[int, dict[str, Any]]
LONGEST_VALUE = 64


class Watch:
    """Follows one mark through a run."""

    def __init__(self, mark: Mark, rows: Rows) -> None:
        self.mark, self.rows = mark, rows
        self.seen: dict[Any, Any] = {}
        self.value: Any = None

    def candidates(self, scopes: Scopes) -> Iterator[tuple[Any, Any]]:
        """Each variable that a name might mean, under a key of its own. The mark's first name comes last."""
        for name in reversed(self.mark.names):
            if callable(name):
                with suppress(*MISFIT):
                    yield name, name({key: each for scope in scopes.values() for key, each in scope.items()})
                continue
            for number, scope in scopes.items():
                if name in scope:
                    yield (number, name), scope[name]
                for holder in scope.values():
                    if type(holder).__module__.startswith("twinclust"):
                        with suppress(AttributeError):
                            yield (id(holder), name), attrgetter(name)(holder)

    def update(self, scopes: Scopes) -> Any:
        present = {}
        for key, variable in self.candidates(scopes):
            with suppress(*MISFIT):
                present[key] = self.mark.read(variable, self.rows)
        changed = [value for key, value in present.items() if self.seen.get(key) != value]
        if changed or not (self.mark.stays or self.value in present.values()):
            self.value = (changed or [None, *present.values()])[-1]
        self.seen = present
        return self.value


def brief(value: Any, room: int = LONGEST_VALUE) -> str:
    """Like `repr`, but with four digits to a float, and only as many items as there is room for."""
    if isinstance(value, float):
        return f"{value:.4g}" if not value.is_integer() or abs(value) > 1e4 else repr(value)
    if isinstance(value, int | str | range | None):
        return repr(value)
    if not isinstance(value, list | tuple | set | frozenset | Mapping):
        return f"<{type(value).__name__}>"
    parts: list[str] = []
    names = iter(getattr(value, "_fields", ()))
    for item in islice(value, room):
        if (left := room - sum(len(part) + 2 for part in parts)) <= 0:
            break
        shown = (
            f"{brief(item)}: {brief(value[item], left)}" if isinstance(value, Mapping) else brief(item, left)
        )
        parts.append(f"{name}={shown}" if (name := next(names, None)) else shown)
    parts += [f"… {len(value) - len(parts)} more"] * (len(parts) < len(value))
    opening, closing = "[]" if isinstance(value, list) else "()" if isinstance(value, tuple) else "{}"
    return f"{opening}{', '.join(parts)}{closing}"


def shown(scope: dict[str, Any]) -> list[tuple[str, str]]:
    """A function's variables as names and values, with the attributes of `self` in its place."""
    own = {f"self.{name}": value for name, value in getattr(scope.get("self"), "__dict__", {}).items()}
    variables = {name: value for name, value in scope.items() if name != "self"} | own
    return [(name, brief(value)) for name, value in variables.items() if not callable(value)]
