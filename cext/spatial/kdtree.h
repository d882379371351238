/* A k-d tree with full leaves and no pointers.
 *
 * The rows are copied, column by column, into an order in which each node is one run of positions. Node 1 is
 * the root and node i has children 2i and 2i + 1, so its eight descendants three levels down are adjacent,
 * and one vector tests all their boxes. Leaf j is node first_leaf + j and holds positions j·LEAF onwards.
 * Leaves fill from the left: the last in use may be short, and nodes beyond it are empty.
 *
 * A node splits its widest column by rank, equal values in row order. So copies of one row cost nothing
 * extra, a leaf's rows are in rising order, and the tree is the same for any threads and any target.
 *
 * box_distance.h measures from a point to the boxes and the leaves. */
#pragma once
#include "data/rows.h"

enum { LEAF = 32 };                             /* one bit of a uint32 for each row of a leaf */
enum { FAN_HEIGHT = 3, FAN = 1 << FAN_HEIGHT }; /* a search descends three levels at a time: a fan-out of 8 */
enum { MOST_FANS = 10 };                        /* from the root of the tallest tree to a leaf */

typedef struct {
    ptrdiff_t count, columns;
    int height;            /* of the root; leaves have height 0 */
    ptrdiff_t first_leaf;  /* 2^height */
    ptrdiff_t stride;      /* values[column·stride + position], and NaN for the last leaf's padding */
    double *values;
    int32_t *rows;         /* the row at each position */
    ptrdiff_t box_stride;  /* low[column·box_stride + node]; an empty node has low = ∞ and high = −∞ */
    double *low, *high;
    int32_t *lowest_row;   /* of each node; INT32_MAX if it is empty */
} KdTree;

/* The positions of a node of this height are node_start..node_stop. They are equal if it is empty. */
static inline ptrdiff_t node_start(const KdTree *tree, ptrdiff_t node, int height) {
    ptrdiff_t start = ((node << height) - tree->first_leaf) * LEAF;
    return start < tree->count ? start : tree->count;
}

static inline ptrdiff_t node_stop(const KdTree *tree, ptrdiff_t node, int height) {
    return node_start(tree, node + 1, height);
}

/* The height of the highest fan. Its first node's number is also how many nodes it has. */
static inline int top_fan_height(const KdTree *tree) {
    return tree->height ? (tree->height - 1) / FAN_HEIGHT * FAN_HEIGHT : 0;
}

/* Doubles of scratch for building. Each node uses only the part that goes with its own positions. */
static inline ptrdiff_t tree_scratch(ptrdiff_t count) { return round_up(count, LEAF) / 2 * 3; }

typedef struct {
    /* Copy rows start..stop to the positions of the same numbers. */
    void (*fill)(const KdTree *tree, const Rows *rows, ptrdiff_t start, ptrdiff_t stop);

    /* Find a node's box and divide its positions between its children; with `to_leaves`, and so on down. */
    void (*split)(const KdTree *tree, ptrdiff_t node, int height, int to_leaves, double *scratch);
} kdtree_kernels;

DECLARE_KERNELS(kdtree)
