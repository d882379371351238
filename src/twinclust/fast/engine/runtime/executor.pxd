from twinclust.fast.engine.runtime.arena cimport Arena
from twinclust.fast.engine.runtime.thread_pool cimport Task

cdef enum:
    ROW_ALIGNMENT = 32  # shards of rows start on a multiple of this, as the kernels expect


cdef class Executor:
    cdef readonly object settings
    cdef readonly bint plain  # the twin's own typed loop should run, and no kernel
    cdef int threads, target
    cdef Py_ssize_t grain
    cdef Arena arena

    cdef int parallel_for(self, Task task, void* context, Py_ssize_t count, double nanoseconds,
                          Py_ssize_t alignment=*, Py_ssize_t most=*) except -1
