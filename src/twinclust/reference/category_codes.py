"""Categories as whole numbers, so that nothing after this needs to know what they were."""

from typing import Any

from twinclust.contract import inputs
from twinclust.contract.mixed import MISSING, Encoding, check_category, is_missing


def encode(values: Any, known: Any = ()) -> Encoding:
    """Number a column's categories in order of first appearance, after any that are `known` already.

    >>> encode(["red", None, 7, "red"])
    Encoding(codes=[0, -1, 1, 0], categories=['red', 7])
    """
    code_of = {category: code for code, category in enumerate(dict.fromkeys(known))}
    codes = []
    for row, value in enumerate(inputs.as_list(values, "values")):
        check_category(value, row)
        codes.append(MISSING if is_missing(value) else code_of.setdefault(value, len(code_of)))
    return Encoding(codes, list(code_of))
