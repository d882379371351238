/* A leaf's places search together: one walk down the tree serves them all, each with its own limit. */
#include "graph/boruvka.h"

#include "spatial/box_distance.h"

#define FOR_LEAF(i) UNROLLED for (int i = 0; i < LEAF_VECTORS; i++)

typedef struct {
    const Forest *forest;
    ptrdiff_t leaf, start;
    double limits[LEAF]; /* a square that is not below its limit is of no use; 0 for an idle place */
    double widest;
    int32_t component; /* of all the places that search, or MIXED */
} Party;

INLINE void note_widest(Party *party) {
    vd widest = vd_set(0);
    FOR_LEAF(i) widest = vd_max(widest, vd_load(party->limits + i * DLANES));
    party->widest = -vd_least(-widest);
}

/* Rounding may tie these places with each other, or with the partner so far: the rows decide. */
static void break_ties(const Forest *forest, ptrdiff_t place, ptrdiff_t first, uint32_t close,
                       const double *squares) {
    for (; close; close &= close - 1) {
        ptrdiff_t other = first + lowest_bit(close), partner = forest->partner[place];
        double square = squares[other - first];
        if (partner == UNKNOWN || precedes(edge_between(forest, square, place, other),
                                           edge_between(forest, forest->square[place], place, partner)))
            forest->partner[place] = (int32_t)other, forest->square[place] = square;
    }
}

/* Let the party's marked places look for partners in the leaf that starts at `first`. */
INLINE void meet_in(Party *party, ptrdiff_t columns, uint32_t marked, ptrdiff_t first) {
    const Forest *forest = party->forest;
    const KdTree *tree = forest->tree;
    vd components[LEAF_VECTORS];
    FOR_LEAF(i) components[i] = vd_from_ints(forest->component + first + i * DLANES);
    for (; marked; marked &= marked - 1) {
        ptrdiff_t lane = lowest_bit(marked), place = party->start + lane;
        vd squares[LEAF_VECTORS], nearest = vd_set(INFINITY);
        leaf_squares(tree, columns, first, tree->values + place, tree->stride, squares);
        FOR_LEAF(i) {
            vd apart = vd_abs(components[i] - forest->component[place]);
            squares[i] = vd_if_less(vd_set(0), apart, squares[i], vd_set(INFINITY));
            nearest = vd_min(squares[i], nearest);
        }
        if (!vd_less(nearest, vd_set(party->limits[lane]))) continue;
        double least = vd_least(nearest), limit = beyond_ties(least);
        uint32_t close = bits_below(squares, LEAF_VECTORS, limit);
        if (!(close & (close - 1)) && beyond_ties(limit) < party->limits[lane]) {
            forest->partner[place] = (int32_t)(first + lowest_bit(close)), forest->square[place] = least;
        } else {
            double stored[LEAF];
            FOR_LEAF(i) vd_store(stored + i * DLANES, squares[i]);
            break_ties(forest, place, first, close, stored);
        }
        party->limits[lane] = MIN(limit, party->limits[lane]);
    }
    note_widest(party);
}

static void meet(Party *party, uint32_t marked, ptrdiff_t first) {
    FOR_FEW_COLUMNS(party->forest->tree->columns, meet_in(party, columns, marked, first))
}

static void descend(Party *party, ptrdiff_t first, int count, int height);

/* Search `count` nodes from `first`, the nearest first. */
INLINE void descend_in(Party *party, ptrdiff_t columns, ptrdiff_t first, int count, int height) {
    const Forest *forest = party->forest;
    const KdTree *tree = forest->tree;
    vd gaps[FAN_VECTORS];
    fan_gaps(tree, columns, first, tree->low + party->leaf, tree->high + party->leaf, tree->box_stride, gaps);
    uint32_t open = (1u << count) - 1;
    if (party->component != MIXED)
        for (int i = 0; i < count; i++)
            open &= ~((uint32_t)(forest->shared[first + i] == party->component) << i);
    while ((open &= bits_below(gaps, FAN_VECTORS, party->widest))) {
        int next = lowest_bit(open);
        for (uint32_t rest = open & (open - 1); rest && height; rest &= rest - 1)
            next = ((double *)gaps)[lowest_bit(rest)] < ((double *)gaps)[next] ? lowest_bit(rest) : next;
        open &= ~(1u << next);
        ptrdiff_t node = first + next;
        if (node == party->leaf) continue;
        vd each[LEAF_VECTORS];
        uint32_t marked = 0;
        leaf_gaps(tree, columns, party->start, node, each);
        FOR_LEAF(i) marked |= vd_less(each[i], vd_load(party->limits + i * DLANES)) << i * DLANES;
        if (marked && height) descend(party, node << FAN_HEIGHT, FAN, height - FAN_HEIGHT);
        else if (marked) meet(party, marked, node_start(tree, node, 0));
    }
}

static void descend(Party *party, ptrdiff_t first, int count, int height) {
    FOR_FEW_COLUMNS(party->forest->tree->columns, descend_in(party, columns, first, count, height))
}

/* The places that have no partner and might beat their component's bound, which becomes their limit. */
INLINE uint32_t gather_party(Party *party, ptrdiff_t count) {
    const Forest *forest = party->forest;
    uint32_t searching = 0;
    for (ptrdiff_t lane = 0; lane < count; lane++) {
        ptrdiff_t place = party->start + lane;
        double limit = beyond_ties(beyond_ties(read_bound(forest, forest->component[place])));
        uint32_t searches = (forest->partner[place] == UNKNOWN) & (forest->square[place] < limit);
        party->limits[lane] = searches ? limit : 0;
        searching |= searches << lane;
    }
    return searching;
}

static void search(const Forest *forest, ptrdiff_t start, ptrdiff_t stop) {
    const KdTree *tree = forest->tree;
    int top = tree->height % FAN_HEIGHT;
    for (ptrdiff_t leaf = tree->first_leaf + start; leaf < tree->first_leaf + stop; leaf++) {
        Party party = {forest, leaf, node_start(tree, leaf, 0), {0}, 0, forest->shared[leaf]};
        uint32_t searching = gather_party(&party, node_stop(tree, leaf, 0) - party.start);
        if (!searching) continue;
        double horizons[LEAF];
        memcpy(horizons, party.limits, sizeof horizons);
        meet(&party, party.component == MIXED ? searching : 0, party.start);
        descend(&party, (ptrdiff_t)1 << top, 1 << top, tree->height - top);
        for (; searching; searching &= searching - 1) {
            ptrdiff_t lane = lowest_bit(searching), place = party.start + lane;
            if (forest->partner[place] == UNKNOWN) forest->square[place] = horizons[lane];
            /* It might tie with a place just out of sight, and is too far to matter in this round. */
            else if (beyond_ties(forest->square[place]) > horizons[lane]) forest->partner[place] = UNKNOWN;
            else lower_bound(forest, forest->component[place], forest->square[place]);
        }
    }
}

DEFINE_KERNELS(boruvka) = {search};
