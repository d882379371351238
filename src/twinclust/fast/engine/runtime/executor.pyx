"""How one call runs: on how many threads, with which instruction set, and in shards of what size."""

from cpython.exc cimport PyErr_CheckSignals

from twinclust.fast.engine.runtime.arena cimport Arena
from twinclust.fast.engine.runtime.cpu cimport SCALAR, round_up
from twinclust.fast.engine.runtime.thread_pool cimport MOST_THREADS, Task, run_shards

from twinclust.fast.engine.runtime.settings import TARGETS, current

# Under this many multiplications, setting up the kernels costs more than the plain loop.
cdef double PLAIN_WORK = 2000
# Each thread needs this many multiplications to be worth its scratch memory.
cdef double WORK_PER_THREAD = 50_000
# Nanoseconds of work in a shard: enough to repay handing it over, little enough to notice Ctrl-C.
cdef double SHORTEST_SHARD = 8e3, LONGEST_SHARD = 5e6
# Several shards a thread even out rows that cost more than others.
cdef int SHARDS_PER_THREAD = 8


cdef class Executor:
    def __init__(self, double work, double work_per_thread=WORK_PER_THREAD):
        """`work` is roughly the multiplications in one pass of the plain loop."""
        self.settings = settings = current()
        self.plain = not settings.simd or (work < PLAIN_WORK and settings.shortcuts)
        self.target = TARGETS.index(settings.target) if settings.simd else SCALAR
        self.grain = settings.grain or 0
        cdef double useful = min(<double>MOST_THREADS, work / work_per_thread if settings.shortcuts else work)
        self.threads = 1 if self.plain or useful < 2 else min(settings.thread_count(), <int>useful)
        self.arena = Arena(self.threads)

    cdef int parallel_for(self, Task task, void* context, Py_ssize_t count, double nanoseconds,
                          Py_ssize_t alignment=ROW_ALIGNMENT, Py_ssize_t most=1 << 30) except -1:
        """Run `task` over `count` items that take roughly `nanoseconds` each, at `most` so many a shard."""
        if count * nanoseconds < SHORTEST_SHARD and count <= most and not self.grain:
            task(context, 0, count, 0)
            return PyErr_CheckSignals()
        cdef double duration = count * nanoseconds / (self.threads * SHARDS_PER_THREAD)
        duration = min(max(duration, SHORTEST_SHARD), LONGEST_SHARD)
        cdef Py_ssize_t shard = self.grain or <Py_ssize_t>(duration / nanoseconds) + 1
        return run_shards(task, context, count, round_up(min(shard, most), alignment), self.threads)
