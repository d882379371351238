"""Check every rung, see whether it kept the first one's bits, and race them all."""

from contextlib import ExitStack
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from twinclust.contract.results import plain
from twinclust.course.exercises import Exercise, find_exercise
from twinclust.course.marking import mark
from twinclust.course.speed import MAX_ITER, best_calls, race_input
from twinclust.course.starters import OPENING
from twinclust.study import awkward, text
from twinclust.study.checker import BuildError, Submission
from twinclust.study.pair import Arguments, Size
from twinclust.study.results import Heading, Result, Table, Verbatim

# Each rung's exercise, and the rung that it changes.
RUNGS = {
    "lloyd": None,
    "numpy": "lloyd",
    "cython": "numpy",
    "threads": "cython",
    "extension": "cython",
    "simd": "cython",
    "hamerly": "cython",
    "screen": "simd",
}
# Plain Python has time only for the first, and the upper rungs show their worth only on the second.
SMALL, LARGE, LARGE_MAX_ITER = Size(1000, 16, 16), Size(20_000, 32, 64), 60


class Rung(NamedTuple):
    exercise: Exercise
    is_right: bool
    same_bits: bool
    small: float
    large: float | None

    @property
    def file(self) -> str:
        return self.exercise.solution_path.name

    @property
    def about(self) -> str:
        """The text at the top of its file."""
        found = OPENING.search(self.exercise.solution_path.read_text(encoding="utf-8"))
        assert found
        return "\n".join(line.removeprefix(" *").strip() for line in found[0][3:-3].strip().splitlines())


@dataclass(frozen=True, repr=False)
class RungRace(Result):
    """`left_out` says why, if the compiled rungs could not be built."""

    rungs: dict[str, Rung]
    left_out: str | None

    @property
    def passed(self) -> bool:
        return all(rung.is_right for rung in self.rungs.values())

    def summary(self) -> str:
        return f"{len(self.rungs)} rungs of k-means, {'all' if self.passed else 'not all'} right"

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for name, rung in self.rungs.items():
            below = self.rungs[RUNGS[name] or name]
            gain = below.large / rung.large if below.large and rung.large else below.small / rung.small
            row = {"rung": rung.file, "right": rung.is_right, "same_bits": rung.same_bits}
            row |= {"small_seconds": rung.small, "speed_up": self.rungs["lloyd"].small / rung.small}
            rows.append(row | {"large_seconds": rung.large, "gain": gain, "over": below.file})
        return rows

    def blocks(self) -> list[Any]:
        table = [["rung", "right", "same bits", "small", "speed-up", "large", "gain"]]
        for row in self.rows():
            verdicts = text.yes_or_no(row["right"]), "yes" if row["same_bits"] else "no"
            large = text.duration(row["large_seconds"]) if row["large_seconds"] else ""
            gain = f"{text.factor(row['gain'])} over {row['over']}" if row["over"] != row["rung"] else ""
            table.append(
                [
                    row["rung"],
                    *verdicts,
                    text.duration(row["small_seconds"]),
                    text.factor(row["speed_up"]),
                    large,
                    gain,
                ]
            )
        legend = (
            f"Small is {text.size(SMALL._asdict())}, with up to {MAX_ITER} iterations; the speed-up is over "
            f"plain Python there. Large is {text.size(LARGE._asdict())}, with up to {LARGE_MAX_ITER}; a gain "
            "is taken there if both rungs ran it. Times are the best of a few turns. The bits are compared "
            "with plain Python's."
        )
        return [Table(table, left=(0, 6)), legend, *([Verbatim(self.left_out)] if self.left_out else [])]

    def texts(self) -> list[Any]:
        parts = (rung.about.partition("\n\n") for rung in self.rungs.values())
        return [block for title, _, rest in parts for block in (Heading(title.rstrip(".")), Verbatim(rest))]


def awkward_inputs() -> list[Arguments]:
    """Tables on which a sum in another order soon shows."""
    pair, makers = (
        find_exercise("lloyd").pair,
        [each for each in awkward.MAKERS if each is not awkward.every_size],
    )
    sizes = [Size(40, 1, 3), Size(60, 19, 17)]
    return [
        pair.arguments(maker(np.random.default_rng(0), n, d), k)
        for maker, (n, d, k) in product(makers, sizes)
    ]


def race_rungs(progress: bool = False) -> RungRace:
    """The rungs that need a compiler are left out where there is none."""
    loaded: dict[str, Submission] = {}
    is_right, left_out, pair = {}, None, find_exercise("lloyd").pair
    with ExitStack() as stack:
        for exercise in tqdm(
            list(map(find_exercise, RUNGS)), leave=False, disable=None if progress else True
        ):
            try:
                rung = Submission(exercise.address(exercise.solution_path), pair)
            except (BuildError, ImportError) as error:
                left_out = f"The rungs from here up are left out. {error}"
                break
            loaded[exercise.name] = stack.enter_context(rung)
            is_right[exercise.name] = mark(exercise, exercise.solution_path, timed=False).passed
        inputs, submissions = awkward_inputs(), list(loaded.values())
        answers = [[plain(rung.call(arguments).result) for arguments in inputs] for rung in submissions]
        small = best_calls(submissions, race_input(pair, SMALL))
        large = [
            None,
            *(call.seconds for call in best_calls(submissions[1:], race_input(pair, LARGE, LARGE_MAX_ITER))),
        ]
    rungs = {
        name: Rung(find_exercise(name), is_right[name], answers[i] == answers[0], small[i].seconds, large[i])
        for i, name in enumerate(loaded)
    }
    return RungRace(rungs, left_out)
