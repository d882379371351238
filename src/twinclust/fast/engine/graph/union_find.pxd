# Union-find on an int32 array, safe on many threads at once. A set's root is its lowest member.

from libc.stdint cimport int32_t


cdef extern from "graph/union_find.h" nogil:
    void separate(int32_t* parents, Py_ssize_t count)
    int32_t find_root(int32_t* parents, int32_t member)
    bint unite(int32_t* parents, int32_t a, int32_t b)
