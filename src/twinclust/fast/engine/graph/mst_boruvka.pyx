"""Borůvka's algorithm: in each round, every component takes the shortest edge out of it.

A row keeps its partner from round to round while the two are apart, and otherwise the distance as a lower
bound, so few rows search after the first rounds. cext/graph/boruvka.c does the searching.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport own_table
from twinclust.fast.engine.graph.edges cimport Pair, precedes
from twinclust.fast.engine.graph.union_find cimport separate, unite
from twinclust.fast.engine.metric.kernels cimport Metric, beyond_ties
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.spatial.kdtree cimport LEAF, KdTree, Tree


cdef extern from "graph/boruvka.h" nogil:
    enum:
        MIXED, UNKNOWN

    ctypedef struct Forest:
        const KdTree* tree
        Metric metric
        int32_t* component
        int32_t* shared
        int32_t* partner
        double* square
        double* bound

    ctypedef struct boruvka_kernels:
        void search(const Forest*, Py_ssize_t start, Py_ssize_t stop) nogil

    const boruvka_kernels* boruvka_for(int target)
    Pair edge_between(const Forest*, double square, Py_ssize_t a, Py_ssize_t b)
    void lower_bound(const Forest*, int32_t component, double square)

cdef enum:
    MOST_EFFORT = 400  # in a shard, so that Ctrl-C is noticed even where the boxes rule out little


cdef struct Growth:
    Forest forest
    const boruvka_kernels* kernels
    Py_ssize_t components  # they are numbered afresh in each round, so their arrays stay short
    int32_t* chosen  # for each component, the place at which its shortest edge starts
    int32_t* parents
    int32_t* renamed


cdef void search_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    (<Growth*>context).kernels.search(&(<Growth*>context).forest, start, stop)


cdef inline Pair edge_from(const Forest* forest, Py_ssize_t place) noexcept nogil:
    return edge_between(forest, forest.square[place], place, forest.partner[place])


cdef void choose_edges(Growth* growth) noexcept nogil:
    cdef Forest forest = growth.forest
    cdef Py_ssize_t place, component
    cdef int32_t* chosen = growth.chosen
    cdef double limit
    for component in range(growth.components):
        chosen[component] = UNKNOWN
    for place in range(forest.tree.count):
        component = forest.component[place]
        limit = beyond_ties(forest.bound[component])
        if (forest.partner[place] != UNKNOWN) & (forest.square[place] < limit):
            if chosen[component] == UNKNOWN or precedes(
                edge_from(&forest, place), edge_from(&forest, chosen[component])
            ):
                chosen[component] = place


cdef Pair* join(Growth* growth, Pair* edges) noexcept nogil:
    """Write the chosen edges, each once, and number the components that they leave."""
    cdef Forest forest = growth.forest
    cdef Py_ssize_t component, place, root, count = 0
    separate(growth.parents, growth.components)
    for component in range(growth.components):
        place = growth.chosen[component]
        if unite(growth.parents, component, forest.component[forest.partner[place]]):
            edges[0] = edge_from(&forest, place)
            edges += 1
    for component in range(growth.components):
        root = growth.parents[component]  # never above the component, so it has its new number already
        growth.renamed[component] = count if root == component else growth.renamed[root]
        forest.bound[count] = INFINITY
        count += root == component
    growth.components = count
    return edges


cdef void rename_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Forest forest = (<Growth*>context).forest
    cdef const int32_t* renamed = (<Growth*>context).renamed
    cdef Py_ssize_t leaf, place
    cdef int32_t differences
    for leaf in range(start, stop):
        differences = 0
        for place in range(leaf * LEAF, min((leaf + 1) * LEAF, forest.tree.count)):
            forest.component[place] = renamed[forest.component[place]]
            differences |= forest.component[place] ^ forest.component[leaf * LEAF]
        forest.shared[forest.tree.first_leaf + leaf] = MIXED if differences else forest.component[leaf * LEAF]


cdef void review_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    """Forget the partners that have joined their rows' components. The others bound the next search."""
    cdef Forest forest = (<Growth*>context).forest
    cdef Py_ssize_t place
    cdef int32_t partner, component
    for place in range(start, stop):
        partner, component = forest.partner[place], forest.component[place]
        if partner == UNKNOWN or forest.component[partner] == component:
            forest.partner[place] = UNKNOWN
        else:
            lower_bound(&forest, component, forest.square[place])


cdef void mark_nodes(const Forest* forest) noexcept nogil:
    cdef Py_ssize_t node
    for node in range(forest.tree.first_leaf - 1, 0, -1):
        forest.shared[node] = forest.shared[2 * node]
        if forest.shared[2 * node + 1] != forest.shared[2 * node]:
            forest.shared[node] = MIXED


cdef int boruvka(Executor executor, Space space, members, Pair* edges) except -1:
    """Write the edges of the tree that spans the rows in `members`, which are in order."""
    cdef Py_ssize_t n = len(members), leaves = (n + LEAF - 1) // LEAF, place
    cdef Tree tree = Tree(executor, space.points if n == space.n else own_table(space.points.array[members]))
    if n < space.n:
        tree.order[:] = members[tree.order]
    cdef Py_ssize_t size = leaves * LEAF, nodes = 2 * tree.tree.first_leaf
    cdef int32_t* numbers = <int32_t*>executor.arena.alloc((5 * size + nodes) * sizeof(int32_t))
    cdef double* squares = <double*>executor.arena.alloc(2 * n * sizeof(double))
    cdef Forest forest = Forest(
        &tree.tree, space.formula, numbers, numbers + 5 * size, numbers + size, squares, squares + n
    )
    cdef Growth growth = Growth(
        forest, boruvka_for(executor.target), n, numbers + 2 * size, numbers + 3 * size, numbers + 4 * size
    )
    for place in range(n):
        forest.component[place], forest.partner[place], forest.bound[place] = place, UNKNOWN, INFINITY
    for place in range(nodes):
        forest.shared[place] = MIXED
    cdef Py_ssize_t effort = space.d * space.d  # for one leaf, roughly
    while growth.components > 1:
        executor.parallel_for(search_shard, &growth, leaves, 500.0 * effort, 1, 1 + MOST_EFFORT // effort)
        with nogil:
            choose_edges(&growth)
            edges = join(&growth, edges)
        executor.parallel_for(rename_shard, &growth, leaves, LEAF, 1)
        executor.parallel_for(review_shard, &growth, n, 2)
        mark_nodes(&forest)
    return 0
