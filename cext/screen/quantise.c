#include "screen/error_bound.h"
#include "simd/load_rows.h"

/* The size of int8's rounding beside a typical row's length. Any value is safe; the true one is tightest. */
#define TYPICAL_ROUNDING 0.0065f

/* Fill in the float32 words of a group, and return the rows' squared lengths. */
INLINE vf round_to_float32(const Codes *codes, Rows rows, const int32_t *members, float *group) {
    vd scale = vd_set(codes->scale);
    vf squares[2] = {0};
    FOR_EACH_CHUNK(rows.columns, {
        vd shift = vd_load(codes->shift + column);
        vf values[DLANES];
        UNROLLED for (int i = 0; i < DLANES; i++) {
            vd even = load_chunk(rows, members[2 * i], column, width);
            vd odd = load_chunk(rows, members[(2 * i + 1) % LANES], column, width);
            values[i] = vf_narrow(vd_madd(even, scale, shift), vd_madd(odd, scale, shift));
        }
        vf_deal(values, DLANES);
        UNROLLED for (int i = 0; i < DLANES; i++) {
            if (i == width) break;
            vf_store(WORD(group, 1 + column + i), values[i]);
            squares[i % 2] = vf_madd(values[i], values[i], squares[i % 2]);
        }
    })
    return squares[0] + squares[1];
}

/* Round a float32 group to whole steps, measuring what is lost. Untrusted lanes may hold anything. */
INLINE void round_to_int8(float *floats, ptrdiff_t columns, vf squares, int is_centre, float *group) {
    const float levels = is_centre ? SIGNED_LEVELS : 127, rounder = 0x1.8p23f;
    ptrdiff_t quads = (columns + 3) / 4;
    memset(WORD(floats, 1 + columns), 0, (4 * quads - columns) * sizeof(vf));
    vf largest[4] = {vf_set(TINY), vf_set(TINY), vf_set(TINY), vf_set(TINY)}, lost[4] = {0}, total = {0};
    for (ptrdiff_t quad = 0; quad < quads; quad++) UNROLLED for (int i = 0; i < 4; i++)
        largest[i] = vf_max(vf_abs(vf_load(WORD(floats, 1 + 4 * quad + i))), largest[i]);
    vf step = vf_max(vf_max(largest[0], largest[1]), vf_max(largest[2], largest[3])) / levels;
    vf per_step = 1 / step;
    for (ptrdiff_t quad = 0; quad < quads; quad++) {
        vu bytes = {0};
        UNROLLED for (int i = 0; i < 4; i++) {
            /* Adding `rounder` leaves the nearest whole number in the low bits of the float. */
            vf value = vf_load(WORD(floats, 1 + 4 * quad + i));
            vf shifted = vf_madd(value, per_step, vf_set(rounder));
            vf steps = shifted - rounder, remainder = vf_madd(-steps, step, value);
            lost[i] = vf_madd(remainder, remainder, lost[i]);
            if (is_centre) total += steps;
            bytes |= (vu_load(&shifted) & 255) << 8 * i;
        }
        vu_store(WORD(group, INT8_HEADER + quad), is_centre ? bytes : bytes ^ 0x80808080u);
    }
    vf loss = lost[0] + lost[1] + lost[2] + lost[3], length = vf_sqrt(squares) + vf_sqrt(loss);
    vf reach = vf_sqrt(loss / TYPICAL_ROUNDING + length * length * TYPICAL_ROUNDING);
    vf_store(WORD(group, STEP), step);
    vf_store(WORD(group, REACH), reach * (1 + float32_error(columns)));
    vi_store(WORD(group, OFFSET), CONVERT(total, vi) * -128);
}

INLINE vf base_of(vf squares, ptrdiff_t columns) {
    return squares * ((1 - float32_error(columns)) / 2) - TINY;
}

static void encode_row_group(const Codes *codes, Rows rows, const int32_t *members, float *group,
                             float *scratch) {
    float *floats = codes->is_int8 ? scratch : group;
    vf squares;
    FOR_EITHER_TYPE(rows, squares = round_to_float32(codes, rows, members, floats))
    if (codes->is_int8) round_to_int8(floats, rows.columns, squares, 0, group);
    vf base = vf_if_less(squares, vf_set(codes->row_limit), base_of(squares, rows.columns), vf_set(NAN));
    vf_store(WORD(group, BASE), base);
}

static void encode_centre_group(const Codes *codes, Rows centres, const int32_t *members, ptrdiff_t count,
                                float *group, float *scratch) {
    float *floats = codes->is_int8 ? scratch : group;
    vf limit = vf_set(CENTRE_LIMIT), zero = {0}, squares = round_to_float32(codes, centres, members, floats);
    squares = vf_if_less(CONVERT(vi_count_from(0), vf), vf_set((float)count), squares, limit);
    if (vf_less(squares, limit) != first_lanes(LANES))
        for (ptrdiff_t word = 1; word <= centres.columns; word++)
            vf_store(WORD(floats, word), vf_if_less(squares, limit, vf_load(WORD(floats, word)), zero));
    if (codes->is_int8)
        round_to_int8(floats, centres.columns, vf_if_less(squares, limit, squares, zero), 1, group);
    vf_store(WORD(group, BASE), vf_if_less(squares, limit, base_of(squares, centres.columns), vf_set(FAR)));
}

static void encode(const Codes *codes, const Rows *rows, int are_centres, ptrdiff_t start, ptrdiff_t stop,
                   float *groups, float *scratch) {
    for (ptrdiff_t first = start; first < (are_centres ? stop : round_up(stop, TILE)); first += LANES) {
        int32_t members[LANES];
        for (int i = 0; i < LANES; i++) members[i] = (int32_t)MIN(first + i, stop - 1);
        float *group = groups + first * code_words(codes);
        if (are_centres) encode_centre_group(codes, *rows, members, stop - first, group, scratch);
        else encode_row_group(codes, *rows, members, group, scratch);
    }
}

static const float *gather(const Codes *codes, const Rows *rows, const int32_t *members, float *group,
                           float *scratch) {
    if (!codes->groups) return encode_row_group(codes, *rows, members, group, scratch), group;
    ptrdiff_t words = code_words(codes);
    vi wanted = vi_load(members), whole_group = vi_count_from(members[0] / LANES * LANES);
    if (!memcmp(&wanted, &whole_group, sizeof wanted)) return codes->groups + members[0] * words;
    vf lanes = CONVERT(vi_count_from(0), vf);
    for (int lane = 0; lane < LANES;) {
        /* A stored group fills the lanes from its first wanted row on; later ones overwrite the excess. */
        ptrdiff_t first = members[lane] / LANES * LANES;
        const float *stored = codes->groups + first * words;
        vf filled = vf_set((float)lane);
        for (ptrdiff_t word = 0; word < words; word++) {
            vf moved = vf_permute(vf_load(WORD(stored, word)), wanted);
            vf_store(WORD(group, word), vf_if_less(lanes, filled, vf_load(WORD(group, word)), moved));
        }
        while (lane < LANES && members[lane] < first + LANES) lane++;
    }
    return group;
}

DEFINE_KERNELS(quantise) = {encode, gather};
