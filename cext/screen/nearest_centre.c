/* Read from `nearest`, at the foot. Each tile of rows goes through these steps:
 *
 *     load_tile → estimate → write_tile → (int8 only) list_pairs → recheck
 *
 * quantise.h defines a code, a group and a word, and error_bound.h a tile, a panel and a score.
 * `Requests` (simd/prefetch.h) only fetch memory early, and can be skipped on a first reading. */
#include "screen/nearest_centre.h"

#include "screen/error_bound.h"
#include "simd/load_rows.h"

/* What the screen knows about one tile of rows. Distances are halved, scaled squares. */
typedef struct {
    int32_t members[TILE];  /* the rows' numbers */
    const float *groups[2]; /* their codes, in two halves */
    int32_t label[TILE];  /* the centre with the lowest estimate */
    float ceiling[TILE];  /* that centre is no farther than this, by a margin */
    float upper[TILE], lower[TILE]; /* for Hamerly's bounds */
    uint32_t trusted, doubtful; /* a bit per row: its error bound holds; it has no sure label yet */
    int32_t *pairs;             /* centre·TILE + row, for the distances that would end the doubt */
    ptrdiff_t pair_count;
} Tile;

/* Score every centre, keeping each row's two lowest scores; with int8, keep all the scores too. */
INLINE void estimate(int is_int8, const Codes *codes, const float *centres, ptrdiff_t k, Tile *tile,
                     float *all_scores, Requests *requests) {
    ptrdiff_t words = code_words(codes);
    vf best[2], second[2], label[2] = {0}, number = {0};
    best[0] = best[1] = second[0] = second[1] = vf_set(FAR);
    int per_panel = (int)(requests->count * PANEL / k) + 1;
    for (ptrdiff_t first = 0; first < k; first += PANEL) {
        vf scores[PANEL][2];
        send_requests(requests, per_panel);
        score_panel(is_int8, words, tile->groups, centre_code(centres, words, first), scores);
        UNROLLED for (int j = 0; j < PANEL; j++, number += 1) UNROLLED for (int half = 0; half < 2; half++) {
            vf score = scores[j][half];
            if (is_int8) vf_store(all_scores + (first + j) * TILE + half * LANES, score);
            label[half] = vf_if_less(score, best[half], number, label[half]);
            second[half] = vf_min(second[half], vf_max(best[half], score));
            best[half] = vf_min(best[half], score);
        }
    }
    requests->count = requests->sent = 0;
    tile->trusted = 0;
    UNROLLED for (int half = 0; half < 2; half++) {
        int lane = half * LANES;
        vf base = vf_load(WORD(tile->groups[half], BASE)), reaches = {0};
        vi_store(tile->label + lane, CONVERT(label[half], vi));
        if (is_int8) {
            for (int i = 0; i < LANES; i++)
                LANE(reaches, i) = *WORD(centre_code(centres, words, tile->label[lane + i]), REACH);
            reaches *= vf_load(WORD(tile->groups[half], REACH));
        }
        float error = float32_error(codes->columns);
        vf ceiling = upper_bound(best[half] + base, base, reaches, error) * (1 + 4 * MARGIN);
        vf floor = vf_max(second[half] + base, vf_set(0));
        unsigned trusted = vf_less(ceiling, vf_set(FAR / 4)); /* not NaN, and not led by a FAR centre */
        tile->trusted |= trusted << lane;
        tile->doubtful &= ~((trusted & vf_less(ceiling, floor)) << lane);
        vf_store(tile->ceiling + lane, ceiling);
        vf_store(tile->upper + lane, vf_sqrt(2 * ceiling) + FLOOR);
        vf_store(tile->lower + lane, vf_sqrt(2 * floor) * (1 - MARGIN));
    }
}

