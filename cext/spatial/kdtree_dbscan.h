/* DBSCAN's three questions, put to a k-d tree a leaf of rows at a time. No list of neighbours is made. */
#pragma once
#include "exact/integer_weights.h"
#include "spatial/kdtree.h"

/* A node's mark when it has no core row, which as an unsigned number is above every label; and when its
 * core rows are in more than one set. */
enum { NO_CORE = -1, MIXED = -2 };

typedef struct {
    const KdTree *tree, *askers; /* two trees only when new rows are placed */
    double limit;                /* neighbours are the rows at a squared distance below this */
    uint32_t *cores;             /* for each leaf, a bit for each place */
    int32_t *marks;              /* for each node: the set of its core rows, or else their lowest label */

    const Masses *masses;
    int64_t *node_masses;
    uint8_t *is_core; /* by row */

    int32_t *parents; /* union-find over places */
    int height;

    const int32_t *labels; /* by row; −1 except for core rows */
    int32_t *reached;      /* by row of the askers */
} Density;

/* Each works on leaves start..stop, and returns how often it measured LEAF distances or gaps. */
typedef int64_t (*LeafWork)(const Density *job, ptrdiff_t start, ptrdiff_t stop);

typedef struct {
    LeafWork weigh;        /* fill in these leaves' node_masses */
    LeafWork find_cores;   /* set is_core */
    LeafWork link_within;  /* set `cores` from is_core, and unite neighbouring core rows inside each leaf */
    LeafWork link_across;  /* and with those under the earlier siblings of their ancestor at `height` */
    LeafWork name_sets;    /* reached[row] = a core row's set, or −1 */
    LeafWork mark_labels;  /* set `cores` and these leaves' marks from `labels` */
    LeafWork reach;        /* reached[row] = the lowest label among its neighbours, for rows that hold −1 */

    /* Bring every node's mass, set or lowest label up to date, from the leaves up. */
    void (*gather_masses)(const Density *job);
    void (*gather_sets)(const Density *job);
    void (*gather_labels)(const Density *job);
} kdtree_dbscan_kernels;

DECLARE_KERNELS(kdtree_dbscan)
