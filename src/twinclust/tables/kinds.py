"""Judge from a column's name and cells what it holds."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from twinclust.tables.cells import Numbers, column_text, is_date, is_gap, is_missing, level_key, matches

Kind = Literal["number", "category", "date", "identifier", "text", "constant", "empty", "result"]

# A column is of numbers, or of dates, if this share of its filled cells is.
MOSTLY = 0.9
# Kinds are judged on this many rows. Every row is read.
SAMPLE_ROWS = 20_000
_MAX_CODES = 30
_MAX_LEVELS = 200

_SOMEBODY = (
    r"customer|cust|client|cliente|user|member|respondent|participant|subscriber|contact|account|employee"
    r"|patient|student|kunde|klant"
)
_POSTCODE = r"zip|zipcode|postcode|postal|plz|postleitzahl|cep"
_ID_NAME = re.compile(
    rf"\b(id|uuid|guid|key|rownames|code|{_POSTCODE}|iban|sku|ean|ref|name)$"
    rf"|\b({_SOMEBODY}|order|invoice|row|sample|card|policy|phone|mobile|serial|loyalty|ticket) "
    rf"?(id|no|nr|num|number)$|^(id|código|codigo)\b"
    rf"|^({_SOMEBODY}|company|no|nr|index|客户|会员|用户)$|^unnamed|\w ?(nr|nummer)$"
    r"|编号|序号|号码|邮编|编码|(会员|卡|账|单|工|学)号|(?<![\0-\x7f])id$"
)
# However few they are, people are not categories: a model and a report would list them.
_PERSON_NAME = re.compile(
    rf"^(first|last|full|given|family|sur|billing|shipping|vor|nach|kunden|{_SOMEBODY}) ?name$|姓名"
)
_EMAIL = r"^\S+@\S+\.\S+$"
# What a spreadsheet leaves of a card number or a barcode.
_SHORTENED_ID = r"^\d([.,]\d{1,5})?E\+1[1-9]$"
# These names also suit amounts ("phone", "total paid to date"), so the cells must agree.
_PHONE_NAME = re.compile(r"\b(t[eé]l[eé]phone|tel[eé]fono?|phone|tel|mobile?|handy|fax)$|手机|电话")
_DATE_NAME = re.compile(
    r"\b((?<!to )date|dt|dob|birthday|joined|created|updated|signup|since|timestamp|fecha)\b|datum|日期"
)
# A spreadsheet's count of days, YYYYMMDD, or Unix time.
_DATE_NUMBER = r"^([1-4]\d{4}(\.\d+)?|(19|20)\d\d[01]\d[0-3]\d|1\d{9}(\d{3})?)$"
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
    numeric = share >= MOSTLY or (share > 0.5 and (chosen or (~found).sum() == 1))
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

    words = re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).strip().casefold()
    many = distinct > _MAX_LEVELS or distinct > max(len(filled) / 2, 4)
    whole = numeric and matches(filled, r"^\+?\d+(\.0)?$").all()
    if not chosen:
        if (whole or not numeric) and (many or distinct > _MAX_CODES) and _ID_NAME.search(words):
            return "identifier"
        if not numeric and (_PERSON_NAME.search(words) or matches(filled, _EMAIL).mean() > 0.5):
            return "identifier"
        if numeric and _DATE_NAME.search(words) and matches(filled, _DATE_NUMBER).all():
            return "date"
        if whole and _is_serial(words, filled, column, many):
            return "identifier"
        if numeric and matches(filled, _SHORTENED_ID).all():
            return "identifier"
        if many and not numeric:
            coded = share < 0.5 and matches(filled, r"^\S*[\d@]\S*$").mean() >= MOSTLY
            return "identifier" if coded else "text"
    coded = whole and distinct <= _MAX_CODES and not many and _CODE_NAME.search(words)
    # 511 is three scores side by side, and is not far from 411.
    scores = whole and words.startswith("rfm") and matches(filled, r"^[1-5]{3}$").all()
    return "category" if not numeric or coded or scores or (distinct == 2 and len(filled) > 4) else "number"


def _is_serial(words: str, cells: pa.Array, column: pd.Series, many: bool) -> bool:
    """Whether whole numbers are labels: padded with zeros, phone or card numbers, or a running count."""
    phones = _PHONE_NAME.search(words) and matches(cells, r"\d{7}").all()
    long = matches(cells, r"\d{10}").all() and len(pc.unique(pc.utf8_length(cells))) == 1
    return bool(phones or long or (many and matches(cells, r"^0\d").any()) or _is_running_count(column))


def _is_running_count(column: pd.Series) -> bool:
    """Whether a column numbers the rows: it goes up or down by one, or would if it were sorted."""
    values = Numbers(column_text(column.iloc[:SAMPLE_ROWS])).values(".")
    if len(values) < 5:
        return False
    shuffled = len(values) >= 20 and (np.diff(np.sort(values)) == 1).all()
    return bool(shuffled or max((np.diff(values) == step).mean() for step in (1, -1)) >= MOSTLY)
