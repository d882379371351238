"""A survey's answers: "Strongly agree" is 5, so is "5 - Very much", and a box left unticked is a no."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from twinclust.tables.parsing import words
from twinclust.tables.parsing.cells import (
    MOSTLY,
    Numbers,
    column_text,
    each_spelling,
    is_gap,
    is_missing,
    level_key,
    matches,
    tally,
)

_OPPOSITES = [
    ("disagree", "agree"),
    ("dissatisfied", "satisfied"),
    ("unsatisfied", "satisfied"),
    ("unlikely", "likely"),
    ("unimportant", "important"),
    ("不同意", "同意"),
    ("不满意", "满意"),
]
# Of the degrees on either side of "neutral", the weakest comes first.
_DEGREES = [("", "very "), ("somewhat ", "very "), ("somewhat ", "", "very ")]
_SCALES = [
    (*(degree + low for degree in degrees[::-1]), "neutral", *(degree + high for degree in degrees))
    for low, high in _OPPOSITES
    for degrees in _DEGREES
] + [
    ("never", "rarely", "sometimes", "often", "always"),
    ("poor", "fair", "good", "very good", "excellent"),
    ("very poor", "poor", "average", "good", "excellent"),
]
_SYNONYMS = {
    r"^((strongly|extremely|completely|totally) |非常|很)": "very ",
    r"^(slightly |比较)": "somewhat ",
    r"^(neither .+ nor .+|undecided|一般|中立)$": "neutral",
}
_LABELLED = re.compile(r"(\d\d?) ?[-–=:.(] ?([^\W\d].*?)\)?")
_FEWEST_ANSWERS, _MOST_ANSWERS = 3, 40
# Fewer ticks, or fewer blanks, of a word that we do not know are a stray note or a gap.
_FEWEST_TICKS = 5


def find_scale(cells: pa.Array) -> tuple[str, ...] | None:
    """The words of the scale that a column uses, lowest first; () if it numbers its answers; else None."""
    if not _FEWEST_ANSWERS <= len(pc.unique(cells)) <= _MOST_ANSWERS:
        return None
    written, answers = tally(cells.filter(~is_gap(cells))), Counter[str]()
    for cell, count in written.items():
        answers[_answer(cell)] += count
    if len(answers) < len(set(map(level_key, written))):
        return None  # "very" and "extremely" would get the same points
    labels = [found[2] for answer in answers if (found := _LABELLED.fullmatch(answer))]
    # "1 - North" is a code. A scale leaves some points bare, or labels them in a scale's words.
    bare = any(answer.isdecimal() for answer in answers)
    if len(labels) > 1 and (bare or any(set(map(_answer, labels)) <= set(scale) for scale in _SCALES)):
        return ()
    best = max(_SCALES, key=lambda scale: sum(answers[word] for word in scale))
    used = [answers[word] for word in best if word in answers]
    return best if len(used) >= _FEWEST_ANSWERS and sum(used) >= MOSTLY * answers.total() else None


def as_points(cells: pa.Array, scale: tuple[str, ...]) -> pa.Array:
    """Each answer as the digits of its place on the scale. Other cells stay as they are."""

    def points(cell: str) -> str:
        answer = _answer(cell)
        if answer in scale:
            return str(scale.index(answer) + 1)
        return found[1] if (found := _LABELLED.fullmatch(answer)) else cell

    return each_spelling(cells, points)


def is_ticked(name: str, cells: pa.Array) -> bool:
    """Whether a column has blanks and one other text, which is a tick or the wording of the box."""
    spellings = pc.unique(cells)
    if len(spellings) > _MOST_ANSWERS or "" not in spellings.to_pylist():
        return False
    ticks = {level_key(cell) for cell in spellings.to_pylist() if cell}
    if ticks and all(tick in words.YES or level_key(name).endswith(": " + tick) for tick in ticks):
        return True
    if len(ticks) != 1 or is_missing(spellings).all() or ticks & set(words.NO):
        return False
    blanks, tick = tally(cells)[""], ticks.pop()
    often = min(blanks, len(cells) - blanks) >= max(_FEWEST_TICKS, len(cells) / 100)
    return tick == level_key(name) or (often and any(map(str.isalpha, tick)))


def as_yes_or_no(cells: pa.Array) -> pa.Array:
    """A blank box as "No", and a ticked one as "Yes"."""
    answers = each_spelling(cells, lambda cell: "No" if level_key(cell) in ("", *words.NO) else "Yes")
    return pc.if_else(is_missing(cells) & (pc.binary_length(cells).to_numpy() > 0), "", answers)


def find_ranked(columns: dict[str, pd.Series]) -> set[str]:
    """The columns of an order of preference: n of them, which share out the places 1 to n in every row."""
    groups: dict[float, dict[str, np.ndarray]] = {}
    for name, column in columns.items():
        if matches(column_text(column.iloc[:_MOST_ANSWERS]), r"^(\d\d?)?$").all():
            places = Numbers(column_text(column)).values(".")
            groups.setdefault(np.nanmax(places, initial=0), {})[name] = places
    ranked = set()
    for size, group in groups.items():
        if len(group) == size >= _FEWEST_ANSWERS:
            rows = np.sort(list(group.values()), axis=0).T
            answered = rows[np.isfinite(rows).all(axis=1)]
            if (answered == np.arange(1, size + 1)).all(axis=1).sum() > MOSTLY * len(answered):
                ranked |= set(group)
    return ranked


def _answer(cell: str) -> str:
    answer = level_key(cell)
    for pattern, word in _SYNONYMS.items():
        answer = re.sub(pattern, word, answer)
    return answer
