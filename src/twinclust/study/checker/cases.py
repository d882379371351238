"""The inputs that a submission is tried on, each marked with the rules that its answer turns on."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, product
from math import lcm
from random import Random
from typing import Any

import numpy as np

from twinclust.study import awkward
from twinclust.study.answers import fields_of
from twinclust.study.checker.options import rule_for, table_of, values_to_try, with_option
from twinclust.study.checker.signatures import required_and_options
from twinclust.study.pair import Pair
from twinclust.study.rulebook import Arguments, Fields

BASICS, ORDINARY, EXAMPLE = "basics", "ordinary", "example"
TIES, REPEATS, TOGETHER, SMALLEST, LARGER = "ties", "repeats", "options together", "few rows", "many rows"
NEAR_TIES, PRECISION = "near ties", "precision"
# The rules that every pair has, beyond those of its options.
GENERAL_RULES = {
    TOGETHER: "It is right when two options are set at once.",
    SMALLEST: "It is right with one row, one cluster, or a cluster for each row.",
    TIES: "Exact ties fall as in the reference.",
    REPEATS: "Rows and values may repeat.",
    NEAR_TIES: "Values that differ only in their last digits are told apart.",
    PRECISION: "It keeps its digits far from the origin, and at any scale.",
    LARGER: "It is right on a larger table, whose sizes are all odd.",
}
# `every_size` is left out: where squares underflow, the reference's answer is an accident of its formula.
AWKWARD = {
    awkward.lattice: TIES,
    awkward.duplicates: REPEATS,
    **dict.fromkeys([awkward.one_bit_apart, awkward.near_ties], NEAR_TIES),
    **dict.fromkeys([awkward.huge_offset, awkward.mixed_scales, awkward.far_outlier], PRECISION),
    **dict.fromkeys([awkward.tight_and_far, awkward.tiny], PRECISION),
}
SIZES = [(3, 1, 2), (4, 1, 2), (5, 2, 2), (8, 2, 3), (7, 9, 2), (14, 1, 3), (22, 3, 4), (30, 2, 5)]
SMALLEST_SIZES = [(1, 1, 1), (2, 1, 1), (2, 2, 2), (3, 9, 3), (5, 2, 1)]
LARGEST_SIZE = 301, 19, 11
ORDINARY_SEEDS, OPTION_SEEDS, TIE_SEEDS, AWKWARD_SEEDS = 6, 2, 4, 1
# Up to this many rows, whole numbers are scaled so that every mean of them is whole too.
MOST_WHOLE_ROWS = 8


@dataclass(frozen=True, eq=False)
class Case:
    """One input. `aims` are the rules that it was made for. `exact` means that nothing rounds on it."""

    pair: Pair = field(repr=False)
    given: Arguments
    kind: str
    aims: tuple[str, ...] = ()
    exact: bool = False

    def arguments(self) -> Arguments:
        """A copy, since drawing from an `rng` changes it."""
        return deepcopy(self.given)

    def in_full(self) -> Arguments:
        given = self.arguments()
        return given | {
            name: value for name, value in required_and_options(self.pair)[1].items() if name not in given
        }

    @cached_property
    def expected(self) -> Fields:
        return fields_of(self.pair.twin("reference")(**self.arguments()))

    @cached_property
    def is_fair(self) -> bool:
        """Whether the reference has an answer, and one that others can be held to."""
        try:
            expected, is_fair = self.expected, self.pair.rulebook.is_fair
        except ValueError:
            return False
        return is_fair is None or is_fair(self.in_full(), expected)

    @cached_property
    def turns_on(self) -> dict[str, bool | str]:
        """The declared rules that come into play, each with how if it says."""
        answers = {rule.name: rule.when(self.in_full()) for rule in self.pair.rulebook.rules if rule.when}
        return {name: how for name, how in answers.items() if how}

    @cached_property
    def rules(self) -> tuple[str, ...]:
        """Every rule that a wrong answer could be due to. The first is blamed, if the others are kept."""
        declared = tuple(reversed(self.turns_on))
        if self.kind == EXAMPLE:
            return self.aims
        if self.aims in ((TIES,), (REPEATS,)) and declared:
            return declared
        if self.aims == (TIES,) and any(rule.name == TIES and rule.when for rule in self.pair.rulebook.rules):
            return (REPEATS,)
        return (*self.aims, *declared) or (BASICS,)

    @property
    def size(self) -> dict[str, int]:
        n, *d = table_of(self.given).shape
        centres = self.given.get("centres")
        k = self.given.get("k", None if centres is None else len(table_of({"": centres})))
        return {"n": n, "d": d[0] if d else 1} | ({} if k is None else {"k": k})


class Suite:
    """Every case for a pair, for a function that takes the parameters in `taken`."""

    def __init__(self, pair: Pair, taken: frozenset[str]) -> None:
        self.pair, self.book, self.taken = pair, pair.rulebook, taken
        self.required, self.defaults = required_and_options(pair)
        self.sizes = self.book.sizes or SIZES
        self.variations = [
            (name, value)
            for name, default in self.defaults.items()
            if name in taken and name not in pair.fixed
            for value in values_to_try(self.book, name, default)
            if not (isinstance(value, str) and value == default)
        ]

    @cached_property
    def texts(self) -> dict[str, str]:
        """What each rule says, in the order of the report."""
        texts = {BASICS: "It gives the reference's answer on ordinary tables."}
        declared = {rule.name: rule.text for rule in self.book.rules}
        return texts | declared | dict(rule_for(*each) for each in self.variations) | GENERAL_RULES | declared

    @cached_property
    def ordinary(self) -> list[Case]:
        return fair(self.table_cases(awkward.groups, self.sizes, ORDINARY_SEEDS))

    @cached_property
    def basics(self) -> list[Case]:
        return [case for case in [*self.examples(), *self.ordinary] if case.rules == (BASICS,)]

    @cached_property
    def beyond_basics(self) -> list[Case]:
        """Those that turn on one rule come first, so that each fault is met on its own."""
        cases = [*self.examples(), *self.ordinary, *self.option_cases()]
        cases += self.table_cases(awkward.groups, SMALLEST_SIZES, 1, SMALLEST)
        for maker, rule in AWKWARD.items():
            cases += self.table_cases(maker, self.sizes, TIE_SEEDS if rule == TIES else AWKWARD_SEEDS, rule)
        n, d, k = (min(most, usual | 1) for most, usual in zip(LARGEST_SIZE, self.pair.small, strict=True))
        cases += self.table_cases(awkward.groups, [(min(n, self.pair.small.n // 4 | 1), d, k)], 1, LARGER)
        cases = [case for case in fair(cases) if case.rules != (BASICS,)]
        return sorted(cases, key=lambda case: (len(case.rules), case.kind != EXAMPLE, case.size["n"]))

    def examples(self) -> Iterator[Case]:
        """The declared inputs, less those that need an option which the function lacks."""
        usual = self.arguments(awkward.groups(np.random.default_rng(0), 8, 2), 2, 0)
        scalars = {name: value for name, value in usual.items() if not isinstance(value, np.ndarray)}
        for aim, example in [(rule.name, example) for rule in self.book.rules for example in rule.examples]:
            options = {name: value for name, value in example.items() if name in self.defaults}
            changed = [name for name, value in options.items() if value != (self.defaults | scalars)[name]]
            if all(name in self.taken and name not in self.pair.fixed for name in changed):
                given = {name: as_array(value, usual.get(name)) for name, value in example.items()}
                given = dict.fromkeys(self.required) | scalars | given
                aims = dict.fromkeys([aim, *(rule_for(name, options[name])[0] for name in changed)])
                yield from fair([Case(self.pair, given, EXAMPLE, tuple(aims), is_whole(given))])

    def table_cases(self, maker: Any, sizes: Sequence[Any], seeds: int, *aims: str) -> Iterator[Case]:
        kind = ORDINARY if maker is awkward.groups else maker.__name__.replace("_", " ")
        for (n, d, k), seed in product(sizes, range(seeds)):
            rows = maker(np.random.default_rng([n, seed]), n, d)
            exact = self.pair.exact_on_whole_numbers and maker is awkward.lattice and n <= MOST_WHOLE_ROWS
            if exact:
                rows *= lcm(*range(1, n + 1))
            elif maker is awkward.groups and seed % 2:
                rows = awkward.separated(np.random.default_rng([n, seed]), n, d, k)
            yield Case(self.pair, self.arguments(rows, k, seed), kind, aims, exact)

    def arguments(self, rows: np.ndarray, k: int, seed: int) -> Arguments:
        """The pair's own, but with the reference's default for a choice such as `method`."""
        arguments = self.pair.arguments(rows, k)
        if self.book.arguments:
            arguments |= self.book.arguments(rows, k, np.random.default_rng([len(rows), seed]))
        if "rng" in arguments:
            arguments["rng"] = Random(seed)
        kept = {n: value for n, value in arguments.items() if n in self.taken and not isinstance(value, str)}
        return kept | self.pair.fixed

    def option_cases(self) -> Iterator[Case]:
        """Each value on tables of every size, where it changes the answer; then the options in twos."""
        rng = np.random.default_rng(0)
        for (n, _, _), (name, value) in product(self.sizes, self.variations):
            cases = []
            for usual in (case for case in self.ordinary if case.size["n"] == n):
                given = with_option(usual.given, name, value, rng)
                case = Case(self.pair, given, ORDINARY, (rule_for(name, value)[0],))
                if case.is_fair and (isinstance(value, str) or case.expected != usual.expected):
                    cases.append(case)
                if sum(len(case.rules) == 1 for case in cases) == OPTION_SEEDS:
                    break
            yield from sorted(cases, key=lambda case: len(case.rules))[:OPTION_SEEDS]
        for a, b in combinations(self.variations, 2):
            if a[0] != b[0]:
                usual = self.ordinary[rng.integers(len(self.ordinary) // 3, len(self.ordinary))]
                given = with_option(with_option(usual.given, *a, rng), *b, rng)
                yield Case(self.pair, given, ORDINARY, (TOGETHER, rule_for(*a)[0], rule_for(*b)[0]))


def fair(cases: Iterator[Case] | list[Case]) -> list[Case]:
    return [case for case in cases if case.is_fair]


def is_whole(arguments: Arguments) -> bool:
    return all((each % 1 == 0).all() for each in arguments.values() if isinstance(each, np.ndarray))


def as_array(value: Any, usual: Any) -> Any:
    """An example's list as an array of the type that the argument usually has."""
    if isinstance(value, tuple):
        return tuple(map(as_array, value, usual))
    return np.array(value, getattr(usual, "dtype", float)) if isinstance(value, list) else value
