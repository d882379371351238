#include "screen.h"

#include "estimate.h"
#include "loading.h"

/* What the screen knows about one tile of rows. Distances are halved, scaled squares. */
typedef struct {
    const int32_t *members;
    const float *groups[2];
    int32_t label[TILE];  /* the centre with the lowest estimate */
    float ceiling[TILE];  /* that centre is no farther than this, by a margin */
    float upper[TILE], lower[TILE];
    uint32_t trusted, certain; /* a bit per row */
} Tile;

/* Score every centre, keeping each row's two lowest scores; with int8, keep all the scores too. */
INLINE void estimate(int is_int8, const Sketch *sketch, const float *centres, ptrdiff_t k, Tile *tile, float *kept) {
    ptrdiff_t words = sketch_words(sketch);
    vf best[2], second[2], label[2] = {0}, number = {0};
    best[0] = best[1] = second[0] = second[1] = vf_set(FAR);
    for (ptrdiff_t first = 0; first < k; first += PANEL) {
        vf scores[PANEL][2];
        score_panel(is_int8, words, tile->groups, centre_sketch(centres, words, first), scores);
        UNROLLED for (int j = 0; j < PANEL; j++, number += 1) UNROLLED for (int half = 0; half < 2; half++) {
            vf score = scores[j][half];
            if (is_int8) vf_store(kept + (first + j) * TILE + half * LANES, score);
            label[half] = vf_if_less(score, best[half], number, label[half]);
            second[half] = vf_min(second[half], vf_max(best[half], score));
            best[half] = vf_min(best[half], score);
        }
    }
    tile->trusted = tile->certain = 0;
    UNROLLED for (int half = 0; half < 2; half++) {
        int lane = half * LANES;
        vf base = vf_load(WORD(tile->groups[half], BASE)), reaches = {0};
        vi_store(tile->label + lane, CONVERT(label[half], vi));
        if (is_int8) {
            for (int i = 0; i < LANES; i++)
                LANE(reaches, i) = *WORD(centre_sketch(centres, words, tile->label[lane + i]), REACH);
            reaches *= vf_load(WORD(tile->groups[half], REACH));
        }
        vf ceiling = upper_bound(best[half] + base, base, reaches, sketch_error(sketch->columns)) * (1 + 4 * MARGIN);
        vf floor = vf_max(second[half] + base, vf_set(0));
        unsigned trusted = vf_less(ceiling, vf_set(FAR / 4)); /* not NaN, and not led by a FAR centre */
        tile->trusted |= trusted << lane;
        tile->certain |= (trusted & vf_less(ceiling, floor)) << lane;
        vf_store(tile->ceiling + lane, ceiling);
        vf_store(tile->upper + lane, vf_sqrt(2 * ceiling) + FLOOR);
        vf_store(tile->lower + lane, vf_sqrt(2 * floor) * (1 - MARGIN));
    }
}

/* A squared distance added in any order: within 2⁻³⁰ of the reference's, relatively. */
INLINE double close_distance(Rows rows, int32_t row, Rows centres, int32_t centre) {
    vd totals[2] = {0};
    FOR_EACH_CHUNK(rows.columns, {
        vd difference = load_chunk(rows, row, column, width) - load_chunk(centres, centre, column, width);
        vd total = vd_madd(difference, difference, totals[0]);
        totals[0] = totals[1], totals[1] = total;
    })
    return vd_sum(totals[0] + totals[1]);
}

