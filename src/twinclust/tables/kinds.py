"""Judge from a column's name and cells what it holds."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from twinclust.tables.cells import Numbers, column_text, is_date, is_gap, is_missing, level_key, matches

Kind = Literal["number", "category", "date", "identifier", "text", "mixed", "constant", "empty", "result"]

# A column is of numbers, or of dates, if this share of its filled cells is.
MOSTLY = 0.9
# Kinds are judged on this many rows. Every row is read.
SAMPLE_ROWS = 20_000
_MAX_CODES = 30
_MAX_LEVELS = 200
# A column called "Customer" or "Address" with no more values than this may hold kinds of them.
_FEW_KINDS = 8

_SOMEBODY = (
    r"customer|cust|client|cliente|user|member|respondent|participant|subscriber|contact|account|employee"
    r"|patient|student|buyer|guest|donor|person|kunde|klant"
)
_POSTCODE = r"zip\d?|zipcode|postcode|pincode|postal|plz|postleitzahl|cep"
_PHONE = r"t[eé]l[eé]phone|tel[eé]fono?|phone|tel|mobile?|cell|handy|whats ?app|fax"
_ID_NAME = re.compile(
    rf"\b(id|uuid|guid|key|rownames|code|{_POSTCODE}|iban|sku|ean|ref|reference|name)$"
    rf"|\b({_SOMEBODY}|acct|order|invoice|row|sample|card|policy|phone|mobile|serial|loyalty|ticket) "
    rf"?(id|no|nr|num|number)$|^(id|código|codigo)\b"
    rf"|^({_SOMEBODY}|company|no|nr|index|客户|会员|用户)$|^unnamed|\w ?(nr|nummer)$"
    r"|编号|序号|号码|邮编|编码|(会员|卡|账|单|工|学)号|(?<![\0-\x7f])id$"
)
# This may be a count too ("Visit number"), so the cells must be of one length.
_NUMBER_NAME = re.compile(r"\b(no|nr|num|number)$")
# However few they are, people are not categories: a model and a report would list them.
_PERSON_NAME = re.compile(
    rf"^(first|last|full|given|family|sur|billing|shipping|vor|nach|kunden|{_SOMEBODY})? ?name$|姓名"
)
_MAYBE_PERSON_NAME = re.compile(
    rf"^({_SOMEBODY}|客户|会员|用户)$|\b(street|address( line)?|addr|strasse|adresse|dirección) ?\d?$|地址"
)
# An email address, a telephone number that is not a range such as 1000-5000, or a house in a street.
_CONTACT = (
    r"(?i)^\S+@\S+\.\S+$|^(\+|00?|\()(\d[ ()./-]*){8,}$|^\d{2,4}([ .-]\d{2,4}){2,}$"
    r"|^\d+\w?,? .*\b(st|street|rd|road|ave|avenue|lane|ln|drive|dr|blvd|way|close|court)\b"
)
# Whole numbers, as a spreadsheet's formats may leave them.
_WHOLE = r"^[+-]?\d+([ ,'’]\d{3}|\.\d{3}\.\d{3})*([.,]00?)?$"
# What stands in for a missing identifier or date.
_PLACEHOLDER = r"^(0|-1)([.,]00?)?$"
# What a spreadsheet leaves of a card number or a barcode.
_SHORTENED_ID = r"^\d([.,]\d{1,5})?E\+1[1-9]$"
# These names also suit amounts ("phone", "total paid to date"), so the cells must agree.
_PHONE_NAME = re.compile(rf"\b({_PHONE}) ?\d?$|手机|电话")
_DATE_NAME = re.compile(
    r"\b((?<!to )date|dt|dob|birthday|joined|created|updated|signup|since|timestamp|fecha)\b|datum|日期"
)
_YYYYMMDD = r"^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\.0)?$"
# A spreadsheet's count of days, or Unix time.
_DATE_NUMBER = r"^([1-4]\d{4}(\.\d+)?|1\d{9}(\d{3})?)$"
_CODE_NAME = re.compile(
    r"\b(id|code|region|channel|type|category|class|group|segment|status|zone|branch|store|country|state|gender"
    rf"|sex|department|district|cluster|{_POSTCODE}|filiale|kanal|geschlecht)$|(地区|渠道|类型|类别|性别|门店|邮编)$"
)
_OUTCOME_NAME = re.compile(
    r"churn|attrit|cancel|renew|respon(se|ded)|conver(ted|sion)|exited|^(y|target)$|流失", re.IGNORECASE
)


def is_outcome(name: str, levels: Sequence[str]) -> bool:
    """Whether a category is the kind that a marketer wants the segments to explain, such as churn."""
    return len(levels) == 2 and bool(_OUTCOME_NAME.search(name))


def kind_of(name: str, cells: pa.Array, column: pd.Series, chosen: bool) -> Kind:
    """What a column holds, judged by a tidy sample of its cells. One that the user has `chosen` is used."""
    filled = cells.filter(~is_gap(cells))
    found = Numbers(filled).found
    share = found.mean() if len(found) else 0
    numeric = share >= MOSTLY or (share > 0.5 and (chosen or _are_own_gaps(filled, found)))
    filled = filled.filter(found) if numeric else cells.filter(~is_missing(cells))
    if not len(filled) or (2 * len(filled) < len(cells) and not chosen):
        return "empty"
    distinct = len(pc.unique(pc.utf8_lower(filled)))
    if distinct <= _MAX_LEVELS:
        distinct = len(set(map(level_key, pc.unique(filled).to_pylist())))
    if distinct == 1:
        return "constant"
    if not numeric and is_date(filled).mean() >= MOSTLY:
        return "date"

    words = _words(name)
    many = distinct > _MAX_LEVELS or distinct > max(len(filled) / 2, 4)
    whole = bool(numeric and matches(filled, _WHOLE).all())
    if not chosen:
        if (whole or not numeric) and (many or distinct > _MAX_CODES) and _ID_NAME.search(words):
            return "identifier"
        if numeric and (kind := _kind_of_labels(words, filled, column, whole, many)):
            return kind
        if not numeric and _are_people(words, filled, distinct):
            return "identifier"
        if many and not numeric:
            coded = share < 0.5 and _mostly(filled, r"^\S*[\d@]\S*$")
            return "identifier" if coded else "mixed" if share > 0.5 else "text"
    coded = whole and not many and distinct <= _MAX_CODES and _CODE_NAME.search(words)
    declared = isinstance(column.dtype, pd.CategoricalDtype) and not many
    # 511 is three scores side by side, and is not far from 411.
    scores = whole and words.startswith("rfm") and matches(filled, r"^[1-5]{3}$").all()
    two_valued = distinct == 2 and len(filled) > 4
    return "category" if not numeric or coded or declared or scores or two_valued else "number"


def _words(name: str) -> str:
    """A name in lower case and apart: "OrderID" is "order id", and "Acct #" is "acct no"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"#$", " no", name))
    return re.sub(r"[\W_]+", " ", spaced).strip().casefold()


