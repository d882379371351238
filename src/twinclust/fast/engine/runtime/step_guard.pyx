"""A guard for fits that callers step through.

Midway through a step, a fit's labels, sums and bounds do not match its centres, and the GIL is free.
A second thread, or a further step after Ctrl-C, would read and write out of bounds. So both are refused.
"""

from functools import wraps


cdef extern from "pythread.h":
    unsigned long PyThread_get_thread_ident()


cdef class Stepwise:
    """A fit whose steps are marked with `@step`."""


def step(method):
    """Run a method of a `Stepwise` fit only between whole steps, or within one of the same thread."""

    @wraps(method)
    def guarded(Stepwise fit not None, *arguments, **options):
        if fit.was_interrupted:
            raise RuntimeError("this fit was interrupted midway through a step: start anew from its centres")
        if fit.depth and fit.thread != PyThread_get_thread_ident():
            raise RuntimeError("another thread is stepping this fit: give each thread its own")
        fit.thread, fit.depth = PyThread_get_thread_ident(), fit.depth + 1
        try:
            return method(fit, *arguments, **options)
        except BaseException as error:
            fit.was_interrupted |= not isinstance(error, (TypeError, ValueError))  # a refusal leaves it sound
            raise
        finally:
            fit.depth -= 1

    return guarded
