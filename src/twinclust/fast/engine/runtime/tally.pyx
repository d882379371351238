"""Reporting to the `Tally` of the settings in force, if one is being kept."""

from twinclust.fast.engine.runtime.settings import current


cdef int count_distances(Py_ssize_t needed, Py_ssize_t screened, Py_ssize_t exact) except -1:
    tally = current().tally
    if tally is not None:
        tally.needed += needed
        tally.screened += screened
        tally.exact += exact
    return 0


cdef str take_route(str name):
    """Note that a route is taken, and return its name. Each `plan` ends in this."""
    tally = current().tally
    if tally is not None and name not in tally.routes:
        tally.routes.append(name)
    return name
