/* Blocks of distances, cut into the tiles of tile.h. */
#include "tile.h"

/* A cache line of a panel holds one column of eight rows, so those go together. */
static void pack(const Rows *given, const int32_t *order, ptrdiff_t start, ptrdiff_t stop, double *panels) {
    const Rows rows = *given;
    for (ptrdiff_t first = start, last; first < stop; first = last) {
        last = MIN(first / 8 * 8 + 8, stop);
        double *to = panels + panel_place(first, rows.columns);
        for (ptrdiff_t column = 0; column < rows.columns; column++, to += PANEL)
            for (ptrdiff_t i = first; i < last; i++)
                to[i - first] = value_at(&rows, order ? order[i] : i, column);
    }
}

/* Whole panels of wide rows overflow the cache, so a strip of rows takes their columns a run at a time. */
enum { STRIP = 64, RUN = 128 };

/* The totals of a strip's tiles over the first `head` columns. */
INLINE void begin_strip(Metric metric, ptrdiff_t columns, ptrdiff_t head, const double *from, ptrdiff_t top,
                        ptrdiff_t bottom, const double *others, Tile *begun) {
    for (ptrdiff_t done = 0; done < head; done += RUN)
        for (ptrdiff_t row = top, t = 0; row < bottom; row += TILE_ROWS, t++) {
            Tile tile;
            FOR_TILE(i, v) tile[i][v] = done ? begun[t][i][v] : vd_set(0);
            const double *rows = from + panel_place(row, columns) + done * PANEL;
            const double *run = others + done * PANEL;
            /* The tiles share out the fetching of the next run, a few lines between every few columns. */
            const double *next_rows = rows - row % PANEL + RUN * PANEL + row % PANEL * RUN;
            const double *next_others = run + RUN * PANEL + t % (PANEL / TILE_ROWS) * TILE_ROWS * RUN;
            for (ptrdiff_t column = 0; column < RUN; column += 4) {
                ptrdiff_t line = column * TILE_ROWS;
                prefetch(next_rows + line), prefetch(next_rows + line + 8);
                prefetch(next_others + line), prefetch(next_others + line + 8);
                tile_add(metric, rows + column * PANEL, run + column * PANEL, 4, tile);
            }
            FOR_TILE(i, v) begun[t][i][v] = tile[i][v];
        }
}

/* Tiles lie on a fixed grid. Those on the block's edge are worked out whole and copied in part. */
INLINE void fill_block(Metric metric, ptrdiff_t columns, const double *from, ptrdiff_t start, ptrdiff_t stop,
                       const double *to, ptrdiff_t first, ptrdiff_t last, double *out, ptrdiff_t stride) {
    ptrdiff_t head = metric == NAN_EUCLIDEAN ? 0 : MAX(columns / RUN - 1, 0) * RUN;
    Tile begun[STRIP / TILE_ROWS];
    for (ptrdiff_t j = first - first % TILE_WIDTH; j < last; j += TILE_WIDTH)
        for (ptrdiff_t t = 0, row = start - start % TILE_ROWS; row < stop; row += TILE_ROWS, t++) {
            Tile tile;
            const double *rows = from + panel_place(row, columns), *others = to + panel_place(j, columns);
            t %= STRIP / TILE_ROWS;
            if (!t) begin_strip(metric, columns, head, from, row, MIN(row + STRIP, stop), others, begun);
            FOR_TILE(i, v) tile[i][v] = head ? begun[t][i][v] : vd_set(0);
            tile_distances(metric, rows + head * PANEL, others + head * PANEL, columns - head, tile);
            if (row >= start && row + TILE_ROWS <= stop && j >= first && j + TILE_WIDTH <= last) {
                double *corner = out + (row - start) * stride + (j - first);
                FOR_TILE(i, v) vd_store(corner + i * stride + v * DLANES, tile[i][v]);
                continue;
            }
            double edge[TILE_ROWS][TILE_WIDTH];
            FOR_TILE(i, v) vd_store(edge[i] + v * DLANES, tile[i][v]);
            ptrdiff_t left = MAX(j, first), bytes = (MIN(j + TILE_WIDTH, last) - left) * sizeof(double);
            for (ptrdiff_t i = MAX(row, start); i < MIN(row + TILE_ROWS, stop); i++)
                memcpy(out + (i - start) * stride + (left - first), edge[i - row] + (left - j), bytes);
        }
}

static void block(Metric metric, ptrdiff_t columns, const double *from, ptrdiff_t start, ptrdiff_t stop,
                  const double *to, ptrdiff_t first, ptrdiff_t last, double *out, ptrdiff_t stride) {
#define FILL(kind) fill_block(kind, columns, from, start, stop, to, first, last, out, stride)
    if (metric == SQUARED_DISTANCE) FILL(SQUARED_DISTANCE);
    else if (metric == DOT_PRODUCT) FILL(DOT_PRODUCT);
    else FOR_EACH_METRIC(metric, FILL(metric))
}

INLINE const void *address_of(const Rows *matrix, ptrdiff_t place) {
    return (const char *)matrix->data + place * (matrix->is_float32 ? sizeof(float) : sizeof(double));
}

INLINE vd values_at(const Rows *matrix, ptrdiff_t row, ptrdiff_t column) {
    const void *from = address_of(matrix, row * matrix->columns + column);
    return matrix->is_float32 ? vd_widen(from) : vd_load(from);
}

static void copy(const Rows *given, ptrdiff_t place, ptrdiff_t count, double *out) {
    const Rows matrix = *given;
    ptrdiff_t j = 0;
    for (; j + DLANES <= count; j += DLANES) {
        prefetch(address_of(&matrix, place + count + j)); /* the next block's */
        vd_store(out + j, values_at(&matrix, 0, place + j) + 0.0);
    }
    for (; j < count; j++) out[j] = value_at(&matrix, 0, place + j) + 0.0;
}

/* The last square of each direction is moved back to end at the edge: a second look does no harm. */
static void survey(const Rows *given, ptrdiff_t start, ptrdiff_t stop, Findings *found) {
    const Rows matrix = *given;
    const vd zero = vd_set(0), infinity = vd_set(INFINITY);
    vd largest = zero, gap = zero, least = zero, sum = zero;
    for (ptrdiff_t left = start; left < matrix.count; left += DLANES)
        for (ptrdiff_t top = start; top < stop && top <= left; top += DLANES) {
            ptrdiff_t i = MIN(top, matrix.count - DLANES), j = MIN(left, matrix.count - DLANES);
            vd mirror[DLANES];
            UNROLLED for (int v = 0; v < DLANES; v++) mirror[v] = values_at(&matrix, j + v, i);
            vd_transpose(mirror);
            UNROLLED for (int v = 0; v < DLANES; v++) {
                vd there = values_at(&matrix, i + v, j), back = mirror[v];
                vd low = vd_min(there, back), high = vd_max(there, back);
                vd finite = vd_if_less(high, infinity, high, vd_if_less(low, infinity, low, zero));
                largest = vd_max(finite, largest);
                gap = vd_max(high - low, gap), least = vd_min(low, least), sum += there + back;
            }
        }
    for (int v = 0; v < DLANES; v++) {
        found->largest = MAX(found->largest, LANE(largest, v)), found->gap = MAX(found->gap, LANE(gap, v));
        found->broken |= LANE(least, v) < 0 || isnan(LANE(sum, v));
    }
    for (ptrdiff_t i = start; i < stop; i++) found->gap = MAX(found->gap, value_at(&matrix, i, i));
}

DEFINE_KERNELS(pairs) = {pack, block, copy, survey};
