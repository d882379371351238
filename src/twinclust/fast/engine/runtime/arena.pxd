cdef struct PerThread:  # one buffer for each thread, `stride` bytes apart
    char* start
    Py_ssize_t stride


cdef inline void* thread_local(PerThread buffers, int worker) noexcept nogil:
    return buffers.start + worker * buffers.stride


cdef class Arena:
    cdef int threads
    cdef list buffers

    cdef void* alloc(self, Py_ssize_t size) except NULL
    cdef PerThread per_thread(self, Py_ssize_t size) except *


cdef void* data_ptr(array) except? NULL
