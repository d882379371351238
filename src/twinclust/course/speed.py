"""Time several submissions against each other, on one input."""

from collections.abc import Sequence

from twinclust.study.checker import Submission
from twinclust.study.checker.submission import Call
from twinclust.study.data import generated
from twinclust.study.pair import Arguments, Pair, Size

ROUNDS = 5
# A call this long is not repeated: noise is small beside it.
LONG_CALL = 1.0
LONGEST_CALL = 30.0
MAX_ITER = 10


def race_input(pair: Pair, size: Sequence[int], max_iter: int = MAX_ITER) -> Arguments:
    arguments = pair.arguments(generated(Size(*size)), size[2])
    return arguments | {"max_iter": max_iter} if "max_iter" in arguments else arguments


def best_calls(submissions: Sequence[Submission], arguments: Arguments) -> list[Call]:
    """The quickest call of each. They take turns, so that a busy moment falls on all alike."""
    best = [each.call(arguments, LONGEST_CALL) for each in submissions]
    for _ in range(ROUNDS - 1):
        for place, each in enumerate(submissions):
            if best[place].seconds < LONG_CALL:
                best[place] = min(
                    best[place], each.call(arguments, LONGEST_CALL), key=lambda call: call.seconds
                )
    return best
