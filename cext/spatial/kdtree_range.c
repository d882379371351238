/* Range search in a k-d tree, for a whole leaf of queries at a time.
 *
 * The walk carries a bit for each query down the tree, and drops a query at a node that is beyond its radius
 * or that cannot change its answer. CONNECT's union-find is over positions, for the sake of the cache.
 *
 * Read upwards from `search_leaves`: it calls search_for → walk → search_leaf. */
#include "spatial/box_distance.h"
#include "spatial/kdtree_search.h"

enum { MIXED = -2 }; /* the label of a node whose members are in more than one component */

typedef struct {
    ptrdiff_t node, start; /* in the query tree */
    const int32_t *rows;
    uint32_t active; /* a bit for each query that is still searching */
    int64_t totals[LEAF * MOST_LIMBS]; /* COUNT: the weight that each query has found */
    int64_t work;                      /* times that LEAF distances were measured */
} QueryLeaf;

/* A bit for each row of a leaf; only the last leaf is short. */
INLINE uint32_t rows_in(const KdTree *tree, ptrdiff_t leaf) {
    return UINT32_MAX >> MAX(0, (leaf + 1) * LEAF - tree->count);
}

/* A bit for each point of a leaf that is within the radius of the query at `position`. */
INLINE uint32_t within_radius(Metric metric, ptrdiff_t columns, const TreeSearch *search, ptrdiff_t position,
                              ptrdiff_t leaf) {
    const KdTree *from = search->query_tree;
    vd reduced[LEAF_VECTORS];
    point_to_leaf(metric, columns, from->values + position, from->stride, search->tree, leaf * LEAF, reduced);
    return bits_below(reduced, LEAF_VECTORS, search->limit);
}

/* ---- Summaries, which let a walk deal with a whole node at once. ---- */

/* Breadth-first search among one leaf's members. Returns their component, if they have just one. */
INLINE int32_t connect_leaf(Metric metric, ptrdiff_t columns, const TreeSearch *search, ptrdiff_t leaf,
                            int64_t *work) {
    int32_t start = (int32_t)leaf * LEAF;
    for (uint32_t unseen = search->members[leaf]; unseen;) {
        int32_t root = start + lowest_bit(unseen);
        uint32_t frontier = unseen & -unseen, component = frontier;
        for (unseen ^= frontier; frontier && unseen; ++*work) {
            int32_t next = start + lowest_bit(frontier);
            uint32_t near = unseen & within_radius(metric, columns, search, next, leaf);
            frontier = (frontier & (frontier - 1)) | near;
            component |= near;
            unseen ^= near;
        }
        FOR_EACH_BIT(i, component) search->query.parents[start + i] = root;
        if (component == search->members[leaf]) return root;
    }
    return search->members[leaf] ? MIXED : NO_LABEL;
}

static int64_t summarise_leaves(const TreeSearch *search, ptrdiff_t start, ptrdiff_t stop, void *unused) {
    const Query query = search->query;
    int64_t work = 0;
    for (ptrdiff_t leaf = start; leaf < stop; leaf++) {
        const int32_t *rows = search->tree->rows + leaf * LEAF;
        ptrdiff_t node = search->tree->first_leaf + leaf;
        uint32_t members = rows_in(search->tree, leaf), label = NO_LABEL;
        if (query.kind == CONNECT || query.kind == LEAST_LABEL)
            FOR_EACH_BIT(j, members) members ^= (uint32_t)!point_takes_part(&query, rows[j]) << j;
        search->members[leaf] = members;
        int64_t *weight = search->node_weights + node * query.weights.limbs;
        if (query.kind == COUNT && !query.weights.of_rows) *weight = count_bits(members);
        else if (query.kind == COUNT) FOR_EACH_BIT(j, members) add_weight(weight, &query.weights, rows[j]);
        else if (query.kind == LEAST_LABEL)
            FOR_EACH_BIT(j, members) label = MIN(label, (uint32_t)query.labels[rows[j]]);
        else if (query.kind == CONNECT)
            SPECIALISED(search->metric, search->tree->columns,
                        label = connect_leaf(metric, columns, search, leaf, &work))
        search->node_labels[node] = label;
    }
    return work;
}

static int32_t component_of_leaf(const TreeSearch *search, ptrdiff_t leaf) {
    int32_t *parents = search->query.parents, label = search->node_labels[search->tree->first_leaf + leaf];
    if (label != MIXED) return label == NO_LABEL ? label : find_root(parents, label);
    int32_t root = find_root(parents, leaf * LEAF + lowest_bit(search->members[leaf]));
    FOR_EACH_BIT(j, search->members[leaf]) if (find_root(parents, leaf * LEAF + j) != root) return MIXED;
    return root;
}

