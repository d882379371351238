"""Memory for the kernels. Python objects own it all, so there is no `free` to forget, even after an error."""

from numpy import zeros

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer

from twinclust.fast.engine.runtime.cpu cimport round_up

# Buffers start on a cache line, so two threads never write to the same one (false sharing).
cdef Py_ssize_t CACHE_LINE = 128
# A bytearray is quicker to make; NumPy's zeros take memory only where they are used.
cdef Py_ssize_t SMALL_BUFFER = 16384


cdef void* data_ptr(array) except? NULL:
    """Where a C-contiguous array's values start. The pointer is good while the caller keeps the array."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    cdef void* start = view.buf
    PyBuffer_Release(&view)
    return start


cdef class Arena:
    """Hands out zeroed buffers, which are all freed together when the arena is."""

    def __init__(self, int threads=1):
        self.threads, self.buffers = threads, []

    cdef void* alloc(self, Py_ssize_t size) except NULL:
        buffer = bytearray(size + CACHE_LINE) if size < SMALL_BUFFER else zeros(size + CACHE_LINE, "u1")
        self.buffers.append(buffer)
        cdef char* start = <char*>data_ptr(buffer)
        return start + (CACHE_LINE - <size_t>start % CACHE_LINE) % CACHE_LINE

    cdef PerThread per_thread(self, Py_ssize_t size) except *:
        """That many bytes for each thread; `thread_local` finds a worker's."""
        size = round_up(size, CACHE_LINE)
        return PerThread(<char*>self.alloc(size * self.threads), size)
