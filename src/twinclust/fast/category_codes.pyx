"""Categories as whole numbers: the twin of reference/category_codes.py.

Beyond the reference: a small cache remembers the code of the bytes in an array's cell (for an array of
objects, their address). The same bytes are the same value, so they have the same code, and only the cells
that the cache has not seen become Python objects and go through the dictionary.
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

from twinclust.fast.engine.runtime.arena cimport data_ptr

from twinclust.contract import inputs
from twinclust.contract.mixed import MISSING, Encoding, check_category, is_missing
from twinclust.fast.engine.runtime.settings import current

cdef uint64_t SCRAMBLE = 0x9E3779B97F4A7C15  # 2⁶⁴ over the golden ratio: it spreads neighbouring keys apart
cdef int MOST_CACHE_BITS = 13  # thousands of categories, in a cache that is still quick to clear


cdef struct Seen:
    uint64_t key
    int32_t after, code  # `after` is 1 + a row that has these bytes, and 0 in an unused place


def encode(values: Any, known: Any = ()) -> Encoding:
    """Number a column's categories in order of first appearance, after any that are `known` already."""
    cdef dict code_of = {category: code for code, category in enumerate(dict.fromkeys(known))}
    cdef bint is_array = type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in "biufSUO"
    if is_array and values.itemsize and len(values) < 2**31 and current().simd:
        return Encoding(encode_array(values, code_of), list(code_of))
    values = inputs.as_list(values, "values")
    codes = [look_up(value, row, code_of) for row, value in enumerate(values)]
    return Encoding(np.array(codes, np.int32), list(code_of))


cdef int32_t look_up(value, Py_ssize_t row, dict code_of) except -2:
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


cdef inline uint64_t key_of(const char* cell, Py_ssize_t size) noexcept:
    """The cell's bytes themselves if there are 1, 2, 4 or 8, and otherwise a hash of them."""
    cdef uint64_t key = 0, word
    cdef uint32_t half
    cdef uint16_t quarter
    if size == 1:
        return (<const uint8_t*>cell)[0]
    if size == 2:
        memcpy(&quarter, cell, 2)
        return quarter
    while size >= 8:
        memcpy(&word, cell, 8)
        key, cell, size = key * SCRAMBLE + word, cell + 8, size - 8
    if size >= 4:
        memcpy(&half, cell, 4)
        key, cell, size = key * SCRAMBLE + half, cell + 4, size - 4
    while size:
        key, cell, size = key * SCRAMBLE + <uint8_t>cell[0], cell + 1, size - 1
    return key


cdef encode_array(values, dict code_of):
    cdef Py_ssize_t row, n = len(values), size = values.itemsize, stride = values.strides[0]
    cdef const char* cells = <const char*><size_t>values.__array_interface__["data"][0]
    cdef int bits = min(MOST_CACHE_BITS, (<object>n).bit_length() + 1)
    cdef bint key_is_whole = size in (1, 2, 4, 8), holds_objects = values.dtype.kind == "O"
    result, memory = np.empty(n, np.int32), bytearray(sizeof(Seen) << bits)
    cdef int32_t* codes = <int32_t*>data_ptr(result)
    cdef Seen* cache = <Seen*>data_ptr(memory)
    cdef Seen* seen
    cdef const char* cell
    cdef uint64_t key
    for row in range(n):
        cell = cells + row * stride
        key = key_of(cell, size)
        seen = cache + (key * SCRAMBLE >> (64 - bits))
        if not (
            seen.key == key and seen.after
            and (key_is_whole or memcmp(cell, cells + (seen.after - 1) * stride, size) == 0)
        ):
            value = <object><void*><size_t>key if holds_objects and key else values.item(row)
            seen[0] = Seen(key, row + 1, look_up(value, row, code_of))
        codes[row] = seen.code
    return result
