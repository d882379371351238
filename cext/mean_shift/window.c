/* Each lane adds up one row's squared distance from left to right, as the reference does. */
#include "mean_shift/window.h"

#define FOR_PANEL(v) UNROLLED for (int v = 0; v < PANEL / DLANES; v++)

static ptrdiff_t update(const double *panels, ptrdiff_t columns, ptrdiff_t start, ptrdiff_t stop,
                        const double *centre, double limit, uint32_t *inside, int32_t *changed) {
    ptrdiff_t count = 0;
    for (ptrdiff_t first = start; first < stop; first += PANEL) {
        const double *values = panels + panel_place(first, columns);
        vd squares[PANEL / DLANES] = {0};
        for (ptrdiff_t column = 0; column < columns; column++) FOR_PANEL(v) {
            vd difference = vd_load(values + column * PANEL + v * DLANES) - centre[column];
            squares[v] += difference * difference;
        }
        uint32_t bits = 0;
        FOR_PANEL(v) bits |= (uint32_t)vd_less(squares[v], vd_set(limit)) << v * DLANES;
        bits &= UINT32_MAX >> MAX(0, first + PANEL - stop);
        FOR_EACH_BIT(i, bits ^ inside[first / PANEL]) changed[count++] = (int32_t)(first + i);
        inside[first / PANEL] = bits;
    }
    return count;
}

DEFINE_KERNELS(window) = {update};
