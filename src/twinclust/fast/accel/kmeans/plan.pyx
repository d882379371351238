"""Which routes the k-means family takes. Each function after `plan` gives None for the plain loop.

Sparse rows have one route, which `SparseTargets` names: a float32 screen, then exact sums.
"""

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.data.sparse_rows cimport SparseTable
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport take_route
from twinclust.fast.engine.screen.kernels cimport MOST_SCREENED_CENTRES, MOST_SCREENED_COLUMNS
from twinclust.fast.engine.screen.quantised_rows cimport prefers_int8

from twinclust.fast.accel.kmeans.hamerly import HamerlySearch
from twinclust.fast.accel.kmeans.search import CentreSearch
from twinclust.fast.accel.kmeans.seeding import ScreenedCosts
from twinclust.fast.accel.kmeans.sparse import NearestSoFar, SparseSearch
from twinclust.fast.accel.kmeans.traversal import BlockedCosts

PLAIN = ["plain loop"]

cdef enum:
    FEW_PRODUCTS = 5000  # rows × centres × columns; under this the SIMD loop has finished sooner
    FEW_PAIRS = 2500  # of a row and a centre; under this, encoding the centres costs more than it saves
    FEW_CENTRES = 2  # with so few, the rows that int8 leaves are measured as soon as encoded again
    PASSES = 8  # how often a fit typically returns to a row, which repays storing its int8 code
    DRAWING_WORK = 50  # a plain draw of k-means++ costs a row about as much as this many columns


cpdef list plan(Executor executor, Table points, str task="measure", double k=0):
    """The routes of a task, in the order that a row meets them. Each hands on the rows it cannot decide.

    The task is to "fit", "predict" or "seed" with k centres, or only to "measure" distances.
    """
    settings, n, d, routes = executor.settings, points.n, points.d, []
    if executor.plain:
        return [take_route("plain loop")]
    if task == "fit" and settings.pruning:
        routes.append("Hamerly bounds")
    can_screen = settings.screen != "off" and 0 < k <= MOST_SCREENED_CENTRES and d <= MOST_SCREENED_COLUMNS
    is_small = n * k * d < FEW_PRODUCTS or (task != "seed" and n * k < FEW_PAIRS)
    if can_screen and not (is_small and settings.shortcuts):
        passes = PASSES if task == "fit" and not points.is_mapped else 1
        use_int8 = prefers_int8(executor, points, k * passes)
        if use_int8:
            routes.append("int8 screen")
        if not use_int8 or (task != "seed" and k > FEW_CENTRES):
            routes.append("float32 screen")
    return [take_route(route) for route in [*routes, "SIMD loop"]]


def centre_search(Executor executor, Table points, Py_ssize_t k, sums=None):
    """A search for each row's nearest of about k centres. A fit gives its `sums`, to be kept up to date."""
    if isinstance(points, SparseTable):
        return SparseSearch(executor, points, sums)
    routes = plan(executor, points, "predict" if sums is None else "fit", k)
    search = HamerlySearch if "Hamerly bounds" in routes else CentreSearch
    return None if routes == PLAIN else search(executor, points, routes, sums)


def seeding_costs(Table points, weights, Py_ssize_t k, Py_ssize_t trials, is_part=False):
    """For k-means++. A chunk has no plain loop: only `ScreenedCosts` can report to the other chunks."""
    cdef Executor executor = Executor(<double>points.n * trials * (points.d + DRAWING_WORK))
    routes = plan(executor, points, "seed", (k - 1) * trials)
    if routes == PLAIN and not is_part:
        return None
    return ScreenedCosts(executor, points, routes, weights, k, trials)


def traversal_costs(Table points, costs):
    """For the farthest-first traversal."""
    cdef Executor executor = Executor(<double>points.n * (points.d + 4))
    return None if plan(executor, points) == PLAIN else BlockedCosts(executor, points, costs)


def sparse_costs(SparseTable points):
    return NearestSoFar(Executor(<double>len(points.values) + points.n), points)
