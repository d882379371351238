"""Judge what a column holds, from its values in any order. Its name only breaks a tie."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from twinclust.tables.parsing import words
from twinclust.tables.parsing.cells import (
    MOSTLY,
    Numbers,
    column_text,
    is_gap,
    is_missing,
    level_key,
    matches,
    mostly,
)
from twinclust.tables.parsing.dates import are_dates
from twinclust.tables.parsing.words import ends_in, is_compound, is_named, spaced

Kind = Literal[
    "number", "category", "date", "identifier", "text", "mixed", "constant", "empty", "result", "platform"
]
WHY_LEFT_OUT = {
    "date": "holds times of day, or dates that cannot be read",
    "identifier": "looks like an identifier",
    "text": "holds text with too many different values",
    "mixed": "mixes numbers and text (--use reads its numbers)",
    "constant": "has only one value",
    "empty": "is over half empty",
    "result": "comes from an earlier run",
    "platform": "is the survey platform's own, not an answer",
}

_MAX_CODES, _MAX_LEVELS = 30, 200
# A column called "Customer" or "Address" with no more values than this may hold kinds of them.
FEW_KINDS = 8
_AMOUNTS = words.ORDER_VALUE + words.PRICE + words.NOT_SPEND
EMAIL = r"^\S+@\S+\.\S+$"
# An email address, a telephone number that is not a range such as 1000-5000, or a house in a street.
_CONTACT = (
    rf"(?i){EMAIL}|^(\+|00?|\()(\d[ ()./-]*){{8,}}$|^\d{{2,4}}([ .-]\d{{2,4}}){{2,}}$"
    r"|^\d+\w?,? .*\b(st|street|rd|road|ave|avenue|lane|ln|drive|dr|blvd|way|close|court)\b"
)
# Whole numbers, as a spreadsheet's formats may leave them.
_WHOLE = r"^[+-]?\d+([ ,'’]\d{3}|\.\d{3}\.\d{3})*([.,]00?)?$"
# What a spreadsheet leaves of a card number or a barcode.
_SHORTENED_ID = r"^\d([.,]\d{1,5})?E\+1[1-9]$"


def is_outcome(name: str, levels: Sequence[str]) -> bool:
    """Whether a category is the kind that a marketer wants the segments to explain, such as churn."""
    has_stem = any(stem in name.casefold() for stem in words.OUTCOME) and not is_named(name, ["respondent"])
    return len(levels) == 2 and (has_stem or spaced(name) in ("y", "target"))


def platform_columns(names: Sequence[str]) -> set[str]:
    """The columns that a survey platform adds to the answers, if one of the names gives it away."""
    found = set()
    for telling, others in words.PLATFORMS.values():
        if any(spaced(name) in telling for name in names):
            found |= {
                name for name in names if spaced(name) in telling + others or ends_in(name, words.TIMING)
            }
    return found


def kind_of(name: str, cells: pa.Array, column: pd.Series, chosen: bool) -> Kind:
    """What a column holds, given a `sample` of its cells. One that the user has `chosen` is used."""
    filled = cells.filter(~is_gap(cells))
    found = Numbers(filled).found
    share = found.mean() if len(found) else 0
    numeric = share >= MOSTLY or (share > 0.5 and (chosen or _are_own_gaps(filled, found)))
    filled = filled.filter(found) if numeric else cells.filter(~is_missing(cells))
    if not len(filled) or (2 * len(filled) < len(cells) and not chosen):
        return "empty"
    spellings = pc.unique(pc.utf8_lower(filled))
    few_spellings = len(spellings) <= _MAX_LEVELS
    distinct = len(set(map(level_key, spellings.to_pylist())) if few_spellings else spellings)
    if distinct == 1:
        return "constant"
    if are_dates(name, filled):
        return "date"

    many = distinct > _MAX_LEVELS or distinct > max(len(filled) / 2, 4)
    whole = bool(numeric and matches(filled, _WHOLE).all())
    if not chosen:
        labels = whole or not numeric or matches(filled, r"^\d{1,3}(\.\d{3})*$").all()  # 17.429, in German
        if labels and (many or distinct > _MAX_CODES) and is_named_as_label(name):
            return "identifier"
        if (
            _number_things(name, filled, column, whole, many)
            if numeric
            else _are_people(name, filled, distinct)
        ):
            return "identifier"
        if many and not numeric:
            return "mixed" if share > 0.5 else "identifier" if mostly(filled, r"^\S*[\d@]\S*$") else "text"
    coded = whole and not many and distinct <= _MAX_CODES and ends_in(name, words.CODE + words.POSTCODE)
    declared = isinstance(column.dtype, pd.CategoricalDtype) and not many
    # 511 is three scores side by side, and is not far from 411.
    scores = whole and spaced(name).startswith("rfm") and matches(filled, r"^[1-5]{3}$").all()
    two_valued = distinct == 2 and len(filled) > 4
    return "category" if not numeric or coded or declared or scores or two_valued else "number"


def _are_own_gaps(cells: pa.Array, is_number: np.ndarray) -> bool:
    """Whether the cells among numbers are one slip, or this table's own word or two for "missing"."""
    strays, numbers = cells.filter(~is_number), cells.filter(is_number)
    are_words = len(pc.unique(strays)) <= 2 and not matches(strays, r"\d").any()
    return len(strays) == 1 or (are_words and len(pc.unique(numbers)) > _MAX_CODES)


