# cython: boundscheck=False, wraparound=False, cdivision=True
"""Rung 6: k-means with SIMD, in a kernel of C.

What changed: the centres are transposed, so that one instruction works on the same column of several
centres, each in a lane of its own. The vectors are GCC's and Clang's, which suit any processor. Cython
copies the C below into the module as it stands.
What it bought: the width of a vector, and more, because several sums are in flight at once. In rung 3 each
addition had to wait for the last.
The bits: kept. Each lane adds its own columns from left to right. Putting a row's columns in the lanes, which
is the obvious way, would change the order of the sum.
"""

import numpy as np

cdef extern from *:
    """
    enum { LANES = 4, VECTORS = 4, GROUP = LANES * VECTORS };
    /* Arithmetic on this type works lane by lane, and a double beside it stands for LANES copies. */
    typedef double Vector __attribute__((vector_size(LANES * sizeof(double)), aligned(sizeof(double))));

    /* The nearest of k centres, the lowest if several tie. Column c of centre j is at columns[c * k + j],
       and k is a multiple of GROUP. */
    static int nearest(const double *point, const double *columns, Py_ssize_t k, Py_ssize_t d) {
        int best = 0;
        double least = INFINITY;
        for (int first = 0; first < k; first += GROUP) {
            Vector squares[VECTORS] = {0};
            for (Py_ssize_t column = 0; column < d; column++) {
                const Vector *centres = (const Vector *)(columns + column * k + first);
                for (int v = 0; v < VECTORS; v++) {
                    Vector step = point[column] - centres[v];
                    squares[v] += step * step;
                }
            }
            for (int place = 0; place < GROUP; place++) {
                double square = squares[place / LANES][place % LANES];
                if (square < least) best = first + place, least = square;
            }
        }
        return best;
    }
    """
    enum: GROUP
    int nearest(const double *point, const double *columns, Py_ssize_t k, Py_ssize_t d)


def lloyd(const double[:, ::1] points, start, int max_iter=300):
    centres = np.array(start, dtype=np.float64)
    labels = np.full(points.shape[0], -1, dtype=np.intc)
    assign(points, centres, labels)
    for _ in range(max_iter):
        move(points, labels, centres)
        if not assign(points, centres, labels):
            break
    return centres, labels


cdef Py_ssize_t assign(const double[:, ::1] points, centres, int[::1] labels):
    """Give each point to its nearest centre. Count the labels that change."""
    # Centres at infinity fill the last group, and are never the nearest.
    padded = np.pad(centres, [(0, -len(centres) & (GROUP - 1)), (0, 0)], constant_values=np.inf)
    cdef double[:, ::1] columns = np.ascontiguousarray(padded.T)
    cdef Py_ssize_t row, changed = 0
    cdef int label
    for row in range(points.shape[0]):
        label = nearest(&points[row, 0], &columns[0, 0], columns.shape[1], points.shape[1])
        changed += labels[row] != label
        labels[row] = label
    return changed


cdef void move(const double[:, ::1] points, int[::1] labels, double[:, ::1] centres):
    """Put each centre at the mean of its points, if it has any."""
    cdef double[:, ::1] sums = np.zeros_like(centres)
    cdef Py_ssize_t[::1] sizes = np.bincount(labels, minlength=centres.shape[0])
    cdef Py_ssize_t row, cluster, column
    for row in range(points.shape[0]):
        for column in range(points.shape[1]):
            sums[labels[row], column] += points[row, column]
    for cluster in range(centres.shape[0]):
        if sizes[cluster]:
            for column in range(points.shape[1]):
                centres[cluster, column] = sums[cluster, column] / sizes[cluster]
