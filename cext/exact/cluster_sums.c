#include "exact/cluster_sums.h"

#include "simd/load_rows.h"
#include "exact/two_sum.h"

/* Cut values into limbs; add them to one cluster's sums and, unless it is NULL, take them from another's. */
INLINE void transfer(LimbLayout layout, vd values, double *to, double *from) {
    ptrdiff_t stride = limb_size(&layout);
    for (ptrdiff_t l = 0; l < layout.limbs; l++) {
        vd limb = l + 1 < layout.limbs ? (values + layout.rounders[l]) - layout.rounders[l] : values;
        values -= limb;
        vd_store(to + l * stride, vd_load(to + l * stride) + limb);
        if (from) vd_store(from + l * stride, vd_load(from + l * stride) - limb);
        if (!vd_less(vd_set(0), vd_abs(values))) break; /* few values reach the lowest limb */
    }
}

INLINE void move_row(LimbLayout layout, Rows rows, int32_t row, double *to, double *from) {
    ptrdiff_t total = weight_column(&layout);
    if (!layout.weights) {
        FOR_EACH_CHUNK(rows.columns, {
            vd values = load_chunk(rows, row, column, width);
            transfer(layout, values, to + column, from ? from + column : NULL);
        })
        to[total] += 1;
        if (from) from[total] -= 1;
        return;
    }
    vd weight = vd_set(layout.weights[row] * WEIGHT_SCALE);
    FOR_EACH_CHUNK(rows.columns, {
        /* A product is exactly its rounded value plus the error that a fused multiply-add recovers. */
        vd values = load_chunk(rows, row, column, width), product = values * weight;
        transfer(layout, product, to + column, from ? from + column : NULL);
        transfer(layout, vd_fma(values, weight, -product), to + column, from ? from + column : NULL);
    })
    transfer(layout, weight, to + total, from ? from + total : NULL);
}

static ptrdiff_t move(const LimbLayout *shared, const Rows *table, int32_t *list, int32_t *old,
                      ptrdiff_t count, const int32_t *labels, double *sums, char *touched) {
    enum { AHEAD = 4 };
    LimbLayout layout = *shared;
    Rows rows = *table;
    ptrdiff_t moved = 0, size = cluster_size(&layout);
    for (ptrdiff_t i = 0; i < count; i++) {
        int32_t row = list[i], source = old[i];
        list[moved] = row, old[moved] = source;
        moved += labels[row] != source;
    }
    for (ptrdiff_t i = 0; i < moved; i++) {
        int32_t row = list[i], source = old[i], label = labels[row];
        double *to = sums + label * size;
        touched[label] = 1;
        if (source < 0) {
            FOR_EITHER_TYPE(rows, move_row(layout, rows, row, to, NULL))
        } else {
            if (i + AHEAD < moved) prefetch_row(rows, list[i + AHEAD]);
            touched[source] = 1;
            FOR_EITHER_TYPE(rows, move_row(layout, rows, row, to, sums + source * size))
        }
    }
    return moved;
}

/* `transfer`, for the first `count` lanes, which belong to scattered columns. */
INLINE void scatter(LimbLayout layout, vd values, const int32_t *columns, int count, double sign, double *to) {
    for (ptrdiff_t l = 0; l < layout.limbs; l++, to += limb_size(&layout)) {
        vd limb = l + 1 < layout.limbs ? (values + layout.rounders[l]) - layout.rounders[l] : values;
        values -= limb;
        limb *= sign;
        UNROLLED for (int lane = 0; lane < DLANES; lane++)
            if (lane < count) to[columns[lane]] += LANE(limb, lane);
        if (!vd_less(vd_set(0), vd_abs(values))) break;
    }
}

