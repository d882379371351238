from twinclust.fast.support.pool cimport Task

cdef enum:
    ROW_ALIGNMENT = 32  # shards of rows start on a multiple of this, as the kernels expect


cdef struct PerWorker:
    char* start
    Py_ssize_t stride


cdef inline void* share(PerWorker buffers, int worker) noexcept nogil:
    return buffers.start + worker * buffers.stride


cdef class Crew:
    cdef readonly object settings
    cdef int threads, target
    cdef bint plain
    cdef Py_ssize_t grain
    cdef list buffers
    cdef object tally

    cdef void* take(self, Py_ssize_t size) except NULL
    cdef PerWorker take_each(self, Py_ssize_t size) except *
    cdef int run(self, Task task, void* owner, Py_ssize_t count, double nanoseconds, Py_ssize_t alignment=*,
                 Py_ssize_t most=*) except -1
    cdef int count(self, Py_ssize_t needed, Py_ssize_t screened, Py_ssize_t exact) except -1


cdef void* address(array) except? NULL
