"""A few words for a column, and for being high or low in it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import dropwhile
from textwrap import shorten

from twinclust.tables.profiles import Measure
from twinclust.tables.wording import asked_about

_LONGEST = 26
# "(k$)" and "(1-100)" only say how a column is measured, but "(2024)" and "(online)" tell it from another.
_UNIT = re.compile(
    r"(?<=\S)( *[(\[（](.*[$€£¥%/].*|\D{1,3}|in .+|\d+ ?[-–] ?\d+|years|months|days|hours|minutes)[)\]）]"
    r"|_([mck]m|k?g|usd|eur|gbp))$"
)
# What a question opens with before it comes to its subject. No word here can turn a meaning round.
_OPENING = re.compile(
    r"(?i)q?\d+\w?[.:)]?|a|about|agree|am|an|are|could|did|do|does|extent|feel|have|how|i|important|is|it|likely"
    r"|many|much|of|often|our|overall,?|please|rate|satisfied|that|the|think|to|was|we|were|what|which|with"
    r"|would|you|your"
)
# Columns whose low and high ends have words of their own. The first pattern that fits is taken.
_ENDS = {
    r"(?:customer |client )?age(?: years| band| group)?": ("younger", "older"),
    r"year (?:of )?birth|birth ?year": ("older", "younger"),
    r"lat(?:itude)?": ("southern", "northern"),
    r"lon(?:gitude)?|lng": ("western", "eastern"),
    r"recency(?: days)?": ("more recently active", "less recently active"),
    r"(?:days|weeks|months) since (.+)": (r"more recent \1", r"longer since \1"),
    r"(?:mnt|amt) (.+)": (r"low \1 amount", r"high \1 amount"),
    r"(?:num|number of|no of) (.+)": (r"fewer \1", r"more \1"),
    r"(?:children|kids|dependents|visits|orders|claims|sales|days|weeks|months|years)"
    r"(?: (?:per|as|on|to) .+)?": (
        r"fewer \g<0>",
        r"more \g<0>",
    ),
}
_BIRTH = re.compile(r"(?i)birth|\bdob\b|\bborn\b")
# A recency of no more than this is a score, on which the highest is the most recent.
_TOP_SCORE = 10


def subjects(columns: Iterable[str], question_width: int = _LONGEST) -> dict[str, str]:
    """Short words for each column, no two alike: `Annual_Income (k$)` is "annual income"."""
    namesakes = defaultdict(list)
    for column in columns:
        namesakes[_subject(column, question_width)].append(column)
    found = {}
    for subject, group in namesakes.items():
        shared = set.intersection(*(set(_words(column)) for column in group))
        for column in group:
            own = " ".join(word for word in _words(column) if word not in shared).strip("()[]?:")
            found[column] = f"{subject} ({short(own, _LONGEST // 2 + 3)})" if own else subject
    return found


def _words(text: str) -> list[str]:
    return re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|_", " ", text).split()


def _subject(column: str, question_width: int) -> str:
    bare = _UNIT.sub("", column)
    words = _words((asked_about(bare) if len(bare) > _LONGEST or "?" in bare else "") or bare)
    if is_question(column):
        return short(" ".join(dropwhile(_OPENING.fullmatch, words)).rstrip("?.") or column, question_width)
    is_upper = column.isupper() and column.isascii() and len(column) > 3
    lowered = [
        word.lower() if word.isascii() and (is_upper or word[1:].islower()) else word for word in words
    ]
    return short(" ".join(lowered) or column)


def is_question(column: str) -> bool:
    return (
        "?" in column
        or len(column.split()) > 5
        or bool(re.match(r"(?i)(I|my|we|how|what|do|would) ", column))
    )


def short(text: str, width: int = _LONGEST) -> str:
    """The first words that fit, or the first letters where there are no spaces."""
    cut = shorten(text, width, placeholder="…")
    return cut if len(cut) > min(width, len(text)) // 3 else text[: width - 1] + "…"


def compared(measure: Measure, subject: str, high: bool, very: bool = False) -> str:
    """Words for a segment whose values are high, or low, against everyone's."""
    words = _ends(measure, subject)[high]
    if not very:
        return words
    if re.match(r"(more|fewer|southern|northern|western|eastern)\b", words):
        return f"far {words}"
    return (
        f"much {words}"
        if re.match(r"(less|longer|better|worse|older|younger|earlier|later)\b", words)
        else f"very {words}"
    )


def _ends(measure: Measure, subject: str) -> tuple[str, str]:
    if measure.form == "rank":
        ranked = re.sub(r"(?i)\brank(ing)?\b( of)?", "", subject).strip()
        ending = f" for {ranked}" * bool(ranked)
        return f"better rank{ending}", f"worse rank{ending}"
    if measure.form == "date":  # in days ago
        return ("younger", "older") if _BIRTH.search(subject) else (f"later {subject}", f"earlier {subject}")
    if is_question(measure.name) or measure.rated:
        return f"low on “{subject}”", f"high on “{subject}”"
    if subject == "recency" and measure.highest <= _TOP_SCORE:
        return "low recency score", "high recency score"
    for pattern, (low, high) in _ENDS.items():
        if found := re.fullmatch(pattern, subject, re.IGNORECASE):
            return found.expand(low), found.expand(high)
    return (
        (f"earlier {subject}", f"later {subject}") if measure.years else (f"low {subject}", f"high {subject}")
    )
