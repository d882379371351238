/* Asking for memory early. A burst of requests stalls the processor as the misses themselves would,
 * so they wait in a queue, and a loop that is busy with arithmetic sends a few at each turn. */
#pragma once
#include "simd/vector.h"
#include "data/rows.h"

enum { CACHE_LINE = 64, MOST_REQUESTS = 2048 };

typedef struct {
    int count, sent;
    const char *lines[MOST_REQUESTS];
} Requests;

INLINE void request(Requests *queue, const void *start, ptrdiff_t size) {
    ptrdiff_t count = queue->count;
    ptrdiff_t lines = ((uintptr_t)start % CACHE_LINE + size + CACHE_LINE - 1) / CACHE_LINE;
    lines = MIN(lines, MOST_REQUESTS - count);
    for (ptrdiff_t i = 0; i < lines; i++)
        queue->lines[count + i] = (const char *)start + MIN(i * CACHE_LINE, size - 1);
    queue->count = (int)(count + lines);
}

INLINE ptrdiff_t row_bytes(Rows rows) { return rows.columns * (rows.is_float32 ? 4 : 8); }
INLINE const char *row_start(Rows rows, ptrdiff_t row) {
    return (const char *)rows.data + row * row_bytes(rows);
}

INLINE void send_requests(Requests *queue, int most) {
    int sent = queue->sent, stop = MIN(sent + most, queue->count);
    for (; sent < stop; sent++) prefetch(queue->lines[sent]);
    queue->sent = sent;
}

/* Ask for a row's first bytes at once; the processor foresees the rest of a long row by itself. */
INLINE void prefetch_row(Rows rows, ptrdiff_t row) {
    const char *start = row_start(rows, row);
    for (ptrdiff_t i = 0; i < MIN(row_bytes(rows), 8 * CACHE_LINE); i += CACHE_LINE) prefetch(start + i);
    prefetch(start + row_bytes(rows) - 1);
}
