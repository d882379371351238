/* Every loop over a tile has a fixed length and no branch, so the compiler turns it into whole vectors. */
#include "prototypes/mixed_distance.h"

#include "simd/vector.h"

#define EACH_ROW for (int i = 0; i < MIXED_TILE; i++)
#define EACH_VECTOR UNROLLED for (int i = 0; i < MIXED_TILE / DLANES; i++)

/* Each lane adds one row's squares from left to right. vd_max turns a missing cell's NaN into 0. */
INLINE void squares(const MixedRows *rows, ptrdiff_t first, const double *centre, int has_gaps, double *out) {
    vd totals[MIXED_TILE / DLANES];
    EACH_VECTOR totals[i] = vd_set(0);
    for (ptrdiff_t column = 0; column < rows->number_columns; column++) {
        const double *values = rows->numbers + column * rows->stride + first;
        vd target = vd_set(centre[column]);
        EACH_VECTOR {
            vd difference = vd_load(values + i * DLANES) - target;
            totals[i] += has_gaps ? vd_max(difference * difference, vd_set(0)) : difference * difference;
        }
    }
    EACH_VECTOR vd_store(out + i * DLANES, totals[i]);
}

/* The steps that read codes, once for each width of code. */
#define DEFINE_WIDTH(Code)                                                                                   \
    /* Take from counts[i] the columns in which row i holds a centre's code (if NULL, holds no code). */     \
    INLINE void Code##_discount(const MixedRows *rows, ptrdiff_t first, const int32_t *modes,                \
                                Code *counts) {                                                              \
        for (ptrdiff_t column = 0; column < rows->code_columns; column++) {                                  \
            const Code *codes = (const Code *)rows->codes + column * rows->stride + first;                   \
            Code code = modes ? (Code)(modes[column] + 1) : 0;                                               \
            Code##_vector *lanes = (Code##_vector *)counts;                                                  \
            UNROLLED for (size_t i = 0; i < sizeof(Code) * MIXED_TILE / sizeof *lanes; i++) {                \
                Code##_vector values;                                                                        \
                memcpy(&values, (const char *)codes + i * sizeof values, sizeof values);                     \
                lanes[i] -= ONE_IF(Code##_vector, values == code);                                           \
            }                                                                                                \
        }                                                                                                    \
    }                                                                                                        \
    INLINE void Code##_measure(const MixedRows *rows, ptrdiff_t first, const MixedCentres *centres,          \
                               int32_t *labels, double *costs, double *all) {                                \
        _Alignas(64) Code present[MIXED_TILE], mismatches[MIXED_TILE];                                       \
        _Alignas(64) Code fewest[MIXED_TILE], winner[MIXED_TILE];                                            \
        double distances[MIXED_TILE], least[MIXED_TILE], leader[MIXED_TILE], gamma = centres->gamma;         \
        EACH_ROW present[i] = (Code)rows->code_columns;                                                      \
        Code##_discount(rows, first, NULL, present);                                                         \
        /* With no numbers, the fewest mismatches win, and the race never leaves the narrow lanes. */        \
        if (!all && !rows->number_columns && gamma > 0 && centres->k - 1 <= (Code)-1) {                      \
            EACH_ROW fewest[i] = present[i], winner[i] = 0;                                                  \
            for (ptrdiff_t centre = 0; centre < centres->k; centre++) {                                      \
                EACH_ROW mismatches[i] = present[i];                                                         \
                Code##_discount(rows, first, centres->codes + centre * rows->code_columns, mismatches);      \
                EACH_ROW winner[i] = mismatches[i] < fewest[i] ? (Code)centre : winner[i];                   \
                EACH_ROW fewest[i] = MIN(mismatches[i], fewest[i]);                                          \
            }                                                                                                \
            EACH_ROW labels[first + i] = (int32_t)winner[i];                                                 \
            EACH_ROW costs[first + i] = 0 + gamma * (int32_t)fewest[i];                                      \
            return;                                                                                          \
        }                                                                                                    \
        EACH_ROW least[i] = INFINITY, leader[i] = 0;                                                         \
        for (ptrdiff_t centre = 0; centre < centres->k; centre++) {                                          \
            EACH_ROW mismatches[i] = present[i];                                                             \
            Code##_discount(rows, first, centres->codes + centre * rows->code_columns, mismatches);          \
            const double *numbers = centres->numbers + centre * rows->number_columns;                        \
            if (rows->has_gaps) squares(rows, first, numbers, 1, distances);                                 \
            else squares(rows, first, numbers, 0, distances);                                                \
            EACH_ROW distances[i] += gamma * (int32_t)mismatches[i];                                         \
            if (all) memcpy(all + centre * rows->stride + first, distances, sizeof distances);               \
            else keep_nearer(distances, centre, least, leader);                                              \
        }                                                                                                    \
        if (all) return;                                                                                     \
        EACH_ROW labels[first + i] = (int32_t)leader[i];                                                     \
        memcpy(costs + first, least, sizeof least);                                                          \
    }

/* Strictly less, so a tie stays with the lower centre. */
INLINE void keep_nearer(const double *distances, ptrdiff_t centre, double *least, double *leader) {
    EACH_VECTOR {
        vd distance = vd_load(distances + i * DLANES), best = vd_load(least + i * DLANES);
        vd holder = vd_load(leader + i * DLANES);
        vd_store(leader + i * DLANES, vd_if_less(distance, best, vd_set(centre), holder));
        vd_store(least + i * DLANES, vd_min(distance, best));
    }
}

