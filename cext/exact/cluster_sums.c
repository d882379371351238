#include "exact/cluster_sums.h"

#include "simd/load_rows.h"
#include "exact/two_sum.h"

/* Cut values into limbs; add them to one cluster's sums and, unless it is NULL, take them from another's. */
INLINE void transfer(Grid grid, vd values, double *to, double *from) {
    ptrdiff_t line = line_size(&grid);
    for (ptrdiff_t l = 0; l < grid.limbs; l++) {
        vd limb = l + 1 < grid.limbs ? (values + grid.rounders[l]) - grid.rounders[l] : values;
        values -= limb;
        vd_store(to + l * line, vd_load(to + l * line) + limb);
        if (from) vd_store(from + l * line, vd_load(from + l * line) - limb);
        if (!vd_less(vd_set(0), vd_abs(values))) break; /* few values reach the lowest limb */
    }
}

INLINE void move_row(Grid grid, Rows rows, int32_t row, double *to, double *from) {
    ptrdiff_t place = weight_place(&grid);
    if (!grid.weights) {
        FOR_EACH_CHUNK(rows.columns, {
            vd values = load_chunk(rows, row, column, width);
            transfer(grid, values, to + column, from ? from + column : NULL);
        })
        to[place] += 1;
        if (from) from[place] -= 1;
        return;
    }
    vd weight = vd_set(grid.weights[row] * WEIGHT_SCALE);
    FOR_EACH_CHUNK(rows.columns, {
        /* A product is exactly its rounded value plus the error that a fused multiply-add recovers. */
        vd values = load_chunk(rows, row, column, width), product = values * weight;
        transfer(grid, product, to + column, from ? from + column : NULL);
        transfer(grid, vd_fma(values, weight, -product), to + column, from ? from + column : NULL);
    })
    transfer(grid, weight, to + place, from ? from + place : NULL);
}

static ptrdiff_t move(const Grid *shared_grid, const Rows *table, int32_t *list, int32_t *was,
                      ptrdiff_t count, const int32_t *labels, double *sums, char *touched) {
    enum { AHEAD = 4 };
    Grid grid = *shared_grid;
    Rows rows = *table;
    ptrdiff_t moved = 0, size = cluster_size(&grid);
    for (ptrdiff_t i = 0; i < count; i++) {
        int32_t row = list[i], old = was[i];
        list[moved] = row, was[moved] = old;
        moved += labels[row] != old;
    }
    for (ptrdiff_t i = 0; i < moved; i++) {
        int32_t row = list[i], old = was[i], label = labels[row];
        double *to = sums + label * size;
        touched[label] = 1;
        if (old < 0) {
            FOR_EITHER_TYPE(rows, move_row(grid, rows, row, to, NULL))
        } else {
            if (i + AHEAD < moved) prefetch_row(rows, list[i + AHEAD]);
            touched[old] = 1;
            FOR_EITHER_TYPE(rows, move_row(grid, rows, row, to, sums + old * size))
        }
    }
    return moved;
}

static void merge(const Grid *grid, double *into, double *from) {
    for (ptrdiff_t i = 0, size = cluster_size(grid); i < size; i++) into[i] += from[i], from[i] = 0;
}

/* A sum that is high + low, give or take `slack`. */
typedef struct {
    vd high, low, slack;
} Wide;

INLINE Wide join_limbs(const Grid *grid, const double *sums) {
    Wide sum = {0};
    for (ptrdiff_t l = 0; l < grid->limbs; l++) {
        vd lost = add_exactly(&sum.high, vd_load(sums + l * line_size(grid)));
        sum.slack += vd_abs(add_exactly(&sum.low, lost));
    }
    sum.low = add_exactly(&sum.high, sum.low);
    return sum;
}

/* Divide, then divide the remainder. The quotient is first + correction ± doubt, so if both ends of that
 * range round to the same float64, it is the answer. Exact ties have no doubt, and round as they should. */
INLINE vd divide(Wide sum, Wide weight) {
    const vd zero = {0}, unknown = vd_set(NAN);
    vd first = sum.high / weight.high, remainder = vd_fma(-first, weight.high, sum.high);
    vd lost = sum.slack + vd_abs(add_exactly(&remainder, sum.low)), tail = first * weight.low;
    lost += vd_abs(add_exactly(&remainder, -tail)) + vd_abs(tail) * 0x1p-52 + vd_abs(first) * weight.slack;
    vd correction = remainder / weight.high;
    lost += vd_abs(vd_fma(-correction, weight.high, remainder));
    lost += vd_abs(correction) * (vd_abs(weight.low) + weight.slack);
    vd doubt = vd_if_less(zero, lost, 2 * lost / weight.high + vd_abs(correction) * 0x1p-51, zero);
    vd lowest = first + (correction - doubt), highest = first + (correction + doubt);
    vd mean = vd_if_less(lowest, highest, unknown, lowest);
    /* Near underflow the remainders above are not exact, so there only a sum of exactly 0 is trusted. */
    vd if_tiny = vd_if_less(zero, vd_abs(sum.high) + sum.slack, unknown, zero);
    return vd_if_less(vd_abs(first), vd_set(0x1p-500), if_tiny, mean);
}

static int mean(const Grid *grid, const double *sums, double *out) {
    Wide weight = join_limbs(grid, sums + weight_place(grid));
    weight = (Wide){vd_set(LANE(weight.high, 0)), vd_set(LANE(weight.low, 0)), vd_set(LANE(weight.slack, 0))};
    unsigned known = first_lanes(DLANES);
    FOR_EACH_CHUNK(grid->columns, {
        vd means = divide(join_limbs(grid, sums + column), weight);
        known &= vd_less(means, vd_set(INFINITY));
        vd_store_first(out + column, width, means);
    })
    return known != first_lanes(DLANES);
}

DEFINE_KERNELS(cluster_sums) = {move, merge, mean};
