/* One walk serves all three questions. It carries down the tree a bit for each of a leaf's rows, and drops
 * a row from a node that is out of its reach or can teach it nothing. */
#include "spatial/kdtree_dbscan.h"

#include "spatial/box_distance.h"
#include "graph/union_find.h"

typedef enum { COUNT, LINK, REACH } Question;

/* A leaf of rows that are asking, and what they have learnt. */
typedef struct {
    ptrdiff_t node, start;
    uint32_t open; /* those still asking */
    int64_t work;
    int64_t totals[LEAF * MOST_LIMBS];
    uint32_t labels[LEAF];
} Party;

INLINE uint32_t places_in(const KdTree *tree, ptrdiff_t leaf) {
    return UINT32_MAX >> MAX(0, (leaf + 1) * LEAF - tree->count);
}

INLINE void assemble(Party *party, const KdTree *askers, ptrdiff_t leaf, uint32_t open) {
    party->node = askers->first_leaf + leaf, party->start = leaf * LEAF, party->open = open;
}

/* The neighbours of the party's row i among the LEAF places from `start`. */
INLINE uint32_t neighbours(const Density *job, ptrdiff_t columns, Party *party, int i, ptrdiff_t start) {
    vd squares[LEAF_VECTORS];
    const double *point = job->askers->values + party->start + i;
    leaf_squares(job->tree, columns, start, point, job->askers->stride, squares);
    party->work++;
    return bits_below(squares, LEAF_VECTORS, job->limit);
}

/* Those of `rows` to which a node's core rows could make a difference. */
INLINE uint32_t concerned(Question question, const Density *job, const Party *party, uint32_t rows,
                          ptrdiff_t node) {
    if (question == COUNT) return rows;
    int32_t mark = job->marks[node];
    if (mark == NO_CORE) return 0;
    if (question == REACH) {
        FOR_EACH_BIT(i, rows) rows ^= (uint32_t)(party->labels[i] <= (uint32_t)mark) << i;
    } else if (mark != MIXED) {
        int32_t root = find_root(job->parents, mark), own = job->marks[party->node];
        if (own != MIXED) return find_root(job->parents, own) == root ? 0 : rows;
        FOR_EACH_BIT(i, rows) rows ^= (uint32_t)(find_root(job->parents, party->start + i) == root) << i;
    }
    return rows;
}

/* Add a whole node to the totals of the rows that have all of it within reach, and return the others. */
INLINE uint32_t count_node(const Density *job, ptrdiff_t columns, Party *party, uint32_t rows,
                           ptrdiff_t node) {
    vd spans[LEAF_VECTORS];
    leaf_spans(job->askers, columns, party->start, job->tree, node, spans);
    uint32_t covering = rows & bits_below(spans, LEAF_VECTORS, job->limit);
    ptrdiff_t limbs = job->masses->limbs;
    FOR_EACH_BIT(i, covering) {
        mass_add(party->totals + i * limbs, job->node_masses + node * limbs, limbs);
        party->open &= ~((uint32_t)is_enough(party->totals + i * limbs, limbs) << i);
    }
    return rows ^ covering;
}

INLINE void count_leaf(const Density *job, ptrdiff_t columns, Party *party, uint32_t rows, ptrdiff_t leaf) {
    const Masses *masses = job->masses;
    uint32_t done = 0;
    if (!masses->of_rows) {
        FOR_EACH_BIT(i, rows) {
            party->totals[i] += count_bits(neighbours(job, columns, party, i, leaf * LEAF));
            done |= (uint32_t)is_enough(party->totals + i, 1) << i;
        }
    } else {
        FOR_EACH_BIT(i, rows) {
            int64_t *total = party->totals + i * masses->limbs;
            FOR_EACH_BIT(j, neighbours(job, columns, party, i, leaf * LEAF))
                mass_add_row(total, masses, job->tree->rows[leaf * LEAF + j]);
            done |= (uint32_t)is_enough(total, masses->limbs) << i;
        }
    }
    party->open &= ~done;
}

/* Where either side is all one set, one link stands for many. */
INLINE void link_leaf(const Density *job, ptrdiff_t columns, Party *party, uint32_t rows, ptrdiff_t leaf) {
    int is_one_set = job->marks[job->tree->first_leaf + leaf] != MIXED;
    FOR_EACH_BIT(i, rows)
        FOR_EACH_BIT(j, neighbours(job, columns, party, i, leaf * LEAF) & job->cores[leaf]) {
            unite(job->parents, party->start + i, leaf * LEAF + j);
            if (is_one_set && job->marks[party->node] != MIXED) return;
            if (is_one_set) break;
        }
}

