"""A metric space: checked rows and the distance between any two, as `Space` is in reference/metrics.py.

Rows and precomputed distances are read in place, float32 included. `distance` is in space.pxd, so that
other modules can inline it.
"""

import numpy as np

from libc.math cimport INFINITY, NAN, cos, fabs, sin, sqrt

from twinclust.fast.engine.data.dense_rows cimport Table, as_table, own_table, spread
from twinclust.fast.engine.data.distance_matrix cimport Matrix, as_query_distances
from twinclust.fast.engine.data.kernels cimport Rows
from twinclust.fast.engine.metric cimport kernels
from twinclust.fast.engine.metric.kernels cimport Metric
from twinclust.fast.engine.metric.to_centres cimport divided, own_distances
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.executor cimport Executor

from twinclust.contract import inputs, metrics

# The table's words for the cases of cext/metric/metric.h.
cdef dict REDUCTIONS = {
    "squares": kernels.SUM_OF_SQUARES,
    "absolutes": kernels.SUM_OF_ABSOLUTES,
    "largest absolute": kernels.LARGEST_ABSOLUTE,
    "powers": kernels.SUM_OF_POWERS,
    "squares with gaps": kernels.SQUARES_WITH_GAPS,
    "absolutes with gaps": kernels.ABSOLUTES_WITH_GAPS,
    "mismatches": kernels.MISMATCHES,
    "mismatches in the union": kernels.MISMATCHES_IN_UNION,
}
cdef dict FINISHES = {
    "as it is": kernels.AS_IT_IS,
    "square root": kernels.SQUARE_ROOT,
    "half": kernels.HALF,
    "half or one": kernels.HALF_OR_ONE,
    "root": kernels.ROOT,
    "arc": kernels.ARC,
}

cdef double SMALLEST_SPREAD = inputs.SMALLEST_SPREAD, UNIT_TOLERANCE = inputs.UNIT_TOLERANCE


cdef class Space:
    """`n` points, and `n_queries` queries to measure against them: the points themselves, unless given."""

    def __init__(self, points, metric="euclidean", queries=None, names=("points", "queries")):
        self.metric = metric = metrics.find_metric(metric)
        self.has_queries, self.is_precomputed = queries is not None, metric.is_precomputed
        if not self.is_precomputed:
            self.points = checked_rows(points, metric, names[0])
            self.queries = checked_rows(queries, metric, names[1]) if self.has_queries else self.points
            self.n, self.n_queries, self.d = self.points.n, self.queries.n, self.points.d
            metrics.check_same_columns(names, self.d, self.queries.d)
            if metric.transform == "by range":
                ranges = metrics.ranges_in_force(metric, column_ranges(self.points))
                self.points = divided_by_ranges(self.points, ranges)
                self.queries = divided_by_ranges(self.queries, ranges) if self.has_queries else self.points
            if metric.unit_rows and (self.points.missing or self.queries.missing):
                self.metric = metrics.with_zero_rows(metric)
            if metric.without_gaps and is_complete(self.points) and is_complete(self.queries):
                self.metric = metrics.METRICS[metric.without_gaps]  # the same bits, and more routes
            self.formula = formula_of(self.metric)
        elif self.has_queries:
            self.query_array = array = as_query_distances(queries)
            self.n_queries, self.n, self.d = len(array), array.shape[1], 1
            self.query_distances = Rows(data_ptr(array), self.n_queries, self.n, array.itemsize == 4)
        else:
            self.matrix = Matrix(points)
            self.n, self.n_queries, self.d = self.matrix.n, self.matrix.n, 1
        self.work = <double>self.n_queries * self.n * self.d


cdef Metric formula_of(metric) except *:
    return Metric(REDUCTIONS[metric.reduction], FINISHES[metric.finish], metric.p)


cdef bint is_complete(Table rows) noexcept:
    return rows.magnitudes.largest < INFINITY  # NaN counts as infinitely large


