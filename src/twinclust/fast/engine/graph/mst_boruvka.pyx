"""Borůvka's algorithm on a k-d tree: in each round, every component takes the lightest edge out of it.

A row keeps its partner from round to round while the two are apart, and otherwise the weight as a lower
bound, so few rows search after the first rounds. cext/graph/boruvka.c does the searching.
"""

from libc.math cimport INFINITY, nextafter
from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport own_table
from twinclust.fast.engine.graph.edges cimport Edge, precedes
from twinclust.fast.engine.graph.union_find cimport separate, unite
from twinclust.fast.engine.metric.kernels cimport Metric, beyond_ties, distance_of, exact_limit, reduced_of
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport Arena
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.spatial.kdtree cimport LEAF, KdTree, Tree, tree_of


cdef extern from "graph/boruvka.h" nogil:
    enum:
        MIXED, UNKNOWN

    ctypedef struct Forest:
        const KdTree* tree
        Metric metric
        int32_t* component
        int32_t* node_component
        int32_t* partner
        double* weight
        double* bound
        double* core
        double* least_core

    ctypedef struct boruvka_kernels:
        void search(const Forest*, Py_ssize_t start, Py_ssize_t stop) nogil

    const boruvka_kernels* boruvka_for(int target)
    Edge edge_between(const Forest*, double weight, Py_ssize_t a, Py_ssize_t b)
    void tighten_bound(const Forest*, int32_t component, double weight)

cdef enum:
    MOST_EFFORT = 400  # in a shard, so that Ctrl-C is noticed even where the boxes rule out little


cdef struct Round:
    Forest forest
    const boruvka_kernels* kernels
    Py_ssize_t components  # they are numbered afresh in each round, so their arrays stay short
    int32_t* chosen  # for each component, the position at which its lightest edge starts
    int32_t* parents
    int32_t* renumbered


cdef void search_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    (<Round*>context).kernels.search(&(<Round*>context).forest, start, stop)


cdef inline Edge edge_from(const Forest* forest, Py_ssize_t position) noexcept nogil:
    return edge_between(forest, forest.weight[position], position, forest.partner[position])


cdef Py_ssize_t join(Round* state, Edge* edges) noexcept nogil:
    """Write each component's lightest edge, unless it closes a cycle. Returns how many were written."""
    cdef Forest forest = state.forest
    cdef Py_ssize_t i, component, rival, root, written = 0
    cdef int32_t* chosen = state.chosen
    for component in range(state.components):
        chosen[component] = UNKNOWN
    for i in range(forest.tree.count):
        component = forest.component[i]
        if (forest.partner[i] != UNKNOWN) & (forest.weight[i] < beyond_ties(forest.bound[component])):
            rival = chosen[component]
            if rival == UNKNOWN or precedes(edge_from(&forest, i), edge_from(&forest, rival)):
                chosen[component] = i
    separate(state.parents, state.components)
    for component in range(state.components):
        i = chosen[component]
        if i != UNKNOWN and unite(state.parents, component, forest.component[forest.partner[i]]):
            edges[written] = edge_from(&forest, i)
            written += 1
    i = 0
    for component in range(state.components):
        root = state.parents[component]  # never above the component, so it has its new number already
        state.renumbered[component] = i if root == component else state.renumbered[root]
        forest.bound[i] = INFINITY
        i += root == component
    state.components = i
    return written


cdef void renumber_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Forest forest = (<Round*>context).forest
    cdef const int32_t* renumbered = (<Round*>context).renumbered
    cdef Py_ssize_t leaf, i
    cdef int32_t differences
    for leaf in range(start, stop):
        differences = 0
        for i in range(leaf * LEAF, min((leaf + 1) * LEAF, forest.tree.count)):
            forest.component[i] = renumbered[forest.component[i]]
            differences |= forest.component[i] ^ forest.component[leaf * LEAF]
        i = forest.tree.first_leaf + leaf
        forest.node_component[i] = MIXED if differences else forest.component[leaf * LEAF]