INLINE void reach_leaf(const Density *job, ptrdiff_t columns, Party *party, uint32_t rows, ptrdiff_t leaf) {
    uint32_t lowest = job->marks[job->tree->first_leaf + leaf];
    FOR_EACH_BIT(i, rows)
        FOR_EACH_BIT(j, neighbours(job, columns, party, i, leaf * LEAF) & job->cores[leaf]) {
            uint32_t label = job->labels[job->tree->rows[leaf * LEAF + j]];
            party->labels[i] = MIN(party->labels[i], label);
            if (label == lowest) break;
        }
}

/* Visit the chosen `lanes` of the fan that starts at node `first`, and all that is under them. */
INLINE void walk(Question question, const Density *job, ptrdiff_t columns, Party *party, ptrdiff_t first,
                 uint32_t lanes) {
    const KdTree *tree = job->tree, *askers = job->askers;
    struct { ptrdiff_t node; uint32_t rows; } stack[MOST_FANS * FAN], *top = stack;
    for (uint32_t rows = party->open;;) {
        vd gaps[LEAF_VECTORS];
        if (lanes) {
            fan_gaps(tree, columns, first, askers->low + party->node, askers->high + party->node,
                     askers->box_stride, gaps);
            FOR_EACH_BIT(lane, lanes & bits_below(gaps, FAN_VECTORS, job->limit))
                top->node = first + lane, top->rows = rows, top++;
        }
        if (top == stack || !party->open) return;
        ptrdiff_t node = (--top)->node, leaf = node - tree->first_leaf;
        lanes = 0, rows = concerned(question, job, party, top->rows & party->open, node);
        if (!rows) continue;
        leaf_gaps_across(askers, columns, party->start, tree, node, gaps);
        rows &= bits_below(gaps, LEAF_VECTORS, job->limit), party->work += 2;
        if (rows && leaf < 0) {
            if (question == COUNT) rows = count_node(job, columns, party, rows, node);
            first = node * FAN, lanes = rows ? (1u << FAN) - 1 : 0;
        } else if (rows) {
            if (question == COUNT) count_leaf(job, columns, party, rows, leaf);
            if (question == LINK) link_leaf(job, columns, party, rows, leaf);
            if (question == REACH) reach_leaf(job, columns, party, rows, leaf);
        }
    }
}

/* The first node of this one's fan. */
INLINE ptrdiff_t eldest(ptrdiff_t node) { return node >= FAN ? node & -FAN : node >= 4 ? 4 : MIN(node, 2); }

INLINE uint32_t fan_lanes(ptrdiff_t first) { return (1u << MIN(first, FAN)) - 1; }

static int64_t weigh(const Density *job, ptrdiff_t start, ptrdiff_t stop) {
    const KdTree *tree = job->tree;
    for (ptrdiff_t leaf = start; leaf < stop; leaf++) {
        int64_t *mass = job->node_masses + (tree->first_leaf + leaf) * job->masses->limbs;
        if (!job->masses->of_rows) *mass = count_bits(places_in(tree, leaf));
        else FOR_EACH_BIT(i, places_in(tree, leaf))
            mass_add_row(mass, job->masses, tree->rows[leaf * LEAF + i]);
    }
    return 0;
}

/* Outwards from a row's own leaf, which in a dense place is already enough. */
static int64_t find_cores(const Density *job, ptrdiff_t start, ptrdiff_t stop) {
    Party party;
    party.work = 0;
    FOR_FEW_COLUMNS(job->tree->columns, for (ptrdiff_t leaf = start; leaf < stop; leaf++) {
        uint32_t all = places_in(job->tree, leaf);
        assemble(&party, job->tree, leaf, all);
        for (int i = 0; i < LEAF; i++) mass_start(party.totals + i * job->masses->limbs, job->masses);
        count_leaf(job, columns, &party, all, leaf);
        for (ptrdiff_t node = party.node; node > 1 && party.open; node >>= FAN_HEIGHT) {
            ptrdiff_t first = eldest(node);
            walk(COUNT, job, columns, &party, first, fan_lanes(first) ^ 1u << (node - first));
        }
        FOR_EACH_BIT(i, all) job->is_core[job->tree->rows[party.start + i]] = !(party.open >> i & 1);
    })
    return party.work;
}

static int64_t link_within(const Density *job, ptrdiff_t start, ptrdiff_t stop) {
    Party party;
    party.work = 0;
    FOR_FEW_COLUMNS(job->tree->columns, for (ptrdiff_t leaf = start; leaf < stop; leaf++) {
        uint32_t left = 0;
        assemble(&party, job->tree, leaf, 0);
        FOR_EACH_BIT(i, places_in(job->tree, leaf))
            left |= (uint32_t)job->is_core[job->tree->rows[party.start + i]] << i;
        job->cores[leaf] = left, job->marks[party.node] = left ? MIXED : NO_CORE;
        while (left) {
            uint32_t seed = lowest_bit(left), frontier = 1u << seed, members = frontier;
            for (left ^= frontier; frontier && left;) {
                uint32_t near = neighbours(job, columns, &party, lowest_bit(frontier), party.start) & left;
                frontier = (frontier & (frontier - 1)) | near, members |= near, left ^= near;
            }
            FOR_EACH_BIT(i, members) job->parents[party.start + i] = party.start + seed;
            if (members == job->cores[leaf]) job->marks[party.node] = party.start + seed;
        }
    })
    return party.work;
}

