# Work on items start..stop. `worker` numbers the thread, from 0, so that it can use its own scratch.
ctypedef void (*Task)(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil

cdef enum:
    MOST_THREADS = 1024

cdef int run_shards(Task task, void* context, Py_ssize_t count, Py_ssize_t shard, int threads) except -1