cdef Table checked_rows(points, metric, str name):
    """The rows as the metric sees them. A prepared table keeps them, and so their tree, for the next call."""
    cdef Table rows = as_table(points, name, metric.allows_gaps)
    rows.check()
    if metric.needs_spread:
        inputs.check_spread(spread(rows))
    if metric.reduction == "powers":
        values = rows.float64()
        metrics.check_powers(metric.p, rows.magnitudes.largest, np.abs(values - values[0]).max())
    if metric.transform in ("none", "by range") or (metric.transform == "unit" and rows.is_unit):
        return rows
    if metric.transform not in rows.derived:
        rows.derived.setdefault(metric.transform, transformed(rows, metric.transform))
    return rows.derived[metric.transform]


cdef Table transformed(Table rows, str transform):
    if transform == "onto the sphere":
        metrics.check_places([float(np.abs(column).max()) for column in rows.array.T])
        rows = own_table(on_the_sphere(rows.float64()))
    elif transform == "centred unit":
        rows = unit_rows(own_table(centred(rows.float64())))
    elif transform == "unit":
        rows = unit_rows(rows)
    else:
        raise KeyError(transform)
    rows.check()
    return rows


cdef on_the_sphere(const double[:, ::1] places):
    """Two loops, since in one the compiler would call sincos, whose last bit may differ from the pair's."""
    cdef double[:, ::1] points = np.empty((len(places), 3))
    cdef Py_ssize_t i
    cdef double radius
    for i in range(len(places)):
        points[i, 1], points[i, 2] = sin(places[i, 1]), sin(places[i, 0])
    for i in range(len(places)):
        radius = cos(places[i, 0])
        points[i, 0], points[i, 1] = radius * cos(places[i, 1]), radius * points[i, 1]
    return points.base


cdef centred(const double[:, ::1] rows):
    """Each row less its mean. Taking off the first value beforehand makes a constant row exactly zero."""
    cdef Py_ssize_t d = rows.shape[1], i, column
    cdef double[:, ::1] result = np.empty((len(rows), d))
    cdef double total
    for i in range(len(rows)):
        total = 0
        for column in range(d):
            total += rows[i, column] - rows[i, 0]
        for column in range(d):
            result[i, column] = (rows[i, column] - rows[i, 0]) - total / d
    return result.base


cdef list column_ranges(Table rows):
    values = rows.float64()
    return np.nan_to_num(np.fmax.reduce(values) - np.fmin.reduce(values)).tolist()


cdef Table divided_by_ranges(Table rows, list ranges):
    """Quotients may be beyond the limit on values, which is harmless where no column counts more than 1."""
    cdef Table result = own_table(rows.array / np.array(ranges))
    result.missing = result.checked = True
    return result


cdef Table rows_for(points, metric, str name):
    """The rows for a metric that has a mean, which a zero row would lack. They may still need `check`."""
    cdef Table rows = as_table(points, name)
    if metric.unit_rows and not rows.is_unit:
        rows.check()
        rows = unit_rows(rows)
        if rows.missing:
            raise inputs.no_direction(name, np.isnan(rows.array[:, 0]).argmax())
    return rows


cdef inline double divisor(double squared_length) noexcept:
    """What scales a row to length 1; 0 for a zero row."""
    cdef double length = sqrt(squared_length)
    if length < SMALLEST_SPREAD:
        return 0
    return 1 if fabs(length - 1) <= UNIT_TOLERANCE else length


cdef bint unit(double* row, Py_ssize_t d) noexcept:
    """Scale a row to length 1, in place. A zero row has no direction, and gives False."""
    cdef double total = 0
    cdef Py_ssize_t column
    for column in range(d):
        total += row[column] * row[column]
    cdef double length = divisor(total)
    if length:
        for column in range(d):
            row[column] /= length
    return length != 0


cdef Table unit_rows(Table points):
    """`unit` for every checked row, as a new table. A zero row becomes NaN, and the table `missing`."""
    cdef Executor executor = Executor(points.n * points.d)
    lengths = own_distances(executor, points, <double*>executor.arena.alloc(points.d * sizeof(double)), NULL)
    cdef double* divisors = <double*>data_ptr(lengths)
    cdef Py_ssize_t row
    cdef bint has_zero_row = False
    for row in range(points.n):
        divisors[row] = divisor(divisors[row])
        if not divisors[row]:
            divisors[row], has_zero_row = NAN, True
    cdef Table rows = own_table(divided(executor, points, divisors))
    rows.is_unit, rows.missing = True, has_zero_row
    return rows
