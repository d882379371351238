/* The prefilter of a brute-force search: which points may lie within the radii of a tile of queries.
 *
 * A point's *mask* has a bit for each query of the tile that it may be near. */
#pragma once
#include "screen/quantise.h"

enum { TILE_QUERIES = 32, POINT_STEP = 8 }; /* a bit of a uint32 for each query; points come in whole steps */

/* Rows rounded to a grid of 256 steps, a byte for each column and 8 columns to a word. */
typedef struct {
    const uint64_t *words;
    const double *errors; /* for each row, the Manhattan distance that rounding moved it, in steps */
    ptrdiff_t width;      /* words in a row */
} ByteRows;

enum { MOST_CAPPED_K = 128, BINS_PER_NEIGHBOUR = 4 }; /* more bins give a tighter cap, and take longer to sort */

/* In the units of error_bound.h. */
typedef struct {
    float caps[TILE_QUERIES]; /* at least k points are within this */
    float lower[][TILE_QUERIES];
} KeptBounds;

typedef struct {
    /* Encode TILE_QUERIES listed rows into `tile`, or copy their stored codes. */
    void (*load)(const Codes *codes, const Rows *rows, const int32_t *list, float *tile, float *scratch);

    /* The masks of points first..last, encoded as centres: a bit is clear only if the pair's squared distance
     * is proved to be beyond that query's limit. */
    void (*screen)(const Codes *codes, const float *tile, const double *limits, const float *points,
                   ptrdiff_t first, ptrdiff_t last, uint32_t *masks);

    /* Keep a lower bound for every pair of the tile's queries and `count` points, and cap each query's radius. */
    void (*bound_all)(const Codes *codes, const float *tile, const float *points, ptrdiff_t count, ptrdiff_t k,
                      KeptBounds *kept);

    /* `screen`, from the kept bounds. A bit is also clear if k points are proved to be nearer. */
    void (*screen_kept)(const Codes *codes, const KeptBounds *kept, const double *limits, ptrdiff_t first,
                        ptrdiff_t last, uint32_t *masks);

    /* The masks of `count` listed points: a bit is clear only if the Manhattan distance between the bytes, less
     * the point's error, is beyond that query's limit. Word w of query i is tile[w·TILE_QUERIES + i]. */
    void (*screen_bytes)(const ByteRows *points, const int32_t *list, ptrdiff_t count, const uint64_t *tile,
                         const double *limits, uint32_t *masks);

    /* The masks of `count` points, from distances[point·TILE_QUERIES + query]. */
    void (*compare)(const double *distances, const double *radii, ptrdiff_t count, uint32_t *masks);

    /* List which of `count` masks have a bit in `active`. The list has MOST_LANES to spare. */
    ptrdiff_t (*list_candidates)(const uint32_t *masks, ptrdiff_t count, uint32_t active, int32_t *list);

    /* A bit for each of TILE_QUERIES keys that is not this one. */
    uint32_t (*other_keys)(const int32_t *keys, int32_t key);

    /* out[p]: the reference's squared distance from query i[p] to point j[p].
     * The three lists have MOST_LANES to spare, where i and j hold valid rows. */
    void (*measure)(const Rows *queries, const int32_t *i, const Rows *points, const int32_t *j,
                    ptrdiff_t count, double *out);
} radius_filter_kernels;

DECLARE_KERNELS(radius_filter)