static int64_t link_across(const Density *job, ptrdiff_t start, ptrdiff_t stop) {
    Party party;
    party.work = 0;
    FOR_FEW_COLUMNS(job->tree->columns, for (ptrdiff_t leaf = start; leaf < stop; leaf++) {
        assemble(&party, job->tree, leaf, job->cores[leaf]);
        ptrdiff_t node = party.node >> job->height, first = eldest(node);
        if (party.open) walk(LINK, job, columns, &party, first, (1u << (node - first)) - 1);
    })
    return party.work;
}

static int64_t name_sets(const Density *job, ptrdiff_t start, ptrdiff_t stop) {
    for (ptrdiff_t leaf = start; leaf < stop; leaf++) {
        int32_t mark = job->marks[job->tree->first_leaf + leaf];
        FOR_EACH_BIT(i, job->cores[leaf]) {
            int32_t place = leaf * LEAF + i;
            job->reached[job->tree->rows[place]] = mark == MIXED ? find_root(job->parents, place) : mark;
        }
    }
    return 0;
}

static int64_t mark_labels(const Density *job, ptrdiff_t start, ptrdiff_t stop) {
    for (ptrdiff_t leaf = start; leaf < stop; leaf++) {
        uint32_t cores = 0, lowest = NO_CORE;
        FOR_EACH_BIT(i, places_in(job->tree, leaf)) {
            uint32_t label = job->labels[job->tree->rows[leaf * LEAF + i]];
            cores |= (uint32_t)(label != (uint32_t)NO_CORE) << i, lowest = MIN(lowest, label);
        }
        job->cores[leaf] = cores, job->marks[job->tree->first_leaf + leaf] = lowest;
    }
    return 0;
}

static int64_t reach(const Density *job, ptrdiff_t start, ptrdiff_t stop) {
    Party party;
    party.work = 0;
    ptrdiff_t top = job->tree->first_leaf >> top_fan_height(job->tree);
    FOR_FEW_COLUMNS(job->tree->columns, for (ptrdiff_t leaf = start; leaf < stop; leaf++) {
        const int32_t *rows = job->askers->rows + leaf * LEAF;
        uint32_t open = 0;
        FOR_EACH_BIT(i, places_in(job->askers, leaf)) open |= (uint32_t)(job->reached[rows[i]] < 0) << i;
        if (!open) continue;
        assemble(&party, job->askers, leaf, open);
        memset(party.labels, NO_CORE, sizeof party.labels);
        walk(REACH, job, columns, &party, top, fan_lanes(top));
        FOR_EACH_BIT(i, open) job->reached[rows[i]] = party.labels[i];
    })
    return party.work;
}

static void gather_masses(const Density *job) {
    ptrdiff_t limbs = job->masses->limbs;
    for (ptrdiff_t node = 2 * job->tree->first_leaf - 1; node > 1; node--)
        mass_add(job->node_masses + node / 2 * limbs, job->node_masses + node * limbs, limbs);
}

static int32_t set_of_leaf(const Density *job, ptrdiff_t leaf) {
    int32_t mark = job->marks[job->tree->first_leaf + leaf];
    if (mark != MIXED) return mark == NO_CORE ? mark : find_root(job->parents, mark);
    int32_t root = find_root(job->parents, leaf * LEAF + lowest_bit(job->cores[leaf]));
    FOR_EACH_BIT(i, job->cores[leaf]) if (find_root(job->parents, leaf * LEAF + i) != root) return MIXED;
    return root;
}

static void gather_sets(const Density *job) {
    ptrdiff_t first_leaf = job->tree->first_leaf;
    for (ptrdiff_t leaf = 0; leaf < first_leaf; leaf++)
        job->marks[first_leaf + leaf] = set_of_leaf(job, leaf);
    for (ptrdiff_t node = first_leaf - 1; node > 0; node--) {
        int32_t left = job->marks[2 * node], right = job->marks[2 * node + 1];
        job->marks[node] = left == NO_CORE ? right : right == NO_CORE || right == left ? left : MIXED;
    }
}

static void gather_labels(const Density *job) {
    for (ptrdiff_t node = job->tree->first_leaf - 1; node > 0; node--)
        job->marks[node] = MIN((uint32_t)job->marks[2 * node], (uint32_t)job->marks[2 * node + 1]);
}

DEFINE_KERNELS(kdtree_dbscan) = {weigh, find_cores, link_within, link_across, name_sets, mark_labels, reach,
                           gather_masses, gather_sets, gather_labels};
