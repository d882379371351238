/* The kernels of point_index.h, written once for either type of `real`. */
#include "graph/point_index.h"
#include "simd/vector.h"

typedef VECTOR() vr;
#define WIDTH ((int)(sizeof(vr) / sizeof(real)))
#define FOR_VECTORS(v) UNROLLED for (int v = 0; v < BLOCK / WIDTH; v++)
#define AT(lanes, v) VECTOR(_load)((const real *)(lanes) + (v) * WIDTH)

enum { SUMS = WIDTH >= 8 ? 2 : 1 }; /* so that no addition waits for the last */
enum { STAGE = 32 };                /* columns between tests; each test risks a mispredicted branch */

typedef struct {
    int32_t birth[BLOCK];
    real slack[BLOCK], weight[BLOCK], values[][BLOCK];
} Block;

static void store(const Points *points, ptrdiff_t row, void *to, int lane) {
    Block *block = to;
    ptrdiff_t columns = points->rows.columns;
    double square = 0;
    for (ptrdiff_t column = 0; column < columns; column++) {
        double start = value_at(&points->rows, row, column) - points->origin[column];
        double offset = points->offsets ? points->offsets[row * columns + column] : 0;
        double length = (fabs(start) + fabs(offset)) * points->scale;
        block->values[column][lane] = (real)((start + offset) * points->scale);
        /* Float64 has no origin or scale, so a value with no offset is not rounded at all. */
        if (sizeof(real) < sizeof(double) || offset) square += length * length;
    }
    block->slack[lane] = (real)(32 * (columns + 1) * ROUNDING * ROUNDING * square + UNDERFLOW_SLACK);
    if (square > FARTHEST) { /* its estimates might overflow, so it always passes */
        block->slack[lane] = INFINITY;
        for (ptrdiff_t column = 0; column < columns; column++) block->values[column][lane] = 0;
    }
}

static void set_weight(void *block, int lane, double weight) { ((Block *)block)->weight[lane] = (real)weight; }

static void read_lane(const void *from, int lane, Query *query) {
    const Block *block = from;
    for (ptrdiff_t i = 0; i < query->columns; i++) ((real *)query->values)[i] = block->values[i][lane];
    query->addend = block->slack[lane];
    query->birth = block->birth[lane];
}

INLINE unsigned older(const Query *query, const Block *block) {
    unsigned bits = 0;
    UNROLLED for (int i = 0; i < BLOCK; i += LANES)
        bits |= vf_less(CONVERT(vi_load(block->birth + i) - query->birth, vf), vf_set(0)) << i;
    return bits;
}

INLINE unsigned within(const Query *query, const void *from, const void *estimates) {
    const Block *block = from;
    vr factor = VECTOR(_set)((real)query->factor);
    unsigned bits = 0;
    FOR_VECTORS(v) {
        vr limit = VECTOR(_madd)(AT(block->weight, v), factor, AT(block->slack, v) + (real)query->addend);
        bits |= VECTOR(_less)(AT(estimates, v), limit) << v * WIDTH;
    }
    return bits;
}

INLINE void add_squares(const Query *query, const Block *block, ptrdiff_t column, vr *sums) {
    FOR_VECTORS(v) {
        vr difference = AT(block->values[column], v) - ((const real *)query->values)[column];
        sums[v] = VECTOR(_madd)(difference, difference, sums[v]);
    }
}