static void add_sparse(const LimbLayout *shared, const SparseRows *rows, ptrdiff_t row, int sign,
                       double *sums) {
    LimbLayout layout = *shared;
    const int32_t *columns = rows->columns + rows->starts[row], first = 0;
    Rows cells = row_values(rows, row);
    vd weight = vd_set(layout.weights ? layout.weights[row] * WEIGHT_SCALE : 1);
    FOR_EACH_CHUNK(cells.columns, {
        vd values = load_chunk(cells, 0, column, width), product = values * weight;
        scatter(layout, product, columns + column, width, sign, sums);
        if (layout.weights)
            scatter(layout, vd_fma(values, weight, -product), columns + column, width, sign, sums);
    })
    if (layout.weights) scatter(layout, weight, &first, 1, sign, sums + weight_column(&layout));
    else sums[weight_column(&layout)] += sign;
}

static void merge(const LimbLayout *layout, double *into, double *from) {
    for (ptrdiff_t i = 0, size = cluster_size(layout); i < size; i++) into[i] += from[i], from[i] = 0;
}

/* A double-double: a sum that is high + low, give or take `slack`. */
typedef struct {
    vd high, low, slack;
} Sum2;

INLINE Sum2 join_limbs(const LimbLayout *layout, const double *sums) {
    Sum2 sum = {.high = vd_load(sums)};
    if (layout->limbs > 1) sum.low = add_exactly(&sum.high, vd_load(sums + limb_size(layout)));
    if (layout->limbs <= 2) return sum;
    for (ptrdiff_t l = 2; l < layout->limbs; l++) {
        vd lost = add_exactly(&sum.high, vd_load(sums + l * limb_size(layout)));
        sum.slack += vd_abs(add_exactly(&sum.low, lost));
    }
    sum.low = add_exactly(&sum.high, sum.low);
    return sum;
}

/* Divide, then divide the remainder. The quotient is first + correction ± error, so if both ends of that
 * range round to the same float64, it is the answer. Exact ties have no error, and round as they should. */
INLINE vd divide(Sum2 sum, Sum2 weight) {
    const vd zero = {0}, unknown = vd_set(NAN);
    vd first = sum.high / weight.high, remainder = vd_fma(-first, weight.high, sum.high);
    vd lost = sum.slack + vd_abs(add_exactly(&remainder, sum.low)), tail = first * weight.low;
    lost += vd_abs(add_exactly(&remainder, -tail)) + vd_abs(tail) * 0x1p-52 + vd_abs(first) * weight.slack;
    vd correction = remainder / weight.high;
    lost += vd_abs(vd_fma(-correction, weight.high, remainder));
    lost += vd_abs(correction) * (vd_abs(weight.low) + weight.slack);
    vd error = vd_if_less(zero, lost, 2 * lost / weight.high + vd_abs(correction) * 0x1p-51, zero);
    vd lowest = first + (correction - error), highest = first + (correction + error);
    vd mean = vd_if_less(lowest, highest, unknown, lowest);
    /* Near underflow the remainders above are not exact, so there only a sum of exactly 0 is trusted. */
    vd if_tiny = vd_if_less(zero, vd_abs(sum.high) + sum.slack, unknown, zero);
    return vd_if_less(vd_abs(first), vd_set(0x1p-500), if_tiny, mean);
}

static int mean(const LimbLayout *layout, const double *sums, double *out) {
    Sum2 weight = join_limbs(layout, sums + weight_column(layout));
    weight = (Sum2){vd_set(LANE(weight.high, 0)), vd_set(LANE(weight.low, 0)), vd_set(LANE(weight.slack, 0))};
    unsigned known = first_lanes(DLANES);
    FOR_EACH_CHUNK(layout->columns, {
        Sum2 sum = join_limbs(layout, sums + column);
        int is_zero = !vd_less(vd_set(0), vd_abs(sum.high) + sum.slack); /* as sparse rows' sums often are */
        vd means = is_zero ? vd_set(0) : divide(sum, weight);
        known &= vd_less(means, vd_set(INFINITY));
        vd_store_first(out + column, width, means);
    })
    return known != first_lanes(DLANES);
}

DEFINE_KERNELS(cluster_sums) = {move, add_sparse, merge, mean};
