"""Make an exercise's starter from its solution, so that the two cannot drift apart."""

import re
from textwrap import fill

from twinclust.course.exercises import Exercise

WIDTH = 100
# The first docstring of Python or Cython, or the first comment of C.
OPENING = re.compile(r'""".*?"""|/\*.*?\*/', re.DOTALL)
# A space beside an operator, where a formula must not be broken.
IN_FORMULA = re.compile(r"(?<=[+−×/=<]) | (?=[+−×/=<])")
# A function's heading, with any docstring or with its brace; then its body.
IN_PYTHON = r'(?m)^(c?def [^(\n]*\b{name}\((?s:.*?):\n(?:    """(?s:.*?)"""\n)?)(?:\n*    .*\n)+'
IN_C = r"(?m)^(( *)static [^(\n]*\b{name}\(.*\{{\n)(?s:.*?)^(?=\2\}}$)"


def starter(exercise: Exercise) -> str:
    source = exercise.solution_path.read_text(encoding="utf-8")
    for name in exercise.blank:
        source = emptied(source, name)
    if exercise.spoil:
        right, wrong = exercise.spoil
        source = source.replace(right, wrong)
    if exercise.file.suffix == ".c":  # an extension must be called by its file's name
        source = source.replace(exercise.solution_path.stem, exercise.file.stem)
    return OPENING.sub(lambda _: instructions(exercise), source, count=1)


def emptied(source: str, name: str) -> str:
    """The source with one function's body gone."""

    def in_python(found: re.Match[str]) -> str:
        is_free_of_python = "nogil" in found[1]
        return found[1] + (
            "    return 0  # TODO\n" if is_free_of_python else "    raise NotImplementedError  # TODO\n"
        )

    source = re.sub(IN_PYTHON.format(name=name), in_python, source, count=1)
    return re.sub(IN_C.format(name=name), r"\1\2    return 0; /* TODO */\n", source, count=1)


def wrapped(paragraph: str) -> str:
    glue = "\N{NO-BREAK SPACE}"
    return fill(IN_FORMULA.sub(glue, paragraph), WIDTH).replace(glue, " ")


def instructions(exercise: Exercise) -> str:
    within = exercise.goal.get("within")
    goal = [f"Goal: at most {within} times the solution's time, taken in the same run."] if within else []
    commands = f"Run `twinclust learn check {exercise.name}`. Stuck? `twinclust learn hint {exercise.name}`."
    paragraphs = [f"Exercise {exercise.number}: {exercise.title}.", exercise.task, *goal, commands]
    text = "\n\n".join(map(wrapped, paragraphs))
    if exercise.file.suffix == ".c":
        return "/* " + text.replace("\n", "\n * ").replace(" \n", "\n") + "\n */"
    return f'"""{text}\n"""'
