/* Rung 5: k-means as a C extension, written by hand on CPython's API.
 *
 * What changed: this is the work that Cython did for rung 3. Parse the arguments, borrow each array's memory
 * through the buffer protocol, let go of the GIL, build the result, and give back whatever was taken.
 * What it bought: no speed, since the loops are the same. It buys a small module that needs only a C
 * compiler, and the freedom to write what Cython cannot say.
 * The bits: kept, for the same reasons as in rung 3.
 */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

typedef struct {
    const double *points; /* n rows of d, end to end */
    double *centres;      /* k rows of d */
    double *sums;         /* room for k rows of d + 1: a cluster's sums, then its size */
    int *labels;
    Py_ssize_t n, d, k;
} Fit;

/* Give each point to its nearest centre, the lowest if several tie. Count the labels that change. */
static Py_ssize_t assign(Fit fit) {
    Py_ssize_t changed = 0;
    for (Py_ssize_t row = 0; row < fit.n; row++) {
        int nearest = 0;
        double least = INFINITY;
        for (int cluster = 0; cluster < fit.k; cluster++) {
            double square = 0;
            for (Py_ssize_t column = 0; column < fit.d; column++) {
                double step = fit.points[row * fit.d + column] - fit.centres[cluster * fit.d + column];
                square += step * step;
            }
            if (square < least) nearest = cluster, least = square;
        }
        changed += fit.labels[row] != nearest;
        fit.labels[row] = nearest;
    }
    return changed;
}

/* Put each centre at the mean of its points, if it has any. */
static void move(Fit fit) {
    memset(fit.sums, 0, fit.k * (fit.d + 1) * sizeof(double));
    for (Py_ssize_t row = 0; row < fit.n; row++) {
        double *sums = fit.sums + fit.labels[row] * (fit.d + 1);
        for (Py_ssize_t column = 0; column < fit.d; column++)
            sums[column] += fit.points[row * fit.d + column];
        sums[fit.d] += 1;
    }
    for (Py_ssize_t cluster = 0; cluster < fit.k; cluster++) {
        const double *sums = fit.sums + cluster * (fit.d + 1);
        for (Py_ssize_t column = 0; sums[fit.d] && column < fit.d; column++)
            fit.centres[cluster * fit.d + column] = sums[column] / sums[fit.d];
    }
}

/* A new list of the n labels, or NULL with an exception set. */
static PyObject *list_of(const int *labels, Py_ssize_t n) {
    PyObject *list = PyList_New(n);
    for (Py_ssize_t row = 0; list && row < n; row++) {
        PyObject *label = PyLong_FromLong(labels[row]);
        if (label) PyList_SET_ITEM(list, row, label); /* the list takes over our reference */
        else Py_CLEAR(list);
    }
    return list;
}

/* Borrow the memory of a table of doubles. On failure, return 0 with an exception set. */
static int borrow(PyObject *table, Py_buffer *view, int flags) {
    if (PyObject_GetBuffer(table, view, flags | PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) < 0) return 0;
    if (view->ndim == 2 && view->len && strcmp(view->format, "d") == 0) return 1;
    PyErr_SetString(PyExc_TypeError, "expected a 2-D array of float64");
    return 0;
}

static PyObject *lloyd(PyObject *module, PyObject *args) {
    PyObject *points_object, *centres_object, *result = NULL;
    Py_buffer points = {0}, centres = {0};
    Fit fit = {0};
    int max_iter = 300;
    if (!PyArg_ParseTuple(args, "OO|i", &points_object, &centres_object, &max_iter)) return NULL;
    if (!borrow(points_object, &points, 0) || !borrow(centres_object, &centres, PyBUF_WRITABLE)) goto done;
    if (points.shape[1] != centres.shape[1]) {
        PyErr_SetString(PyExc_ValueError, "the points and the centres must have the same columns");
        goto done;
    }
    fit = (Fit){points.buf, centres.buf, .n = points.shape[0], .d = points.shape[1], .k = centres.shape[0]};
    fit.sums = PyMem_Calloc(fit.k * (fit.d + 1), sizeof(double));
    fit.labels = PyMem_Calloc(fit.n, sizeof(int));
    if (!fit.sums || !fit.labels) {
        PyErr_NoMemory();
        goto done;
    }
    Py_BEGIN_ALLOW_THREADS
    assign(fit);
    for (int iteration = 0; iteration < max_iter; iteration++) {
        move(fit);
        if (!assign(fit)) break;
    }
    Py_END_ALLOW_THREADS
    result = Py_BuildValue("ON", centres_object, list_of(fit.labels, fit.n)); /* N takes over a reference */
done:
    PyMem_Free(fit.sums);
    PyMem_Free(fit.labels);
    PyBuffer_Release(&points);
    PyBuffer_Release(&centres);
    return result;
}

static PyMethodDef methods[] = {
    {"lloyd", lloyd, METH_VARARGS,
     "lloyd(points, centres, max_iter=300, /)\n--\n\nMoves `centres` in place."},
    {NULL},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "kmeans_c", NULL, 0, methods};

PyMODINIT_FUNC PyInit_kmeans_c(void) { return PyModuleDef_Init(&definition); }
