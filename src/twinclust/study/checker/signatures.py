"""Which of the reference's arguments a learner's function takes, and how to pass them."""

from dataclasses import dataclass
from inspect import Parameter, signature
from typing import Any

from twinclust.study.pair import Arguments, Pair

# What textbooks and other libraries call our options, in lower case and without underscores.
SYNONYMS = {
    "min_samples": ("minpts", "minpoints"),
    "max_iter": ("maxiters", "maxiterations", "niter", "niters", "iterations", "iters"),
    "tol": ("tolerance",),
    "weights": ("sampleweight", "sampleweights"),
    "method": ("linkage",),
    "trials": ("nlocaltrials",),
}
UNSIGNED = (
    "It has no signature, so it gets no options. In C, begin the docstring with `name(parameters)`, "
    "a line `--` and an empty line."
)


@dataclass(frozen=True)
class Binding:
    """The reference's names for what goes by position, and the learner's name for each other option.

    `defaults` has the reference's own, for the options that must be passed even when a case leaves them out.
    """

    positional: list[str]
    keywords: dict[str, str]
    defaults: Arguments
    notes: list[str]

    @property
    def taken(self) -> frozenset[str]:
        return frozenset([*self.positional, *self.keywords])

    def spread(self, arguments: Arguments) -> tuple[list[Any], dict[str, Any]]:
        arguments = self.defaults | arguments
        keywords = {theirs: arguments[ours] for ours, theirs in self.keywords.items() if ours in arguments}
        return [arguments[name] for name in self.positional], keywords


def required_and_options(pair: Pair) -> tuple[list[str], Arguments]:
    """The reference's required parameters, and the others with their defaults."""
    parameters = signature(pair.twin("reference")).parameters.values()
    options = {each.name: each.default for each in parameters if each.default is not each.empty}
    return [each.name for each in parameters if each.name not in options], options


def bind(name: str, parameters: list[tuple[str, int, bool]] | None, pair: Pair) -> Binding:
    """The required arguments go by position, so their names are free. The options go by name."""
    required, options = required_and_options(pair)
    if parameters is None:
        return Binding(required, {}, {}, [UNSIGNED] if options else [])
    kinds = [kind for _, kind, _ in parameters]
    leading = sum(kind <= Parameter.POSITIONAL_OR_KEYWORD for kind in kinds)
    usage = f"{name} must take the arguments of {pair.name}({', '.join(required)})"
    if leading < len(required) and Parameter.VAR_POSITIONAL not in kinds:
        raise ValueError(usage)

    positional, keywords, insisted, notes = list(required), dict[str, str](), set(), []
    for theirs, kind, is_required in parameters[min(leading, len(required)) :]:
        ours = option_called(theirs, options)
        if kind == Parameter.VAR_KEYWORD:
            keywords = {option: option for option in options if option not in positional} | keywords
        elif kind == Parameter.VAR_POSITIONAL:
            continue
        elif ours is None and (is_required or kind == Parameter.POSITIONAL_ONLY):
            choice = f"one of its options ({', '.join(options)})" if options else "among them"
            raise ValueError(f"{usage}, and {theirs} is not {choice}: rename it, or give it a default")
        elif ours is None:
            notes.append(f"The reference has no `{theirs}`, so that keeps its default.")
        else:
            if kind == Parameter.POSITIONAL_ONLY:
                positional.append(ours)
            else:
                keywords[ours] = theirs
            if is_required or kind == Parameter.POSITIONAL_ONLY:
                insisted.add(ours)
    # The learner's defaults may differ from ours, so ours are passed; but None is ours alone to interpret.
    defaults = {option: value for option, value in options.items() if value is not None or option in insisted}
    return Binding(positional, keywords, defaults, notes)


def option_called(theirs: str, options: Arguments) -> str | None:
    word = theirs.lower().replace("_", "")
    return next((ours for ours in options if word in (ours.replace("_", ""), *SYNONYMS.get(ours, ()))), None)
