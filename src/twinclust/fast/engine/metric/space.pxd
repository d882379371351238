cimport cython

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.data.distance_matrix cimport Matrix
from twinclust.fast.engine.data.kernels cimport Rows, value_at
from twinclust.fast.engine.metric.kernels cimport Metric, distance_of, reduced_distance


@cython.final
cdef class Space:
    cdef readonly object metric  # its entry in the contract's table
    cdef Metric formula  # the same, for the kernels
    cdef readonly Py_ssize_t n, n_queries
    cdef Py_ssize_t d  # 1 if the distances are precomputed
    cdef double work  # multiplications in measuring every query against every point
    cdef readonly bint has_queries, is_precomputed

    cdef readonly Table points, queries  # None if precomputed. With no queries, both are the points
    cdef Matrix matrix  # precomputed distances among the points
    cdef object query_array  # precomputed distances from the queries to the points,
    cdef Rows query_distances  # and a view of them

    cdef inline double distance(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
        """From query i to point j. Of a precomputed matrix, the half above the diagonal counts."""
        if i == j and not self.has_queries:
            return 0
        if not self.is_precomputed:
            return distance_of(
                reduced_distance(self.formula, &self.queries.rows, i, &self.points.rows, j), self.formula
            )
        if self.has_queries:
            return value_at(&self.query_distances, i, j) + 0.0  # turns −0 into 0
        return self.matrix.above(min(i, j), max(i, j))


cdef Metric formula_of(metric) except *
cdef bint unit(double* row, Py_ssize_t d) noexcept
cdef Table rows_for(points, metric, str name)
