/* Codes: rows centred, scaled and rounded to float32 or int8, for screening.
 *
 * LANES rows make a *group*, stored as a run of *words*; a word is one vector, with a lane for each row.
 *
 *     float32:  BASE | one word per column
 *     int8:     BASE | STEP | REACH | OFFSET | one word per four columns
 *
 * BASE is a little under half the squared length. A byte q stands for STEP·q. REACH bounds what that
 * rounding can do to a dot product. Rows store q + 128, and a centre's OFFSET cancels the 128s.
 * error_bound.h turns two codes into bounds on a distance; docs/internals/kmeans.md proves them. */
#pragma once
#include "metric/to_centres.h"

enum { BASE, STEP, REACH, OFFSET, INT8_HEADER };

#define MOST_SCREENED_COLUMNS 32768 /* keeps int8 dot products within int32, and `error` under 1% */
#define TINY 0x1p-60f             /* covers every underflow */
#define ROW_LIMIT 0x1p60f         /* a row of greater squared length gets BASE = NaN, and is never trusted */
#define CENTRE_LIMIT 0x1p100f     /* a centre of greater squared length is blanked and gets BASE = FAR, */
#define FAR 0x1p98f               /* which is less than its half squared distance from any trusted row */

typedef struct {
    ptrdiff_t columns;
    double scale;         /* a power of two: a value x is encoded as x·scale + shift[column] */
    const double *shift;  /* padded to MOST_LANES */
    float row_limit;      /* at most ROW_LIMIT */
    int is_int8;
    const float *groups;  /* every row's code, or NULL if they are made when needed */
} Codes;

static inline ptrdiff_t code_words(const Codes *codes) {
    return codes->is_int8 ? INT8_HEADER + (codes->columns + 3) / 4 : 1 + codes->columns;
}

/* Floats that hold the codes of `count` rows, in whole pairs of groups. */
static inline ptrdiff_t codes_size(const Codes *codes, ptrdiff_t count) {
    return code_words(codes) * round_up(count, 2 * MOST_LANES);
}

/* Floats of scratch for encoding one group. */
static inline ptrdiff_t encode_scratch(ptrdiff_t columns) { return (1 + round_up(columns, 4)) * MOST_LANES; }

typedef struct {
    /* Encode rows start..stop into their places in `groups`. `start` is a multiple of 2·MOST_LANES.
     * If the rows are centres, the places past the last are filled with FAR ones. */
    void (*encode)(const Codes *codes, const Rows *rows, int are_centres, ptrdiff_t start, ptrdiff_t stop,
                   float *groups, float *scratch);

    /* The group for any LANES rows, in rising order: a stored one, or else one built in `group`. */
    const float *(*gather)(const Codes *codes, const Rows *rows, const int32_t *members, float *group,
                           float *scratch);
} quantise_kernels;

DECLARE_KERNELS(quantise)
