#include "medoids/messages.h"

#include "simd/vector.h"

INLINE vd similarities(const double *s, ptrdiff_t k, ptrdiff_t n) {
    return k + DLANES <= n ? vd_load(s + k) : vd_load_first(s + k, n - k);
}

INLINE void keep_best_two(double offer, double *best, double *second) {
    *second = MAX(*second, MIN(*best, offer));
    *best = MAX(*best, offer);
}

static void update_row(const MessageTables *tables, ptrdiff_t i) {
    const MessageTables t = *tables;
    const double *s = t.s + i * t.n, old = t.damping, fresh = 1 - t.damping;
    double *r = t.r + i * t.stride, *a = t.a + i * t.stride;
    vd zero = vd_set(0), bests = vd_set(-INFINITY), seconds = bests;
    for (ptrdiff_t k = 0; k < t.n; k += DLANES) {
        vd message = vd_min(vd_load(t.readiness + k) - vd_max(vd_load(r + k), zero), zero);
        vd available = old * vd_load(a + k) + fresh * message, offer = available + similarities(s, k, t.n);
        vd_store(a + k, available);
        seconds = vd_max(seconds, vd_min(bests, offer));
        bests = vd_max(bests, offer);
    }
    double own_offer = t.own_a[i] + s[i], best = own_offer, second = -INFINITY;
    for (int lane = 0; lane < DLANES; lane++) {
        keep_best_two(LANE(bests, lane), &best, &second);
        keep_best_two(LANE(seconds, lane), &best, &second);
    }
    for (ptrdiff_t k = 0; k < t.n; k += DLANES) {
        vd similarity = similarities(s, k, t.n);
        vd rival = vd_if_less(vd_load(a + k) + similarity, vd_set(best), vd_set(best), vd_set(second));
        vd_store(r + k, old * vd_load(r + k) + fresh * (similarity - rival));
    }
    r[i] = 0;
    t.own_r[i] = old * t.own_r[i] + fresh * (s[i] - (own_offer < best ? best : second));
}

static void add_support(const MessageTables *tables, ptrdiff_t top, ptrdiff_t bottom, ptrdiff_t start,
                        ptrdiff_t stop) {
    const MessageTables t = *tables;
    for (ptrdiff_t i = top; i < bottom; i++)
        for (ptrdiff_t k = start; k < stop; k += DLANES) {
            vd positive = vd_max(vd_load(t.r + i * t.stride + k), vd_set(0));
            vd_store(t.support + k, vd_load(t.support + k) + positive);
        }
}

DEFINE_KERNELS(messages) = {update_row, add_support};
