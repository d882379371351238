"""One pool of threads for the whole process.

A job is a range of items cut into shards. The calling thread takes shards from the front and the
workers take them from the back, so it never waits for a worker to wake. Workers never touch Python.
"""

import os
import threading

from cpython.exc cimport PyErr_CheckSignals
from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_release_lock, PyThread_type_lock
)
from libc.stdint cimport uint64_t


cdef extern from "pythread.h":
    unsigned long PyThread_start_new_thread(void (*)(void*) noexcept nogil, void*)
    unsigned long PyThread_get_thread_ident() nogil
    const unsigned long PYTHREAD_INVALID_THREAD_ID

cdef extern from "<stdatomic.h>" nogil:
    ctypedef uint64_t atomic "_Atomic uint64_t"
    uint64_t atomic_load(atomic*)
    void atomic_store(atomic*, uint64_t)
    uint64_t atomic_exchange(atomic*, uint64_t)
    uint64_t atomic_fetch_add(atomic*, uint64_t)
    bint atomic_compare_exchange_weak(atomic*, uint64_t* expected, uint64_t)

cdef extern from "runtime/os.h" nogil:
    double seconds_now()
    int sched_yield()

# Seconds that an idle worker stays awake: longer than the Python between two steps of a fit.
cdef double SPIN_TIME = 300e-6
# Seconds between looks for Ctrl-C. Each look takes the GIL.
cdef double SIGNAL_INTERVAL = 0.05

# `queue` packs the job's thread count and its unclaimed shards, so one compare-and-swap claims a shard.
cdef enum:
    BITS = 24
    MASK = (1 << BITS) - 1

cdef struct Job:
    Task task
    void* context
    Py_ssize_t count, shard

cdef Job job
cdef atomic queue, finished
cdef atomic asleep[MOST_THREADS]
cdef PyThread_type_lock wake_locks[MOST_THREADS]
cdef int started = 1  # worker 0 is the caller
cdef bint busy = False  # guarded by the GIL
cdef unsigned long main_thread = threading.main_thread().ident


cdef inline bint has_work(uint64_t seen, int worker) noexcept nogil:
    return <uint64_t>worker < seen >> 2 * BITS and (seen >> BITS & MASK) < (seen & MASK)


cdef Py_ssize_t claim(int worker) noexcept nogil:
    """The number of a shard that is now this worker's, or −1."""
    cdef uint64_t seen = atomic_load(&queue)
    while has_work(seen, worker):
        if atomic_compare_exchange_weak(&queue, &seen, seen - 1 if worker else seen + (1 << BITS)):
            return (seen & MASK) - 1 if worker else seen >> BITS & MASK
    return -1


cdef inline void work(const Job* job, Py_ssize_t number, int worker) noexcept nogil:
    job.task(job.context, number * job.shard, min((number + 1) * job.shard, job.count), worker)


cdef void worker_loop(void* argument) noexcept nogil:
    cdef int worker = <int><Py_ssize_t>argument
    cdef double idle_since = seconds_now()
    cdef Py_ssize_t number
    while True:
        number = claim(worker)
        if number >= 0:
            work(&job, number, worker)
            atomic_fetch_add(&finished, 1)
            idle_since = seconds_now()
        elif seconds_now() - idle_since < SPIN_TIME:
            sched_yield()
        else:
            # Whoever clears `asleep` decides: a caller who does will also release the worker's lock.
            atomic_store(&asleep[worker], 1)
            if not (has_work(atomic_load(&queue), worker) and atomic_exchange(&asleep[worker], 0)):
                PyThread_acquire_lock(wake_locks[worker], WAIT_LOCK)
            idle_since = seconds_now()


cdef void start_workers(int threads) noexcept:
    """If the system refuses a thread, the others do its share."""
    global started
    while started < threads:
        wake_locks[started] = PyThread_allocate_lock()
        if not wake_locks[started]:
            return
        PyThread_acquire_lock(wake_locks[started], WAIT_LOCK)
        atomic_store(&asleep[started], 0)
        if PyThread_start_new_thread(worker_loop, <void*><Py_ssize_t>started) == PYTHREAD_INVALID_THREAD_ID:
            return
        started += 1


cdef inline int look_for_interrupt(double* last_look) except -1 nogil:
    """Only the main thread hears signals. Any other could be ended as it took the GIL, were Python exiting,
    and leave the workers reading its stack."""
    if seconds_now() - last_look[0] >= SIGNAL_INTERVAL and PyThread_get_thread_ident() == main_thread:
        with gil:
            PyErr_CheckSignals()
        last_look[0] = seconds_now()
    return 0


cdef int run_on_pool(Py_ssize_t shards, int threads) except -1 nogil:
    cdef double last_look = seconds_now()
    cdef Py_ssize_t number, worker
    cdef uint64_t left
    atomic_store(&finished, 0)
    atomic_store(&queue, <uint64_t>threads << 2 * BITS | shards)
    for worker in range(1, threads):
        if atomic_exchange(&asleep[worker], 0):
            PyThread_release_lock(wake_locks[worker])
    try:
        number = claim(0)
        while number >= 0:
            work(&job, number, 0)
            atomic_fetch_add(&finished, 1)
            look_for_interrupt(&last_look)
            number = claim(0)
    finally:
        # After Ctrl-C too, no worker may still be using the caller's buffers.
        left = atomic_exchange(&queue, 0)
        while atomic_load(&finished) < shards - ((left & MASK) - (left >> BITS & MASK)):
            sched_yield()
    return 0


cdef int run_shards(Task task, void* context, Py_ssize_t count, Py_ssize_t shard, int threads) except -1:
    """Run `task` over range(count), without the GIL. Ctrl-C is raised between shards."""
    global busy, job
    cdef Job mine = Job(task, context, count, shard)
    cdef Py_ssize_t number, shards = (count + shard - 1) // shard
    cdef double last_look = seconds_now()
    threads = min(threads, shards, <int>MOST_THREADS)
    if threads <= 1 or busy or shards > MASK:
        with nogil:
            for number in range(shards):
                work(&mine, number, 0)
                look_for_interrupt(&last_look)
    else:
        start_workers(threads)
        busy, job, threads = True, mine, min(threads, started)
        try:
            with nogil:
                run_on_pool(shards, threads)
        finally:
            busy = False
    return PyErr_CheckSignals()


def forget_workers():
    """A forked child has none of its parent's threads."""
    global started, busy, main_thread
    started, busy, main_thread = 1, False, PyThread_get_thread_ident()
    atomic_store(&queue, 0)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=forget_workers)
