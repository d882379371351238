"""Record a run of the reference, and make the page that plays it."""

import inspect
import os
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from json import dumps
from typing import Any

import numpy as np

from twinclust.contract.inputs import check_choice, check_count
from twinclust.contract.results import plain
from twinclust.pages import render
from twinclust.study.arguments import spaced_rows, with_arrays_changed
from twinclust.study.data import Sample, choose_source
from twinclust.study.pair import Arguments, Pair
from twinclust.study.pairs import find_pair
from twinclust.study.players import find_player
from twinclust.study.results import Page
from twinclust.study.sources.definitions import Definition
from twinclust.study.sources.files import modules_in, source
from twinclust.study.sources.reading import common_modules, home_of
from twinclust.study.tracing import marks
from twinclust.study.tracing.marks import Mark
from twinclust.study.tracing.player import SHAPES, Player
from twinclust.study.tracing.recording import Recorder, Step
from twinclust.study.tracing.scope import brief

# More dots than this could not be followed by eye, and the reference is slow under a tracer.
MOST_ROWS = 150


@dataclass(frozen=True, repr=False)
class Trace(Page):
    """A run of the reference on `points`, step by step. `result` is what it returned."""

    pair: Pair
    points: list[list[float]]
    arguments: Arguments
    marks: Sequence[Mark]
    steps: list[Step]
    result: Any
    notes: list[str]

    def summary(self) -> str:
        return f"{self.pair.title} on {len(self.points)} rows, in {len(self.steps):,} steps"

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"function": step.stack[-1], "file": step.file, "line": step.line}
            | {"code": source(step.file).lines[step.line - 1].text.strip(), "variables": dict(step.variables)}
            for step in self.steps
        ]

    def listings(self) -> list[Definition]:
        """The functions that ran, in the order in which they first did."""
        holders = {
            (each.file, line.number): each
            for file in {step.file for step in self.steps}
            for each in source(file).definitions
            for line in each.lines
        }
        return list(dict.fromkeys(holders[step.file, step.line] for step in self.steps))

    def film(self) -> dict[str, Any]:
        """What the page's script plays. Most steps repeat most values, so each is stored once, by number."""
        numbers: dict[str, int] = {}
        values: list[Any] = []

        def stored(value: Any) -> int:
            if (number := numbers.setdefault(dumps(value), len(values))) == len(values):
                values.append(value)
            return number

        steps = [
            [stored(f"{step.file}:{step.line}"), stored(step.stack), step.skipped]
            + [list(map(stored, part)) for part in (step.variables, step.scene)]
            for step in self.steps
        ]
        drawn = [{"kind": mark.kind, "radius": self.setting(mark.radius)} for mark in self.marks]
        return {"points": self.points, "marks": drawn, "values": values, "steps": steps}

    def setting(self, name: str | None) -> float | None:
        value = self.arguments.get(name or "")
        return marks.real(value) if isinstance(value, int | float) else None

    def page(self) -> str:
        simple = [f"{name}={brief(each)}" for name, each in self.arguments.items() if np.isscalar(each)]
        return render("player.html", trace=self, options=", ".join(simple))


def trace(
    algorithm: str,
    html: str | os.PathLike[str] | None = None,
    *,
    data: Any = None,
    rows: int | None = None,
    k: int | None = None,
    force: bool = False,
    **options: Any,
) -> Trace:
    """Record a run of the reference. A notebook shows it as a player, and `html` writes that to a page.

    Args:
        data: a table of two columns, a file of one, or a built-in: "blobs", "stretched", "moons", "circles".
        rows: how many to take, 150 at most.
        options: any of the reference's own, such as `eps=0.5`.
    """
    pair = find_pair(algorithm)
    player = find_player(pair.name)
    sample, notes = choose_sample(pair, player, data, rows, k)
    reference = pair.twin("reference")
    for name in options:
        check_choice(f"an option of {pair.name}", name, list(inspect.signature(reference).parameters))
    chosen = sample.arguments() | player.options(sample.rows, sample.k) | pair.fixed | options
    given = with_arrays_changed(chosen, plain)
    points, files = sample.rows.tolist(), stepped_files(pair)
    recorder = Recorder(files, player.marks, points)
    result = recorder.run(partial(reference, **deepcopy(given)))
    found = with_answer(Trace(pair, points, given, player.marks, recorder.steps, result, notes))
    if html is not None:
        found.report(html, force)
    return found


def stepped_files(pair: Pair) -> dict[str, str]:
    """The reference's files by path, but for those that every algorithm uses."""
    names = set(modules_in("reference")) - common_modules() | {home_of(pair)}
    folder = os.path.dirname(inspect.getfile(pair.twin("reference")))
    return {os.path.join(folder, f"{name}.py"): f"reference/{name}.py" for name in names}


def with_answer(found: Trace) -> Trace:
    """Some algorithms, such as EM, hold no labels. Their last step shows those that the result implies."""
    if not found.pair.clusters or any(mark.kind in ("labels", "merges", "splits") for mark in found.marks):
        return found
    labels = plain(found.pair.clusters(found.arguments, found.result)[0])
    steps = [
        step._replace(scene=[*step.scene, labels if step is found.steps[-1] else None])
        for step in found.steps
    ]
    return replace(found, marks=[*found.marks, marks.labels("the clusters at the end")], steps=steps)


def choose_sample(
    pair: Pair, player: Player, data: Any, rows: int | None, k: int | None
) -> tuple[Sample, list[str]]:
    """Two columns of at most `MOST_ROWS` rows, and notes on what was left out."""
    if rows is not None:
        check_count("rows", rows, least=2)
        if rows > MOST_ROWS:
            raise ValueError(f"a player has room for {MOST_ROWS} rows, not {rows:,}")
    if data is None or (isinstance(data, str) and data in SHAPES):
        data = (player.shape if data is None else SHAPES[data])(rows or player.n).round(2)
    given = choose_source(data, rows, None, k)
    assert given.table is not None
    n, d = given.table.shape
    if d < 2:
        raise ValueError(f"a player draws two columns, and {given.name} has one")
    table = spaced_rows(given.table, min(n, rows or MOST_ROWS))
    if (k or 0) > len(table):
        raise ValueError(f"k is {k:,}, but there are only {len(table):,} rows")
    sample, notes = Sample(pair, table, k or min(player.k, len(table))).narrowed(2), list(given.notes)
    if sample.rows.shape != (n, d):
        columns = ", and its two widest columns" * (d > 2)
        notes.append(f"These are {len(table)} rows of the {n:,} in {given.name}{columns}.")
    return sample, notes