/* int8 often leaves two or three centres under a row's ceiling. List them, unless they are too many. */
INLINE void list_pairs(Tile *tile, ptrdiff_t k, const float *all_scores) {
    vf base[2], ceiling[2];
    unsigned open[2];
    UNROLLED for (int half = 0; half < 2; half++) {
        base[half] = vf_load(WORD(tile->groups[half], BASE));
        ceiling[half] = vf_load(tile->ceiling + half * LANES);
        open[half] = (tile->doubtful & tile->trusted) >> half * LANES & first_lanes(LANES);
    }
    ptrdiff_t count = 0;
    int32_t *pairs = tile->pairs;
    for (int32_t first = 0; first < k * TILE && count <= most_pairs(k); first += TILE)
        UNROLLED for (int half = 0; half < 2; half++) {
            vf lower = vf_load(all_scores + first + half * LANES) + base[half];
            unsigned beyond = vf_less(ceiling[half], lower);
            count += vi_append(pairs + count, vi_count_from(half * LANES) + first, open[half] & ~beyond);
        }
    tile->pair_count = count <= most_pairs(k) ? count : 0;
}

/* DLANES pairs' squared distances, added in any order: within 2⁻³⁰ of the reference's, relatively. */
INLINE vd close_distances(Rows rows, const int32_t *members, Rows centres, const int32_t *pairs) {
    vd totals[DLANES];
    uint32_t row[DLANES], centre[DLANES];
    UNROLLED for (int i = 0; i < DLANES; i++) {
        totals[i] = vd_set(0);
        row[i] = members[(uint32_t)pairs[i] % TILE], centre[i] = (uint32_t)pairs[i] / TILE;
    }
    FOR_EACH_CHUNK(rows.columns, UNROLLED for (int i = 0; i < DLANES; i++) {
        vd values = load_chunk(rows, row[i], column, width);
        vd difference = values - load_chunk(centres, centre[i], column, width);
        totals[i] = vd_madd(difference, difference, totals[i]);
    })
    vd_transpose(totals);
    UNROLLED for (int i = 1; i < DLANES; i++) totals[0] += totals[i];
    return totals[0];
}

/* Measure a tile's pairs, and label each row that has a clear winner. */
static void recheck(const Codes *codes, Rows rows, Rows centres, Tile *tile, Nearest nearest) {
    /* Distances order as their bits do. With the centre in the lowest, ranking them needs no branch. */
    union { double distance; int64_t bits; } best[TILE], second[TILE], measured[DLANES];
    for (int i = 0; i < TILE; i++) best[i].distance = second[i].distance = INFINITY;
    centres.is_float32 = 0;
    for (ptrdiff_t done = 0, count = tile->pair_count; done < count; done += DLANES) {
        int32_t spare[DLANES];
        const int32_t *pairs = next_rows(tile->pairs + done, count - done, DLANES, spare);
        FOR_EITHER_TYPE(rows, vd_store(measured, close_distances(rows, tile->members, centres, pairs)))
        for (ptrdiff_t p = 0; p < MIN(DLANES, count - done); p++) {
            uint32_t i = (uint32_t)pairs[p] % TILE, centre = (uint32_t)pairs[p] / TILE;
            int64_t entry = (measured[p].bits & -(int64_t)MOST_SCREENED_CENTRES) | centre;
            int64_t winner = MIN(entry, best[i].bits), loser = entry ^ best[i].bits ^ winner;
            best[i].bits = winner, second[i].bits = MIN(second[i].bits, loser);
        }
    }
    double unscale = 2 / (codes->scale * codes->scale);
    for (uint32_t left = tile->doubtful & tile->trusted; left; left &= left - 1) {
        int i = lowest_bit(left);
        double own = best[i].distance + 1e-305, next = second[i].distance - 1e-305; /* covers underflow */
        if (!(own * (1 + MARGIN) < next)) continue;
        /* Every centre that was not measured lies above the ceiling. */
        record(nearest, tile->members[i], (int32_t)(best[i].bits % MOST_SCREENED_CENTRES), own,
               MIN(next, tile->ceiling[i] * unscale), codes->scale);
        tile->doubtful ^= 1u << i;
    }
}

