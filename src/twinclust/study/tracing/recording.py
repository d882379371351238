"""Run a function of the reference under `sys.settrace`, and keep the steps that are worth watching."""

import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import FrameType
from typing import Any, NamedTuple

from twinclust.study.tracing.marks import Mark, Rows
from twinclust.study.tracing.scope import Watch, shown

# A line of the outermost function is kept this many times, and those of deeper ones less often. After that a
# line is kept only if it changes the picture.
VISITS, FEWEST_VISITS = 12, 3
# Deeper calls are the inner loops. What they change is seen when they return.
DEEPEST_WATCHED = 3
# A run of more steps than this jumps to its end.
MOST_STEPS = 5000


class Step(NamedTuple):
    """The state just after a line has run. `skipped` counts the lines left out since the step before."""

    file: str
    line: int
    stack: tuple[str, ...]
    variables: list[tuple[str, str]]
    scene: list[Any]  # a value for each mark, or None
    skipped: int


@dataclass
class ActiveCall:
    """A call in progress, and the line that it is on."""

    frame: FrameType
    number: int
    line: int


class Recorder:
    """`files` gives a name to each file whose functions are stepped into."""

    def __init__(self, files: Mapping[str, str], marks: Sequence[Mark], rows: Rows) -> None:
        self.files = files
        self.watches = [Watch(mark, rows) for mark in marks]
        self.most_calls = len(rows)  # from one place; later calls are stepped over
        self.steps: list[Step] = []
        self.stack: list[ActiveCall] = []
        self.calls, self.visits, self.skipped = Counter[Any](), Counter[Any](), 0

    def run(self, call: Callable[[], Any]) -> Any:
        previous = sys.gettrace()
        sys.settrace(self.on_call)
        try:
            return call()
        finally:
            sys.settrace(previous)

    def on_call(self, frame: FrameType, event: str, value: Any) -> Any:
        code = frame.f_code
        # Comprehensions and lambdas are part of the line that they are written in.
        if code.co_filename not in self.files or code.co_name.startswith("<"):
            return None
        site = code, *((each.frame.f_code, each.line) for each in self.stack[-1:])
        self.calls[site] += 1
        if self.calls[site] > self.most_calls or len(self.steps) >= MOST_STEPS:
            return None
        self.stack.append(ActiveCall(frame, self.calls.total(), frame.f_lineno))
        return self.on_line

    def on_line(self, frame: FrameType, event: str, value: Any) -> Any:
        """Python reports a line before it runs, which is when the line before has finished."""
        if event == "line" and frame.f_lineno != self.stack[-1].line:
            self.note({})
            self.stack[-1].line = frame.f_lineno
        elif event == "return":
            self.note(
                {} if value is None else {f"{frame.f_code.co_name}()": value}, is_last=not self.stack[1:]
            )
            self.stack.pop()
        return self.on_line

    def note(self, returned: dict[str, Any], is_last: bool = False) -> None:
        """Make a step of the line that has just run, unless it shows nothing new."""
        top, depth = self.stack[-1], len(self.stack)
        place = self.files[top.frame.f_code.co_filename], top.line
        self.visits[place] += 1
        is_due = is_last or self.visits[place] <= max(FEWEST_VISITS, VISITS // depth)
        if is_last or (len(self.steps) < MOST_STEPS and (is_due or depth <= DEEPEST_WATCHED)):
            scopes = {each.number: dict(each.frame.f_locals) for each in self.stack}
            scopes[top.number] |= returned
            scene = [each.update(scopes) if each.mark.stays or not is_last else None for each in self.watches]
            if is_due or self.has_moved(scene):
                names = tuple(each.frame.f_code.co_qualname.replace(".<locals>", "") for each in self.stack)
                self.steps.append(Step(*place, names, shown(scopes[top.number]), scene, self.skipped))
                self.skipped = 0
                return
        self.skipped += 1

    def has_moved(self, scene: list[Any]) -> bool:
        """Whether the picture differs from the last step's, by more than a glance at another row."""
        pairs = zip(self.watches, scene, self.steps[-1].scene, strict=True)
        return any(
            now != before and now is not None
            for watch, now, before in pairs
            if watch.mark.kind != "focus" or watch.mark.radius
        )