#if LANES == 1
#define VECTOR_OF(Code) typedef Code Code##_vector;
#define ONE_IF(type, test) (type)(test)
#else
#define VECTOR_OF(Code) typedef Code Code##_vector __attribute__((vector_size(4 * LANES)));
#define ONE_IF(type, test) -(type)(test)
#endif
VECTOR_OF(uint8_t) DEFINE_WIDTH(uint8_t)
VECTOR_OF(uint16_t) DEFINE_WIDTH(uint16_t)
VECTOR_OF(uint32_t) DEFINE_WIDTH(uint32_t)

INLINE void measure(MixedRows rows, ptrdiff_t start, ptrdiff_t stop, MixedCentres centres, int32_t *labels,
                    double *costs, double *all) {
    for (ptrdiff_t first = start; first < stop; first += MIXED_TILE) {
        if (rows.width == 1) uint8_t_measure(&rows, first, &centres, labels, costs, all);
        else if (rows.width == 2) uint16_t_measure(&rows, first, &centres, labels, costs, all);
        else uint32_t_measure(&rows, first, &centres, labels, costs, all);
    }
}

static void nearest(const MixedRows *rows, ptrdiff_t start, ptrdiff_t stop, const MixedCentres *centres,
                    int32_t *labels, double *costs) {
    measure(*rows, start, stop, *centres, labels, costs, NULL);
}

static void to_all(const MixedRows *rows, ptrdiff_t start, ptrdiff_t stop, const MixedCentres *centres,
                   double *out) {
    if (out) measure(*rows, start, stop, *centres, NULL, NULL, out);
}

/* Terms added in vectors before they go to the Accumulator. 2⁹ limbs of 42 bits add up without rounding. */
enum { RUN = 512, LIMB_BITS = 42 };

/* Adding and subtracting a rounder cuts a term's top limb off exactly. Two limbs hold nearly every term. */
INLINE void add_run(const double *costs, const double *weights, ptrdiff_t count, Accumulator *total) {
    double terms[RUN], largest = 0;
    vd most = vd_set(0), sums[2] = {vd_set(0), vd_set(0)};
    for (ptrdiff_t i = 0; i < count; i += DLANES) {
        vd term = weights ? vd_load(weights + i) * vd_load(costs + i) : vd_load(costs + i);
        vd_store(terms + i, term);
        most = vd_max(most, term);
    }
    for (int lane = 0; lane < DLANES; lane++) largest = MAX(largest, LANE(most, lane));
    int top = ilogb(MAX(largest, 0x1p-900)) + 1;
    vd rounders[2] = {vd_set(ldexp(1.5, 52 + top - LIMB_BITS)), vd_set(ldexp(1.5, 52 + top - 2 * LIMB_BITS))};
    for (ptrdiff_t i = 0; i < count; i += DLANES) {
        vd rest = vd_load(terms + i);
        UNROLLED for (int limb = 0; limb < 2; limb++) {
            vd part = (rest + rounders[limb]) - rounders[limb];
            sums[limb] += part, rest -= part;
        }
        if (vd_less(vd_set(0), vd_abs(rest)))
            for (int lane = 0; lane < DLANES; lane++) accumulator_add(total, LANE(rest, lane));
    }
    accumulator_add(total, vd_sum(sums[0]));
    accumulator_add(total, vd_sum(sums[1]));
}

static void add_costs(const double *costs, const double *weights, ptrdiff_t start, ptrdiff_t stop,
                      Accumulator *total) {
    ptrdiff_t whole = stop - (stop - start) % DLANES;
    for (; start < whole; start += RUN)
        add_run(costs + start, weights ? weights + start : NULL, MIN(RUN, whole - start), total);
    for (; whole < stop; whole++)
        accumulator_add(total, weights ? weights[whole] * costs[whole] : costs[whole]);
}

static void find_moves(const int32_t *labels, int32_t *previous, ptrdiff_t count, Moves *moves) {
    Moves found = {moves->rows, moves->was, moves->now, 0};
    for (ptrdiff_t first = 0; first < count; first += LANES) {
        vi now = vi_load(labels + first), was = vi_load(previous + first);
        unsigned moved = vf_less(vf_set(0), CONVERT(now ^ was, vf) * CONVERT(now ^ was, vf));
        moved &= first_lanes(count - first);
        vi_store(previous + first, now);
        vi_append(found.was + found.count, was, moved);
        vi_append(found.now + found.count, now, moved);
        found.count += vi_append(found.rows + found.count, vi_count_from((int32_t)first), moved);
    }
    *moves = found;
}

INLINE void cast_votes(MixedRows rows, ptrdiff_t column, Moves moves, const int32_t *weights, int64_t *votes,
                       ptrdiff_t size) {
    int is_first = moves.count && moves.was[0] < 0; /* rows all arrive together */
    for (ptrdiff_t i = 0; i < moves.count; i++) {
        int32_t row = moves.rows[i], weight = weights ? weights[row] : 1;
        int64_t *category = votes + code_at(&rows, row, column) + 1;
        category[moves.now[i] * size] += weight;
        if (!is_first) category[moves.was[i] * size] -= weight;
    }
}

static void vote(const MixedRows *rows, ptrdiff_t column, const Moves *moves, const int32_t *weights,
                 int64_t *votes, ptrdiff_t size) {
    if (rows->width == 1 && !weights) cast_votes(*rows, column, *moves, NULL, votes, size);
    else cast_votes(*rows, column, *moves, weights, votes, size);
}

DEFINE_KERNELS(mixed_distance) = {nearest, to_all, add_costs, find_moves, vote};