/* Doubtful rows are written too, since a branch would cost more; whoever labels them overwrites it. */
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

/* Ask for what `gather` will read for these rows. */
INLINE void request_codes(const Codes *codes, Rows rows, const int32_t *list, ptrdiff_t count,
                          Requests *requests) {
    ptrdiff_t words = code_words(codes), first = list[0], span = list[count - 1] - first + 1;
    if (codes->groups) {
        for (ptrdiff_t i = 0, asked = -1; i < count; i++)
            if (list[i] / LANES != asked) {
                asked = list[i] / LANES;
                request(requests, WORD(codes->groups, asked * words), words * sizeof(vf));
            }
    } else if (span * row_bytes(rows) < count * (row_bytes(rows) + CACHE_LINE)) {
        request(requests, row_start(rows, first), span * row_bytes(rows));
    } else {
        for (ptrdiff_t i = 0; i < count; i++) request(requests, row_start(rows, list[i]), row_bytes(rows));
    }
}

/* Start a tile with `size` listed rows, all in doubt. Codes that are not stored are made in `scratch`. */
INLINE void load_tile(Tile *tile, const Codes *codes, const Rows *rows, const int32_t *list, ptrdiff_t size,
                      float *scratch, float *encoding) {
    memmove(tile->members, next_rows(list, size, TILE, tile->members), sizeof tile->members);
    tile->doubtful = UINT32_MAX >> (32 - size), tile->pair_count = 0;
    for (int half = 0; half < 2; half++) {
        const int32_t *members = tile->members + half * LANES;
        float *room = WORD(scratch, half * code_words(codes));
        tile->groups[half] = KERNELS(quantise).gather(codes, rows, members, room, encoding);
    }
}

static ptrdiff_t nearest(const Codes *codes, const Rows *rows, int32_t *list, ptrdiff_t count,
                         const Rows *centres, const float *centre_codes, Nearest out, float *scratch,
                         int64_t *rechecked) {
    ptrdiff_t k = centres->count, undecided = 0;
    float *encoding = scratch + codes_size(codes, 1);
    float *all_scores = encoding + encode_scratch(codes->columns);
    Requests requests;
    requests.count = requests.sent = 0;
    /* A tile is finished only after the next is scored, which gives its doubtful rows time to arrive. */
    Tile tiles[2], *tile = tiles, *waiting = tiles + 1, *swap;
    waiting->doubtful = 0, waiting->pair_count = 0;
    for (ptrdiff_t done = 0; done < count + TILE; done += TILE, swap = tile, tile = waiting, waiting = swap) {
        ptrdiff_t size = MIN(TILE, count - done), coming = MIN(TILE, count - done - TILE);
        if (size > 0) {
            load_tile(tile, codes, rows, list + done, size, scratch, encoding);
            if (coming > 0) request_codes(codes, *rows, list + done + TILE, coming, &requests);
            if (codes->is_int8) estimate(1, codes, centre_codes, k, tile, all_scores, &requests);
            else estimate(0, codes, centre_codes, k, tile, NULL, &requests);
            write_tile(tile, size, out);
        }
        if (size > 0 && codes->is_int8 && tile->doubtful & tile->trusted) {
            tile->pairs = (int32_t *)(all_scores + round_up(k, PANEL) * TILE) + (tile - tiles) * pairs_room(k);
            list_pairs(tile, k, all_scores);
            for (uint32_t left = tile->doubtful; left; left &= left - 1)
                request(&requests, row_start(*rows, tile->members[lowest_bit(left)]), row_bytes(*rows));
        }
        if (waiting->pair_count) recheck(codes, *rows, *centres, waiting, out);
        *rechecked += waiting->pair_count;
        for (uint32_t left = waiting->doubtful; left; left &= left - 1)
            list[undecided++] = waiting->members[lowest_bit(left)];
    }
    return undecided;
}

DEFINE_KERNELS(nearest_centre) = {nearest};