def _mostly(cells: pa.Array, pattern: str) -> bool:
    return bool(matches(cells, pattern).sum() >= MOSTLY * len(cells))


def _are_own_gaps(cells: pa.Array, is_number: np.ndarray) -> bool:
    """Whether the cells among numbers are one slip, or this table's own word or two for "missing"."""
    strays, numbers = cells.filter(~is_number), cells.filter(is_number)
    are_words = len(pc.unique(strays)) <= 2 and not matches(strays, r"\d").any()
    return len(strays) == 1 or (are_words and len(pc.unique(numbers)) > _MAX_CODES)


def _are_people(words: str, cells: pa.Array, distinct: int) -> bool:
    """Whether cells of text name people, or say how to reach them."""
    named = _PERSON_NAME.search(words) or (distinct > _FEW_KINDS and _MAYBE_PERSON_NAME.search(words))
    phones = _PHONE_NAME.search(words) and _mostly(cells, r"(\d\D?){7}")
    return bool(named or phones or matches(cells, _CONTACT).mean() > 0.5)


def _kind_of_labels(words: str, cells: pa.Array, column: pd.Series, whole: bool, many: bool) -> Kind | None:
    """Tell the numbers that measure nothing: dates, phone or card numbers, padded codes and row numbers."""
    cells = cells.filter(~matches(cells, _PLACEHOLDER))
    if not len(cells):
        return None
    if _mostly(cells, _YYYYMMDD) or (_DATE_NAME.search(words) and _mostly(cells, _DATE_NUMBER)):
        return "date"
    if matches(cells, _SHORTENED_ID).all():
        return "identifier"
    if not whole:
        return None
    one_length = len(pc.unique(pc.utf8_length(cells))) == 1
    phones = _mostly(cells, r"(\d ?){7}" if _PHONE_NAME.search(words) else r"^\+(\d ?){9}")
    serial = one_length and matches(cells, r"\d{4}" if _NUMBER_NAME.search(words) else r"\d{10}").all()
    padded = many and matches(cells, r"^0\d").any()
    return "identifier" if phones or serial or padded or _is_running_count(column) else None


def _is_running_count(column: pd.Series) -> bool:
    """Whether a column numbers the rows: it goes up or down by one, or would if it were sorted."""
    values = Numbers(column_text(column.iloc[:SAMPLE_ROWS])).values(".")
    if len(values) < 5:
        return False
    shuffled = len(values) >= 20 and (np.diff(np.sort(values)) == 1).all()
    return bool(shuffled or max((np.diff(values) == step).mean() for step in (1, -1)) >= MOSTLY)
