#include "kmeans/seeding_gain.h"

#include "screen/error_bound.h"

/* Gains are added in float32 for this many rows a lane, which loses under ADDING_ERROR of their sum. */
#define RUN (128 * LANES)
#define ADDING_ERROR 0x1p-15

INLINE void screen_run(int is_int8, const Codes *codes, ptrdiff_t start, ptrdiff_t stop,
                       const float *closest, const float *weights, const float *panel, int trials,
                       uint32_t *marks, ptrdiff_t marks_stride, Gain *gains) {
    const vf zero = {0};
    ptrdiff_t words = code_words(codes);
    vf least[PANEL] = {0}, most[PANEL] = {0};
    for (size_t row = start; row < (size_t)stop; row += TILE) {
        const float *tile[2] = {codes->groups + row * words, codes->groups + (row + LANES) * words};
        vf scores[PANEL][2], now[2], base[2], doubt[2], weight[2];
        score_panel(is_int8, words, tile, panel, scores);
        UNROLLED for (int half = 0; half < 2; half++) {
            now[half] = vf_load(closest + row + half * LANES);
            weight[half] = weights ? vf_load(weights + row + half * LANES) : vf_set(1);
            /* An untrusted row might be at any distance, 0 included. Only lower bounds under `now`
             * matter, so the gap between the two bounds at `now` serves for all. */
            vf stored = vf_load(WORD(tile[half], BASE));
            base[half] = vf_max(stored, vf_set(-INFINITY));
            vf ceiling = upper_bound(now[half], stored, zero, float32_error(codes->columns));
            doubt[half] = ceiling - now[half] * (1 - 2 * MARGIN);
        }
        UNROLLED for (int j = 0; j < PANEL; j++) {
            if (j == trials) break;
            uint32_t closer = 0;
            UNROLLED for (int half = 0; half < 2; half++) {
                vf gain = now[half] - vf_max(scores[j][half] + base[half], zero), sure = gain - doubt[half];
                if (is_int8) {
                    vf reach = vf_load(WORD(tile[half], REACH));
                    sure = vf_madd(reach, vf_set(-2.1f * WORD(panel, REACH)[j]), sure);
                }
                closer |= vf_less(zero, gain) << half * LANES;
                most[j] = vf_madd(vf_max(gain, zero), weight[half], most[j]);
                least[j] = vf_madd(vf_max(sure, zero), weight[half], least[j]);
            }
            uint32_t *word = marks + j * marks_stride + row / MARK_BITS;
            *word = TILE < MARK_BITS && row % MARK_BITS ? *word | closer << row % MARK_BITS : closer;
        }
    }
    for (int j = 0; j < trials; j++)
        for (int i = 0; i < LANES; i++) {
            gains[j].least += LANE(least[j], i) * (1 - ADDING_ERROR);
            gains[j].most += LANE(most[j], i) * (1 + ADDING_ERROR);
        }
}

static void screen(const Codes *codes, ptrdiff_t count, const float *closest, const float *weights,
                   const float *candidates, ptrdiff_t trials, uint32_t *marks, ptrdiff_t marks_stride,
                   Gain *gains) {
    for (ptrdiff_t run = 0; run < count; run += RUN)
        for (ptrdiff_t first = 0; first < trials; first += PANEL) {
            const float *panel = centre_code(candidates, code_words(codes), first);
#define SCREEN_RUN(is_int8)                                                                      \
    screen_run(is_int8, codes, run, MIN(run + RUN, count), closest, weights, panel,             \
               (int)MIN(PANEL, trials - first), marks + first * marks_stride, marks_stride, gains + first)
            if (codes->is_int8) SCREEN_RUN(1);
            else SCREEN_RUN(0);
        }
}

static ptrdiff_t marked(const uint32_t *marks, ptrdiff_t start, ptrdiff_t stop, int32_t *list) {
    ptrdiff_t count = 0;
    for (size_t row = start; row < (size_t)stop; row += LANES) {
        unsigned bits = marks[row / MARK_BITS] >> row % MARK_BITS & first_lanes(stop - (ptrdiff_t)row);
        count += vi_append(list + count, vi_count_from((int32_t)row), bits);
    }
    return count;
}

static double rough_sum(const double *values, const double *weights, ptrdiff_t count) {
    vd sum = {0};
    ptrdiff_t i = 0;
    for (; i + DLANES <= count; i += DLANES)
        sum += vd_load(values + i) * (weights ? vd_load(weights + i) : vd_set(1));
    double total = vd_sum(sum);
    for (; i < count; i++) total += values[i] * (weights ? weights[i] : 1);
    return total;
}

DEFINE_KERNELS(seeding_gain) = {screen, marked, rough_sum};
