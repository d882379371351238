"""The means for one piece of work: the settings in force, threads to share it, and memory."""

from numpy import zeros

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_CheckSignals

from twinclust.fast.support.kernels cimport SCALAR, round_up
from twinclust.fast.support.pool cimport MOST_THREADS, Task, run_shards

from twinclust.fast.support.switches import TARGETS, current

# Under this many multiplications, setting up the kernels costs more than the plain loop.
cdef double PLAIN_WORK = 2000
# Each thread needs this many multiplications to be worth its scratch memory.
cdef double WORK_PER_THREAD = 50_000
# Nanoseconds of work in a shard: enough to repay handing it over, little enough to notice Ctrl-C.
cdef double SHORTEST_SHARD = 8e3, LONGEST_SHARD = 5e6
# Several shards a thread even out rows that cost more than others.
cdef int SHARDS_PER_THREAD = 8
# Buffers start on a cache line, and two workers never share one.
cdef Py_ssize_t LINE = 128
# A bytearray is quicker to make; NumPy's zeros take memory only where they are used.
cdef Py_ssize_t SMALL_BUFFER = 16384


cdef void* address(array) except? NULL:
    """Where a C-contiguous array's values start."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    cdef void* start = view.buf
    PyBuffer_Release(&view)
    return start


cdef class Crew:
    def __init__(self, double work):
        """`work` is roughly the multiplications in one pass of the plain loop."""
        self.settings = settings = current()
        self.grain = settings.grain or 0
        cdef bint forced = self.grain or settings.screen != "auto"
        self.plain = not settings.simd or (work < PLAIN_WORK and not forced)
        self.target = TARGETS.index(settings.target) if settings.simd else SCALAR
        cdef double useful = MOST_THREADS if self.grain else min(<double>MOST_THREADS, work / WORK_PER_THREAD)
        self.threads = 1 if self.plain or useful < 2 else min(settings.thread_count(), <int>useful)
        self.buffers, self.tally = [], settings.tally

    cdef void* take(self, Py_ssize_t size) except NULL:
        """Zeroed bytes that last as long as this crew."""
        buffer = bytearray(size + LINE) if size < SMALL_BUFFER else zeros(size + LINE, "u1")
        self.buffers.append(buffer)
        cdef char* start = <char*>address(buffer)
        return start + (LINE - <size_t>start % LINE) % LINE

    cdef PerWorker take_each(self, Py_ssize_t size) except *:
        """That many zeroed bytes for each thread; `share` finds a worker's."""
        size = round_up(size, LINE)
        return PerWorker(<char*>self.take(size * self.threads), size)

    cdef int run(self, Task task, void* owner, Py_ssize_t count, double nanoseconds,
                 Py_ssize_t alignment=ROW_ALIGNMENT, Py_ssize_t most=1 << 30) except -1:
        """Run `task` over `count` items that take roughly `nanoseconds` each, at `most` so many a shard."""
        if count * nanoseconds < SHORTEST_SHARD and count <= most and not self.grain:
            task(owner, 0, count, 0)
            return PyErr_CheckSignals()
        cdef double duration = count * nanoseconds / (self.threads * SHARDS_PER_THREAD)
        duration = min(max(duration, SHORTEST_SHARD), LONGEST_SHARD)
        cdef Py_ssize_t shard = self.grain or <Py_ssize_t>(duration / nanoseconds) + 1
        return run_shards(task, owner, count, round_up(min(shard, most), alignment), self.threads)

    cdef int count(self, Py_ssize_t needed, Py_ssize_t screened, Py_ssize_t exact) except -1:
        """Add to the tally of distances, if one is being kept."""
        if self.tally is not None:
            self.tally.needed += needed
            self.tally.screened += screened
            self.tally.exact += exact
        return 0