cdef void review_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    """Forget the partners that have joined their rows' components. The others bound the next search."""
    cdef Forest forest = (<Round*>context).forest
    cdef Py_ssize_t i
    for i in range(start, stop):
        if forest.partner[i] == UNKNOWN or forest.component[forest.partner[i]] == forest.component[i]:
            forest.partner[i] = UNKNOWN
        else:
            tighten_bound(&forest, forest.component[i], forest.weight[i])


cdef bint set_cores(Forest* forest, const double* cores, Arena arena) except -1:
    """Turn each core distance into a reduced distance that finishes as exactly that, if there is one."""
    cdef Py_ssize_t first_leaf = forest.tree.first_leaf, i, node
    cdef double core, reduced
    forest.core = <double*>arena.alloc((forest.tree.count + LEAF) * sizeof(double))
    forest.least_core = <double*>arena.alloc(2 * first_leaf * sizeof(double))
    for node in range(2 * first_leaf):
        forest.least_core[node] = INFINITY
    for i in range(forest.tree.count):
        core = cores[forest.tree.rows[i]]
        reduced = reduced_of(core, forest.metric)
        if distance_of(reduced, forest.metric) != core:
            reduced = nextafter(exact_limit(core, forest.metric), 0)
            if distance_of(reduced, forest.metric) != core:
                return False
        forest.core[i] = forest.weight[i] = reduced
        node = first_leaf + i // LEAF
        forest.least_core[node] = min(forest.least_core[node], reduced)
    for node in range(first_leaf - 1, 0, -1):
        forest.least_core[node] = min(forest.least_core[2 * node], forest.least_core[2 * node + 1])
    return True


cdef bint boruvka_on_tree(Executor executor, Space space, rows, const double* cores, Edge* edges) except -1:
    """Write the edges that span the listed rows. Gives up if one would be infinite, or `set_cores` fails."""
    cdef Py_ssize_t n = len(rows), leaves = (n + LEAF - 1) // LEAF, i, written
    cdef Tree tree = tree_of(executor, space.points if n == space.n else own_table(space.points.array[rows]))
    if n < space.n:
        tree.order[:] = rows[tree.order]
    cdef Py_ssize_t size = leaves * LEAF, first_leaf = tree.tree.first_leaf
    cdef int32_t* ints = <int32_t*>executor.arena.alloc((5 * size + 2 * first_leaf) * sizeof(int32_t))
    cdef double* doubles = <double*>executor.arena.alloc(2 * n * sizeof(double))
    cdef Forest forest = Forest(
        &tree.tree, space.formula, ints, ints + 5 * size, ints + size, doubles, doubles + n, NULL, NULL
    )
    if cores and not set_cores(&forest, cores, executor.arena):
        return False
    cdef Round state = Round(
        forest, boruvka_for(executor.target), n, ints + 2 * size, ints + 3 * size, ints + 4 * size
    )
    for i in range(n):
        forest.component[i], forest.partner[i], forest.bound[i] = i, UNKNOWN, INFINITY
    cdef int32_t* nodes = forest.node_component
    for i in range(2 * first_leaf):
        nodes[i] = MIXED
    cdef Py_ssize_t effort = space.d * space.d  # for one leaf, roughly
    while state.components > 1:
        executor.parallel_for(search_shard, &state, leaves, 500.0 * effort, 1, 1 + MOST_EFFORT // effort)
        with nogil:
            written = join(&state, edges)
        if not written:
            return False
        edges += written
        executor.parallel_for(renumber_shard, &state, leaves, LEAF, 1)
        executor.parallel_for(review_shard, &state, n, 2)
        for i in range(first_leaf - 1, 0, -1):
            nodes[i] = nodes[2 * i] if nodes[2 * i] == nodes[2 * i + 1] else MIXED
    return True
