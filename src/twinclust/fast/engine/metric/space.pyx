"""A metric space: checked rows and the distance between any two, as `Space` is in reference/metrics.py.

Rows and precomputed distances are read in place, float32 included. `distance` is in space.pxd, so that
other modules can inline it.
"""

from libc.math cimport INFINITY, fabs, sqrt

from twinclust.fast.engine.data.dense_rows cimport Table, as_table, own_table, spread
from twinclust.fast.engine.data.distance_matrix cimport Matrix, as_query_distances
from twinclust.fast.engine.data.kernels cimport Rows
from twinclust.fast.engine.metric.kernels cimport (
    AS_IT_IS, HALF, SQUARES_WITH_GAPS, SQUARE_ROOT, SUM_OF_ABSOLUTES, SUM_OF_SQUARES, Metric
)
from twinclust.fast.engine.metric.to_centres cimport divided, own_distances
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.executor cimport Executor

from twinclust.contract import inputs, metrics

# The table's words for the cases of cext/metric/metric.h.
cdef dict REDUCTIONS = {
    "squares": SUM_OF_SQUARES, "absolutes": SUM_OF_ABSOLUTES, "squares with gaps": SQUARES_WITH_GAPS
}
cdef dict FINISHES = {"as it is": AS_IT_IS, "square root": SQUARE_ROOT, "half": HALF}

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
    return Metric(REDUCTIONS[metric.reduction], FINISHES[metric.finish])


cdef bint is_complete(Table rows) noexcept:
    return rows.magnitudes.largest < INFINITY  # NaN counts as infinitely large


cdef Table checked_rows(points, metric, str name):
    cdef Table rows = rows_for(points, metric, name)
    rows.check()
    if metric.needs_spread:
        inputs.check_spread(spread(rows))
    return rows


cdef Table rows_for(points, metric, str name):
    """The rows as the metric sees them. Their values may still need `check`."""
    cdef Table rows = as_table(points, name, metric.allows_gaps)
    return unit_rows(rows, name) if metric.unit_rows and not rows.is_unit else rows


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


cdef Table unit_rows(Table points, str name):
    """`unit` for every row, as a new table."""
    points.check()
    cdef Executor executor = Executor(points.n * points.d)
    lengths = own_distances(executor, points, <double*>executor.arena.alloc(points.d * sizeof(double)), NULL)
    cdef double* divisors = <double*>data_ptr(lengths)
    cdef Py_ssize_t row
    for row in range(points.n):
        divisors[row] = divisor(divisors[row])
        if not divisors[row]:
            raise inputs.no_direction(name, row)
    cdef Table rows = own_table(divided(executor, points, divisors))
    rows.is_unit = True
    return rows
