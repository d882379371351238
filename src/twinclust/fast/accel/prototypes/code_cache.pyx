"""Category codes for an array, through a small cache keyed by the bytes in each cell.

The same bytes (for an array of objects, the same address) are the same value, so they have the same code.
Only the cells that the cache has not seen become Python objects.
"""

import numpy as np

from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

from twinclust.fast.engine.runtime.arena cimport data_ptr

cdef uint64_t SCRAMBLE = 0x9E3779B97F4A7C15  # 2⁶⁴ over the golden ratio: it spreads neighbouring keys apart
cdef int MOST_CACHE_BITS = 13  # thousands of categories, in a cache that is still quick to clear


cdef struct Entry:
    uint64_t key
    int32_t after, code  # `after` is 1 + a row that has these bytes, and 0 in an unused place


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


def encode_array(values, look_up):
    """`look_up(value, row)` gives the code of a cell that the cache lacks."""
    cdef Py_ssize_t row, n = len(values), size = values.itemsize, stride = values.strides[0]
    cdef const char* cells = <const char*><size_t>values.__array_interface__["data"][0]
    cdef int bits = min(MOST_CACHE_BITS, (<object>n).bit_length() + 1)
    cdef bint key_is_whole = size in (1, 2, 4, 8), holds_objects = values.dtype.kind == "O"
    result, memory = np.empty(n, np.int32), bytearray(sizeof(Entry) << bits)
    cdef int32_t* codes = <int32_t*>data_ptr(result)
    cdef Entry* cache = <Entry*>data_ptr(memory)
    cdef Entry* entry
    cdef const char* cell
    cdef uint64_t key
    for row in range(n):
        cell = cells + row * stride
        key = key_of(cell, size)
        entry = cache + (key * SCRAMBLE >> (64 - bits))
        if not (
            entry.key == key and entry.after
            and (key_is_whole or memcmp(cell, cells + (entry.after - 1) * stride, size) == 0)
        ):
            value = <object><void*><size_t>key if holds_objects and key else values.item(row)
            entry[0] = Entry(key, row + 1, look_up(value, row))
        codes[row] = entry.code
    return result