def is_named_as_label(name: str) -> bool:
    """Whether a name is that of a key or a code, such as "Customer ID", "Kundennr" or "ZIP"."""
    text = spaced(name)
    return (
        ends_in(name, words.ID + words.POSTCODE + words.NAME)
        or is_compound(name, words.NUMBERED, ("id", *words.NUMBER_OF))
        or text in words.ROW_LABEL
        or text.startswith(("id ", "código ", "codigo ", "unnamed"))
        or text.endswith(("nr", "nummer"))
    )


def _are_people(name: str, cells: pa.Array, distinct: int) -> bool:
    """Whether text names people or says how to reach them. However few they are, people are no categories."""
    return bool(
        spaced(name) in words.NAME
        or is_compound(name, words.NAME_PART, words.NAME)
        or (distinct > FEW_KINDS and (spaced(name) in words.PERSON or ends_in(name, words.ADDRESS)))
        or (ends_in(name, words.PHONE) and mostly(cells, r"(\d\D?){7}"))
        or matches(cells, _CONTACT).mean() > 0.5
    )


def _number_things(name: str, cells: pa.Array, column: pd.Series, whole: bool, many: bool) -> bool:
    """Whether numbers measure nothing: phone, card and record numbers, and codes padded with zeros."""
    if not whole:
        return bool(matches(cells, r"^0$|" + _SHORTENED_ID).all())
    cells = cells.filter(~matches(cells, r"^(0|-1)([.,]00?)?$"))  # these stand in for no number
    if not len(cells):
        return False
    phones = mostly(cells, r"(\d ?){7}" if ends_in(name, words.PHONE) else r"^\+(\d ?){9}")
    padded = many and matches(cells, r"^0\d").any()
    return bool(
        phones or padded or _are_of_one_length(name, cells, many) or (many and _never_repeat(name, column))
    )


def _are_of_one_length(name: str, cells: pa.Array, many: bool) -> bool:
    """Whether numbers all have the same many digits. Amounts vary in size, or are rounded."""
    lengths = pc.utf8_length(pc.replace_substring_regex(cells, r"[.,]00?$", "")).to_numpy()
    digits = int(lengths.max())
    if ends_in(name, words.NUMBER_OF):  # a count, such as "Visit number", is short
        return 4 <= lengths.min() == digits
    if digits < 7 or is_named(name, _AMOUNTS) or not mostly(cells, r"^\d+(\.0)?$"):
        return False
    if matches(cells, r"00(\.0)?$").mean() > 0.5:
        return False
    # Drawn at random, a tenth begin with a zero that is lost, and the rest with any digit alike.
    full = cells.filter(lengths == digits)
    drawn = (
        len(full) >= 0.8 * len(cells) and matches(full, "^[5-9]").mean() > 0.35 > matches(full, "^1").mean()
    )
    return bool((lengths.min() == digits and (digits >= 10 or (many and digits >= 8))) or (many and drawn))


def _never_repeat(name: str, column: pd.Series) -> bool:
    """Whether whole numbers lie so close together that measurements would often coincide, and yet do not."""
    values = Numbers(column_text(column)).values(",")
    values = np.sort(values[np.isfinite(values)])
    count, repeats = len(values), np.count_nonzero(np.diff(values) == 0)
    if count < 5 or is_named(name, words.RANK):
        return False
    if not repeats and values[-1] - values[0] < count + count // 6:
        return True
    # As with birthdays: each value meets as many others as there are, on average, to a whole number.
    density = count / 2 / max(values[3 * count // 4] - values[count // 4], 1)
    expected = count * min(density, 1) / 2
    return bool(expected >= 25 and repeats <= expected / 5 and not is_named(name, _AMOUNTS))
