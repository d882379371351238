/* Which of some targets may lie within each of SIEVE_ROWS rows' own radius. */
#pragma once
#include "screen/quantise.h"

enum { SIEVE_ROWS = 32, SIEVE_STEP = 8 }; /* a bit of a uint32 for each row; targets come in whole steps */

typedef struct {
    /* Sketch SIEVE_ROWS listed rows into `tile`, or copy their stored sketches. */
    void (*load)(const Codes *sketch, const Rows *rows, const int32_t *members, float *tile, float *scratch);

    /* marks[j − first] gets a bit for each row unless its squared distance to target j is proved to be
     * beyond that row's limit. The targets were sketched as centres. */
    void (*screen)(const Codes *sketch, const float *tile, const double *limits, const float *targets,
                   ptrdiff_t first, ptrdiff_t last, uint32_t *marks);

    /* The same from distances[row·stride + j] and radii, for `count` targets. */
    void (*compare)(const double *distances, ptrdiff_t stride, const double *radii, ptrdiff_t count,
                    uint32_t *marks);

    /* List the places, among `count`, whose marks have a bit in `lanes`. The list has MOST_LANES to spare. */
    ptrdiff_t (*marked)(const uint32_t *marks, ptrdiff_t count, uint32_t lanes, int32_t *places);

    /* A bit for each of SIEVE_ROWS sides that is not this one. */
    uint32_t (*other_sides)(const int32_t *sides, int32_t side);

    /* out[i]: the reference's squared distance from row members[i] to row partners[i] of `others`.
     * The three lists have MOST_LANES spare places, which hold valid rows. */
    void (*measure)(const Rows *rows, const int32_t *members, const Rows *others, const int32_t *partners,
                    ptrdiff_t count, double *out);
} radius_filter_kernels;

DECLARE_KERNELS(radius_filter)