static void summarise_nodes(const TreeSearch *search) {
    ptrdiff_t first_leaf = search->tree->first_leaf, limbs = search->query.weights.limbs;
    int32_t *labels = search->node_labels;
    QueryKind kind = search->query.kind;
    for (ptrdiff_t node = 2 * first_leaf - 1; node > 1; node--) {
        if (kind == COUNT)
            add_total(search->node_weights + node / 2 * limbs, search->node_weights + node * limbs, limbs);
        if (kind == CONNECT && node >= first_leaf)
            labels[node] = component_of_leaf(search, node - first_leaf);
        if (node % 2) continue; /* a parent's label is made once both children have theirs */
        uint32_t least = MIN((uint32_t)labels[node], (uint32_t)labels[node + 1]);
        uint32_t greatest = MAX((uint32_t)labels[node], (uint32_t)labels[node + 1]);
        int is_mixed = kind == CONNECT && greatest != least && greatest != (uint32_t)NO_LABEL;
        labels[node / 2] = is_mixed ? MIXED : (int32_t)least;
    }
}

/* ---- The walk. ---- */

/* Those of `active` whose answers a node's members could change. */
INLINE uint32_t still_concerned(const TreeSearch *search, const QueryLeaf *queries, uint32_t active,
                                ptrdiff_t node) {
    const Query *query = &search->query;
    if (query->kind == COUNT || query->kind == LIST) return active;
    int32_t label = search->node_labels[node];
    if (label == NO_LABEL) return 0;
    if (query->kind == LEAST_LABEL) {
        FOR_EACH_BIT(i, active)
            active ^= (uint32_t)((uint32_t)query->found[queries->rows[i]] <= (uint32_t)label) << i;
    } else if (label != MIXED) {
        int32_t root = find_root(query->parents, label), own = search->node_labels[queries->node];
        if (own != MIXED) return find_root(query->parents, own) == root ? 0 : active;
        FOR_EACH_BIT(i, active)
            active ^= (uint32_t)(find_root(query->parents, queries->start + i) == root) << i;
    }
    return active;
}

/* Add a node's whole weight for the queries whose radius covers its box, and return the others. */
INLINE uint32_t count_box(Metric metric, ptrdiff_t columns, const TreeSearch *search, QueryLeaf *queries,
                          uint32_t active, ptrdiff_t node) {
    const IntegerWeights *weights = &search->query.weights;
    vd farthest[LEAF_VECTORS];
    leaf_to_far_corner(metric, columns, search->query_tree, queries->start, search->tree, node, farthest);
    uint32_t covering = active & bits_below(farthest, LEAF_VECTORS, search->limit);
    FOR_EACH_BIT(i, covering) {
        int64_t *total = queries->totals + i * weights->limbs;
        add_total(total, search->node_weights + node * weights->limbs, weights->limbs);
        queries->active &= ~((uint32_t)reaches_threshold(total, weights) << i);
    }
    return active ^ covering;
}

/* Measure from the `active` queries to one leaf of points, and bring their answers up to date. */
INLINE void search_leaf(Metric metric, ptrdiff_t columns, const TreeSearch *search, QueryLeaf *queries,
                        uint32_t active, ptrdiff_t leaf) {
    const Query *query = &search->query;
    const int32_t *points = search->tree->rows + leaf * LEAF;
    uint32_t members = search->members[leaf], done = 0;
    queries->work += count_bits(active);
    FOR_EACH_BIT(i, active) {
        uint32_t near = members & within_radius(metric, columns, search, queries->start + i, leaf);
        if (query->kind == COUNT && !query->weights.of_rows) {
            queries->totals[i] += count_bits(near);
            done |= (uint32_t)(queries->totals[i] >= query->weights.threshold[0]) << i;
        } else if (query->kind == COUNT) {
            int64_t *total = queries->totals + i * query->weights.limbs;
            FOR_EACH_BIT(j, near) add_weight(total, &query->weights, points[j]);
            done |= (uint32_t)reaches_threshold(total, &query->weights) << i;
        } else if (query->kind != CONNECT) {
            FOR_EACH_BIT(j, near)
                if (query_key(query, queries->rows[i]) != point_key(query, points[j]))
                    visit(query, queries->rows[i], points[j], 0);
        } else if (near) { /* where a leaf is all one component, one union stands for many */
            int is_one_component = search->node_labels[search->tree->first_leaf + leaf] != MIXED;
            FOR_EACH_BIT(j, is_one_component ? near & -near : near)
                unite(query->parents, queries->start + i, leaf * LEAF + j);
            if (is_one_component && search->node_labels[queries->node] != MIXED) return;
        }
    }
    queries->active &= ~done;
}