static unsigned scan(const Query *given, const void *blocks, unsigned *marked, int *number, void *estimates) {
    const Query query = *given;
    ptrdiff_t size = sizeof(Block) + query.columns * BLOCK * sizeof(real);
    unsigned passed = 0, left = *marked;
    for (; left && !passed; left &= left - 1) {
        *number = lowest_bit(left);
        const Block *block = (const Block *)((const char *)blocks + *number * size);
        passed = older(&query, block);
        vr sums[SUMS][BLOCK / WIDTH] = {0};
        /* A sum only grows, so a lane that fails part of the way has failed. */
        for (ptrdiff_t column = 0; passed && column < query.columns;) {
            ptrdiff_t stop = column + 2 * STAGE <= query.columns ? column + STAGE : query.columns;
            for (; column + SUMS <= stop; column += SUMS)
                UNROLLED for (int i = 0; i < SUMS; i++) add_squares(&query, block, column + i, sums[i]);
            if (column < stop) add_squares(&query, block, column++, sums[0]);
            FOR_VECTORS(v)
                VECTOR(_store)((real *)estimates + v * WIDTH, SUMS > 1 ? sums[0][v] + sums[SUMS - 1][v] : sums[0][v]);
            passed &= within(&query, block, estimates);
        }
    }
    *marked = left;
    return passed;
}

static unsigned scan_boxes(const Query *query, const void *from, void *estimates) {
    const Block *block = from;
    vr sums[BLOCK / WIDTH] = {0};
    for (ptrdiff_t column = 0; column < query->columns; column++) FOR_VECTORS(v) {
        vr value = VECTOR(_set)(((const real *)query->values)[column]);
        vr low = AT(block->values[2 * column], v), high = AT(block->values[2 * column + 1], v);
        vr difference = VECTOR(_min)(VECTOR(_max)(value, low), high) - value;
        sums[v] = VECTOR(_madd)(difference, difference, sums[v]);
    }
    FOR_VECTORS(v) VECTOR(_store)((real *)estimates + v * WIDTH, sums[v]);
    return older(query, block) & within(query, block, estimates);
}

static int take_least(unsigned *marked, const void *estimates) {
    int32_t least = INT32_MAX;
    if (!(*marked & (*marked - 1))) least = lowest_bit(*marked);
    else {
        float rounded[BLOCK];
        for (int i = 0; i < BLOCK; i++) rounded[i] = (float)((const real *)estimates)[i];
        /* Floats that are not negative sort as their bits do. The lane's number replaces the lowest five. */
        UNROLLED for (int i = 0; i < BLOCK; i += LANES) {
            vi lanes = vi_count_from(i), is_marked = -((int32_t)*marked >> lanes & 1);
            least = MIN(least, vi_least(((vi_load(rounded + i) & -BLOCK) | lanes | ~is_marked) & INT32_MAX));
        }
    }
    *marked &= ~(1u << least % BLOCK);
    return least % BLOCK;
}

/* The least of the lanes times `sign`. Spare lanes hold NaN, which is passed over. */
INLINE real least_of(const real *lanes, real sign) {
    vr least = VECTOR(_set)(INFINITY);
    FOR_VECTORS(v) least = VECTOR(_min)(AT(lanes, v) * sign, least);
    return VECTOR(_least)(least);
}

static void enclose(const void *from, ptrdiff_t columns, int of_boxes, void *to, int lane) {
    const Block *block = from;
    Block *boxes = to;
    boxes->slack[lane] = -least_of(block->slack, -1);
    boxes->weight[lane] = -least_of(block->weight, -1);
    for (ptrdiff_t column = 0; column < columns; column++) {
        boxes->values[2 * column][lane] = least_of(block->values[of_boxes ? 2 * column : column], 1);
        boxes->values[2 * column + 1][lane] = -least_of(block->values[of_boxes ? 2 * column + 1 : column], -1);
    }
}

static void widen(const void *from, int point, ptrdiff_t columns, void *to, int lane) {
    const Block *block = from;
    Block *boxes = to;
    boxes->slack[lane] = MAX(boxes->slack[lane], block->slack[point]);
    for (ptrdiff_t column = 0; column < columns; column++) {
        real value = block->values[column][point];
        boxes->values[2 * column][lane] = MIN(boxes->values[2 * column][lane], value);
        boxes->values[2 * column + 1][lane] = MAX(boxes->values[2 * column + 1][lane], value);
    }
}

#define INDEX_KERNELS {store, set_weight, read_lane, scan, scan_boxes, within, take_least, enclose, widen}
