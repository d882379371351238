"""Categories as whole numbers: the twin of reference/category_codes.py.

Beyond the reference, an array goes through the cache of accel/prototypes, which spares most of the look-ups.
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals

from twinclust.fast.engine.runtime.tally cimport take_route

from twinclust.contract import inputs
from twinclust.contract.mixed import MISSING, Encoding, check_category, is_missing
from twinclust.fast.accel.prototypes.code_cache import encode_array
from twinclust.fast.engine.runtime.settings import current


def encode(values: Any, known: Any = ()) -> Encoding:
    """Number a column's categories in order of first appearance, after any that are `known` already."""
    cdef dict code_of = {category: code for code, category in enumerate(dict.fromkeys(known))}
    cdef bint is_array = type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in "biufSUO"
    if is_array and values.itemsize and len(values) < 2**31 and current().simd:
        take_route("cached codes")
        codes = encode_array(values, lambda value, row: look_up(value, row, code_of))
    else:
        take_route("plain loop")
        codes = [look_up(value, row, code_of) for row, value in enumerate(inputs.as_list(values, "values"))]
    return Encoding(np.asarray(codes, np.int32), list(code_of))


cdef look_up(value, Py_ssize_t row, dict code_of):
    if row % 4096 == 0:
        PyErr_CheckSignals()
    if type(value) is not str and type(value) is not int:
        check_category(value, row)
        if is_missing(value):
            return MISSING
    code = code_of.get(value)
    if code is None:
        code = code_of[value] = len(code_of)
    return code