/* int8 often leaves two or three centres under a row's ceiling. Measure just those; return the rows settled. */
static uint32_t refine(const Sketch *sketch, Rows rows, Rows centres, const Tile *tile, uint32_t doubtful, float *kept,
                       Nearest nearest, int64_t *refined) {
    struct { int32_t centre; uint32_t rows; } *marks = (void *)(kept + round_up(centres.count, PANEL) * TILE);
    double best[TILE], second[TILE];
    int32_t label[TILE];
    ptrdiff_t marked = 0, budget = 0;
    for (uint32_t left = doubtful; left; left &= left - 1) {
        int i = lowest_bit(left);
        prefetch_row(rows, tile->members[i]);
        best[i] = second[i] = INFINITY;
        budget += 3 + centres.count / 8; /* beyond this many candidates, the float32 screen is cheaper */
    }
    vf base[2] = {vf_load(WORD(tile->groups[0], BASE)), vf_load(WORD(tile->groups[1], BASE))};
    vf ceiling[2] = {vf_load(tile->ceiling), vf_load(tile->ceiling + LANES)};
    for (ptrdiff_t j = 0; j < centres.count; j++) {
        uint32_t beyond = vf_less(ceiling[0], vf_load(kept + j * TILE) + base[0]) |
                          vf_less(ceiling[1], vf_load(kept + j * TILE + LANES) + base[1]) << LANES;
        marks[marked].centre = (int32_t)j, marks[marked].rows = doubtful & ~beyond;
        marked += (doubtful & ~beyond) != 0;
    }
    centres.is_float32 = 0;
    for (ptrdiff_t m = 0; m < marked; m++)
        for (uint32_t left = marks[m].rows; left; left &= left - 1, ++*refined) {
            if (--budget < 0) return 0;
            int i = lowest_bit(left);
            double distance;
            FOR_EITHER_TYPE(rows, distance = close_distance(rows, tile->members[i], centres, marks[m].centre))
            label[i] = distance < best[i] ? marks[m].centre : label[i];
            second[i] = MIN(second[i], MAX(best[i], distance));
            best[i] = MIN(best[i], distance);
        }
    uint32_t settled = 0;
    double unscale = 2 / (sketch->scale * sketch->scale);
    for (uint32_t left = doubtful; left; left &= left - 1) {
        int i = lowest_bit(left);
        if (!(best[i] * (1 + MARGIN) + 1e-300 < second[i])) continue;
        record(nearest, tile->members[i], label[i], best[i], MIN(second[i], tile->ceiling[i] * unscale), sketch->scale);
        settled |= 1u << i;
    }
    return settled;
}

/* Doubtful rows are written too, since a branch would cost more; whoever settles them overwrites it. */
INLINE void write_tile(const Tile *tile, ptrdiff_t size, Nearest nearest) {
    const int32_t *members = tile->members, first = members[0];
    if (members[size - 1] - first == TILE - 1 && size == TILE) {
        memcpy(nearest.labels + first, tile->label, sizeof tile->label);
        if (!nearest.upper) return;
        memcpy(nearest.upper + first, tile->upper, sizeof tile->upper);
        memcpy(nearest.lower + first, tile->lower, sizeof tile->lower);
        return;
    }
    for (ptrdiff_t i = 0; i < size; i++) {
        int32_t row = members[i];
        nearest.labels[row] = tile->label[i];
        if (nearest.upper) nearest.upper[row] = tile->upper[i], nearest.lower[row] = tile->lower[i];
    }
}

static ptrdiff_t nearest(const Sketch *sketch, const Rows *rows, int32_t *list, ptrdiff_t count, const Rows *centres,
                         const float *centre_sketches, Nearest out, float *scratch, int64_t *refined) {
    float *sketching = scratch + sketch_size(sketch, 1), *kept = sketching + sketch_scratch(sketch->columns);
    ptrdiff_t unsettled = 0;
    for (ptrdiff_t done = 0; done < count; done += TILE) {
        ptrdiff_t size = MIN(TILE, count - done);
        int32_t spare[TILE];
        Tile tile;
        tile.members = next_rows(list + done, size, TILE, spare);
        for (int half = 0; half < 2; half++)
            tile.groups[half] = KERNELS(sketch).gather(sketch, rows, tile.members + half * LANES,
                                                       WORD(scratch, half * sketch_words(sketch)), sketching);
        if (!sketch->groups)
            for (ptrdiff_t i = done + TILE; i < MIN(done + 2 * TILE, count); i++) prefetch_row(*rows, list[i]);
        if (sketch->is_int8) estimate(1, sketch, centre_sketches, centres->count, &tile, kept);
        else estimate(0, sketch, centre_sketches, centres->count, &tile, NULL);
        write_tile(&tile, size, out);
        uint32_t doubtful = ~tile.certain & UINT32_MAX >> (32 - size);
        if (sketch->is_int8 && doubtful & tile.trusted)
            doubtful ^= refine(sketch, *rows, *centres, &tile, doubtful & tile.trusted, kept, out, refined);
        for (; doubtful; doubtful &= doubtful - 1) list[unsettled++] = tile.members[lowest_bit(doubtful)];
    }
    return unsettled;
}

DEFINE_KERNELS(screen) = {nearest};
