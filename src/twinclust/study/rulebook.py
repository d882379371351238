"""What a pair may declare, so that the checker can name the rule that a learner's version breaks.

A pair that declares nothing is still tried on ordinary and awkward tables, with each option varied.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Arguments = dict[str, Any]
# A result as lists, by the names of its fields. One that has no fields has the single name "result".
Fields = dict[str, Any]

# A `tol` that the checker tries: so large that any test of convergence is met at once.
HUGE_TOL = 1e9


@dataclass(frozen=True)
class Rule:
    """One thing that a right version does. It may share the name of an option, to add examples to that."""

    name: str
    text: str
    # Inputs that turn on this rule alone. Where their tables hold whole numbers, rounding is no excuse.
    examples: Sequence[Arguments] = ()
    # Whether an input turns on it, so that no other rule takes the blame; or a clause that says how it does.
    when: Callable[[Arguments], bool | str] | None = None
    # The field of the result that it is about. A fault there leaves the other rules to be judged.
    field: str | None = None


@dataclass(frozen=True)
class Convention:
    """A choice that textbooks make otherwise than the reference, which is named and not called wrong."""

    text: str
    # From the arguments, the reference's answer and the learner's: whether this explains their difference.
    # It may return a more exact text.
    explains: Callable[[Arguments, Fields, Fields], bool | str] | None = None
    # If given, it can explain only the inputs of this rule.
    rule: str | None = None
    # In place of `explains`: options that a function which lacks them may have built in.
    options: Arguments = field(default_factory=dict)


@dataclass(frozen=True)
class Rulebook:
    """Every part is optional. Functions here get arguments as arrays, with every default filled in."""

    rules: Sequence[Rule] = ()
    conventions: Sequence[Convention] = ()
    # Values to try for an option, beyond checker/options.py. One may be a function (arguments, generator).
    options: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    # From a table, k and a generator: arguments to use in place of the pair's own, which suit a race.
    arguments: Callable[[np.ndarray, int, np.random.Generator], Arguments] | None = None
    # (n, d, k) of the ordinary tables, if the usual ones are too small.
    sizes: Sequence[tuple[int, int, int]] = ()
    # From the arguments and the reference's answer: whether it is one that others can be held to.
    is_fair: Callable[[Arguments, Fields], bool] | None = None
    # Rewrites an answer, the reference's too, so that what is arbitrary in it is gone.
    tidy: Callable[[Arguments, Fields], Fields] | None = None
