#include "spatial/kdtree.h"

#include "simd/vector.h"

static void fill(const KdTree *tree, const Rows *table, ptrdiff_t start, ptrdiff_t stop) {
    Rows rows = *table;
    for (ptrdiff_t first = start; first < stop; first += LEAF)
        for (ptrdiff_t column = 0; column < rows.columns; column++) {
            double *values = tree->values + column * tree->stride;
            ptrdiff_t last = MIN(first + LEAF, stop);
            for (ptrdiff_t row = first; row < last; row++) values[row] = value_at(&rows, row, column);
            for (ptrdiff_t position = last; position < first + LEAF; position++) values[position] = NAN;
        }
    for (ptrdiff_t row = start; row < stop; row++) tree->rows[row] = (int32_t)row;
}

/* Record a node's box, and return its widest column, or −1 if it has no width. */
static ptrdiff_t enclose(const KdTree *tree, ptrdiff_t node, ptrdiff_t start, ptrdiff_t size) {
    ptrdiff_t widest = -1;
    double width = 0;
    for (ptrdiff_t column = 0; column < tree->columns; column++) {
        const double *values = tree->values + column * tree->stride + start;
        vd lows[2] = {vd_set(INFINITY), vd_set(INFINITY)}, highs[2] = {vd_set(-INFINITY), vd_set(-INFINITY)};
        for (ptrdiff_t i = 0; i < size; i += 2 * DLANES) UNROLLED for (int half = 0; half < 2; half++) {
            vd v = vd_load(values + i + half * DLANES);
            lows[half] = vd_min(v, lows[half]), highs[half] = vd_max(v, highs[half]);
        }
        double low = vd_least(vd_min(lows[0], lows[1])), high = -vd_least(-vd_max(highs[0], highs[1]));
        tree->low[column * tree->box_stride + node] = low;
        tree->high[column * tree->box_stride + node] = high;
        widest = high - low > width ? column : widest, width = MAX(width, high - low);
    }
    return widest;
}

/* Quickselect: the value of this rank among `count`, which NaN pads to whole vectors.
 * On return, *rank is how many of the values equal to it come before that one. */
static double value_of_rank(const double *values, ptrdiff_t count, ptrdiff_t *rank, double *kept) {
    for (uint64_t chance = (uint64_t)count;; values = kept) {
        double drawn[3];
        for (int i = 0; i < 3; i++) {
            chance = chance * 6364136223846793005u + 1442695040888963407u;
            drawn[i] = values[(chance >> 32) * (uint64_t)count >> 32];
        }
        double low = MIN(drawn[0], drawn[1]), high = MAX(drawn[0], drawn[1]), middle = MIN(high, drawn[2]);
        vd pivot = vd_set(MAX(low, middle));
        ptrdiff_t below = 0, above = 0, size = 0;
        for (ptrdiff_t i = 0; i < count; i += DLANES) {
            vd v = vd_load(values + i);
            below += count_bits(vd_less(v, pivot)), above += count_bits(vd_less(pivot, v));
        }
        if (below <= *rank && *rank < count - above) return *rank -= below, LANE(pivot, 0);
        double side = *rank < below ? 1 : -1;
        *rank -= *rank < below ? 0 : count - above;
        for (ptrdiff_t i = 0; i < count; i += DLANES) {
            vd v = vd_load(values + i);
            size += vd_append(kept + size, v, vd_less(v * side, pivot * side));
        }
        vd_store(kept + size, vd_set(NAN));
        count = size;
    }
}

/* Set a bit for each value below the pivot, and for the first `ties` that equal it. */
static void mark_left(const double *values, ptrdiff_t size, double pivot, ptrdiff_t ties, uint32_t *marks) {
    for (ptrdiff_t first = 0; first < size; first += LEAF) {
        uint32_t below = 0, above = 0;
        UNROLLED for (int i = 0; i < LEAF; i += DLANES) {
            vd v = vd_load(values + first + i);
            below |= vd_less(v, vd_set(pivot)) << i, above |= vd_less(vd_set(pivot), v) << i;
        }
        /* NaN looks like a tie, but comes after every real one. */
        if (ties)
            for (uint32_t equal = ~(below | above); equal && ties; equal &= equal - 1, ties--)
                below |= equal & -equal;
        marks[first / LEAF] = below;
    }
}

/* Move the marked values to the front, keeping the order on both sides. */
#define DEFINE_PARTITION(name, element, type, lanes)                                          \
    static void name(element *values, ptrdiff_t size, const uint32_t *marks, element *spare) { \
        ptrdiff_t left = 0, right = 0;                                                        \
        for (ptrdiff_t first = 0; first < size; first += LEAF) {                              \
            uint32_t marked = marks[first / LEAF];                                            \
            UNROLLED for (int i = 0; i < LEAF; i += lanes) {                                  \
                type v = type##_load(values + first + i);                                     \
                left += type##_append(values + left, v, marked >> i & first_lanes(lanes));    \
                right += type##_append(spare + right, v, ~marked >> i & first_lanes(lanes));  \
            }                                                                                 \
        }                                                                                     \
        memcpy(values + left, spare, right * sizeof *values);                                 \
    }
DEFINE_PARTITION(partition_values, double, vd, DLANES)
DEFINE_PARTITION(partition_rows, int32_t, vi, LANES)

static void split(const KdTree *tree, ptrdiff_t node, int height, int to_leaves, double *scratch) {
    ptrdiff_t start = node_start(tree, node, height), count = node_stop(tree, node, height) - start;
    ptrdiff_t size = round_up(count, LEAF), widest = enclose(tree, node, start, size);
    tree->lowest_row[node] = count ? tree->rows[start] : INT32_MAX;
    if (!height) return;
    ptrdiff_t rank = (ptrdiff_t)LEAF << (height - 1);
    if (widest >= 0 && rank < count) {
        double *spare = scratch + tree_scratch(start), *values = tree->values + start;
        uint32_t *marks = (uint32_t *)(spare + size + MOST_LANES);
        double pivot = value_of_rank(values + widest * tree->stride, count, &rank, spare);
        mark_left(values + widest * tree->stride, size, pivot, rank, marks);
        for (ptrdiff_t column = 0; column < tree->columns; column++)
            partition_values(values + column * tree->stride, size, marks, spare);
        partition_rows(tree->rows + start, size, marks, (int32_t *)spare);
    }
    if (to_leaves)
        for (int side = 0; side < 2; side++) split(tree, 2 * node + side, height - 1, 1, scratch);
}

DEFINE_KERNELS(kdtree) = {fill, split};
