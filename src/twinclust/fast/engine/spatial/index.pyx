"""What every way of finding near rows has in common. finders.pyx lists the questions that each answers."""

import numpy as np

from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.executor cimport Executor

from twinclust.contract.metrics import check_fits

cdef Py_ssize_t SURELY_FITS = 1 << 20  # neighbours; asking the system for its memory would cost more


class TooSlow(Exception):
    """This finder does not suit the data, and the next should be tried."""


cdef class Sheet:
    """Room for the farthest `kept` of the k neighbours of each of `count` queries."""

    def __init__(self, Py_ssize_t count, Py_ssize_t k, Py_ssize_t kept):
        if count * kept > SURELY_FITS:
            check_fits(f"{kept:,} neighbours of {count:,} rows", count * kept, 16, "ask for fewer at a time")
        self.distances, self.rows = np.empty((count, kept)), np.empty((count, kept), np.int64)
        self.answers = Answers(k, kept, <double*>data_ptr(self.distances), <int64_t*>data_ptr(self.rows))


cdef class Finder:
    def __init__(self, Executor executor, Space space, double patience):
        """It raises TooSlow rather than measure more than the share `patience` of the pairs exactly."""
        self.executor, self.space, self.patience = executor, space, patience
        self.metric = space.formula
