"""What the study tools and the twin tests need to know about a pair."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from inspect import getdoc
from typing import Any, NamedTuple

import numpy as np

from twinclust.study.rulebook import Arguments, Rulebook

# In the order in which the ladder adds them. Each is a switch of `fast.settings`.
TECHNIQUES = ("simd", "screen", "pruning", "threads")


class Size(NamedTuple):
    """Rows, columns and k. A pair with no k still gets generated rows in k groups."""

    n: int
    d: int
    k: int = 8


@dataclass(frozen=True)
class Pair:
    """One function that both `twinclust.reference` and `twinclust.fast` export."""

    name: str
    # Both twins' keyword arguments, from a float64 table of any size and a k of at most its rows.
    # It runs before every call, untimed: make it quick and repeatable, and make any `rng` afresh.
    arguments: Callable[[np.ndarray, int], Arguments]
    # The textbook's cost, as text and as powers of n, d and k. Leave out a letter that plays no part.
    cost: str
    exponents: Mapping[str, float]
    # Generated inputs on which the reference (small) and the plain Cython loop (large) take about 0.3 s.
    small: Size
    large: Size
    # Those of TECHNIQUES that the fast twin has.
    techniques: tuple[str, ...]
    # From the result, the iterations run, where `cost` is that of one iteration.
    iterations: Callable[[Any], int] | None = None
    # From the arguments and the result, each row's label and the centres (or None), for a picture.
    clusters: Callable[[Arguments, Any], tuple[Any, Any]] | None = None
    # Whether no sensible version rounds on small whole numbers, so that a misplaced tie there is an error.
    exact_on_whole_numbers: bool = False
    # Whether it is an algorithm in its own right, and not a step or a helper of one.
    main: bool = False
    # Other names that people use for it, each with the options that it implies.
    aliases: Mapping[str, Arguments] = field(default_factory=dict)
    # The rules by which a learner's version is checked, beyond those that every pair has.
    rulebook: Rulebook = field(default_factory=Rulebook)
    # The alias by which it was asked for, if that implies options, and those options.
    alias: str | None = None
    fixed: Arguments = field(default_factory=dict)

    @property
    def title(self) -> str:
        """What to call it in a report: "ward" if that was asked for, and otherwise "linkage"."""
        return self.alias or self.name

    def called(self, alias: str) -> "Pair":
        """The pair as one of its aliases means it."""
        options = self.aliases[alias]
        return replace(self.with_options(options), alias=alias) if options else self

    def with_options(self, options: Arguments) -> "Pair":
        """The pair with these options in every call."""
        return replace(
            self, arguments=lambda rows, k: self.arguments(rows, k) | options, fixed=self.fixed | options
        )

    def twin(self, backend: str) -> Callable[..., Any]:
        """The function itself, from "reference" or "fast"."""
        return getattr(import_module(f"twinclust.{backend}"), self.name)

    @property
    def summary(self) -> str:
        """The first line of the reference's docstring."""
        return (getdoc(self.twin("reference")) or "").partition("\n")[0]