/* Depth first, through the `chosen` nodes of the fan from node `first`, and all that is under them. */
INLINE void walk_with(Metric metric, ptrdiff_t columns, const TreeSearch *search, QueryLeaf *queries,
                      ptrdiff_t first, uint32_t chosen) {
    const KdTree *tree = search->tree, *from = search->query_tree;
    struct { ptrdiff_t node; uint32_t active; } stack[MOST_FANS * FAN], *top = stack;
    for (uint32_t active = queries->active;;) {
        vd bounds[LEAF_VECTORS];
        if (chosen) {
            box_to_fan(metric, columns, from->low + queries->node, from->high + queries->node,
                       from->box_stride, tree, first, bounds);
            FOR_EACH_BIT(i, chosen & bits_below(bounds, FAN_VECTORS, search->limit)) {
                top->node = first + i;
                top++->active = active;
            }
        }
        if (top == stack || !queries->active) return;
        ptrdiff_t node = (--top)->node, leaf = node - tree->first_leaf;
        chosen = 0;
        active = still_concerned(search, queries, top->active & queries->active, node);
        if (!active) continue;
        leaf_to_box(metric, columns, from, queries->start, tree, node, bounds);
        active &= bits_below(bounds, LEAF_VECTORS, search->limit);
        queries->work += 2;
        if (active && leaf >= 0) {
            search_leaf(metric, columns, search, queries, active, leaf);
        } else if (active) {
            if (search->query.kind == COUNT)
                active = count_box(metric, columns, search, queries, active, node);
            first = node * FAN;
            chosen = active ? (1u << FAN) - 1 : 0;
        }
    }
}

static void walk(const TreeSearch *search, QueryLeaf *queries, ptrdiff_t first, uint32_t chosen) {
    SPECIALISED(search->metric, search->tree->columns,
                walk_with(metric, columns, search, queries, first, chosen))
}

/* The top fan may be short: nodes 1, 2–3 or 4–7. */
INLINE ptrdiff_t fan_of(ptrdiff_t node) { return node >= FAN ? node & -FAN : node >= 4 ? 4 : MIN(node, 2); }
INLINE uint32_t whole_fan(ptrdiff_t first) { return (1u << MIN(first, FAN)) - 1; }

/* Where the walk starts depends on the query. */
static void search_for(const TreeSearch *search, QueryLeaf *queries) {
    const Query *query = &search->query;
    if (query->kind == CONNECT) { /* each pair of leaves once: under the earlier siblings of one ancestor */
        ptrdiff_t node = queries->node >> search->height, first = fan_of(node);
        walk(search, queries, first, (1u << (node - first)) - 1);
    } else if (query->kind == COUNT && query->is_self_join) { /* outwards: the own leaf is often enough */
        walk(search, queries, fan_of(queries->node), 1u << (queries->node - fan_of(queries->node)));
        for (ptrdiff_t node = queries->node; node > 1 && queries->active; node >>= FAN_HEIGHT) {
            ptrdiff_t first = fan_of(node);
            walk(search, queries, first, whole_fan(first) ^ 1u << (node - first));
        }
    } else {
        ptrdiff_t first = search->tree->first_leaf >> top_fan_height(search->tree);
        walk(search, queries, first, whole_fan(first));
    }
}

static int64_t search_leaves(const TreeSearch *search, ptrdiff_t start, ptrdiff_t stop, void *unused) {
    const Query query = search->query;
    QueryLeaf queries = {.work = 0};
    for (ptrdiff_t leaf = start; leaf < stop; leaf++) {
        const int32_t *rows = search->query_tree->rows + leaf * LEAF;
        uint32_t all = query.kind == CONNECT ? search->members[leaf] : rows_in(search->query_tree, leaf);
        if (query.kind == LEAST_LABEL)
            FOR_EACH_BIT(i, all) all ^= (uint32_t)!query_takes_part(&query, rows[i]) << i;
        if (query.kind == LIST) FOR_EACH_BIT(i, all) query.totals[rows[i]] = 0;
        if (query.kind == COUNT) memset(queries.totals, 0, LEAF * query.weights.limbs * sizeof(int64_t));
        queries.node = search->query_tree->first_leaf + leaf;
        queries.start = leaf * LEAF;
        queries.rows = rows;
        queries.active = all;
        if (all) search_for(search, &queries);
        if (query.kind != COUNT) continue;
        FOR_EACH_BIT(i, all ^ queries.active) query.is_reached[rows[i]] = 1;
        if (!query.weights.of_rows) FOR_EACH_BIT(i, queries.active) query.totals[rows[i]] = queries.totals[i];
    }
    return queries.work;
}

static int64_t report_components(const TreeSearch *search, ptrdiff_t start, ptrdiff_t stop, void *unused) {
    for (ptrdiff_t leaf = start; leaf < stop; leaf++) {
        int32_t label = component_of_leaf(search, leaf);
        FOR_EACH_BIT(j, search->members[leaf])
            search->query.found[search->tree->rows[leaf * LEAF + j]] =
                label == MIXED ? find_root(search->query.parents, leaf * LEAF + j) : label;
    }
    return 0;
}

DEFINE_KERNELS(kdtree_range) = {summarise_leaves, summarise_nodes, search_leaves, report_components};
