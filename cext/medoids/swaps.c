#include "medoids/swaps.h"

#include "simd/vector.h"

enum { VECTORS = BLOCK / DLANES };

static void add(Assigned rows, const double *distances, ptrdiff_t start, ptrdiff_t stop, double *gains,
                double *losses) {
    vd gain[VECTORS], zero = vd_set(0);
    memcpy(gain, gains, sizeof gain);
    for (ptrdiff_t i = start; i < stop; i++) {
        double weight = rows.weights[i], old_cost = weight * rows.first[i];
        double *loss = losses + rows.labels[i] * BLOCK;
        vd second = vd_set(rows.second[i]);
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            vd change = weight * vd_min(vd_load(distances + i * BLOCK + v * DLANES), second) - old_cost;
            gain[v] -= vd_min(change, zero);
            vd_store(loss + v * DLANES, vd_load(loss + v * DLANES) + vd_max(change, zero));
        }
    }
    memcpy(gains, gain, sizeof gain);
}

DEFINE_KERNELS(swaps) = {add};
