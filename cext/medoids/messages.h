/* Affinity propagation's messages, a row at a time. */
#pragma once
#include "simd/dispatch.h"

/* The diagonals of r and a follow their own rules, so they are kept apart, in own_r and own_a. In their place
 * r has 0 and a has −∞, which no sum or maximum notices. The same values pad their rows to `stride`. */
typedef struct {
    ptrdiff_t n, stride;
    double damping;
    const double *s;
    double *r, *a, *own_r;
    const double *own_a;
    const double *readiness; /* r(k, k) + k's support, both as the last iteration left them */
    double *support;
} MessageTables;

typedef struct {
    /* Row i's availabilities of the last iteration, and then its responsibilities of this one. */
    void (*update_row)(const MessageTables *, ptrdiff_t i);

    /* Add the positive responsibilities of rows top..bottom, in order, to columns start..stop. */
    void (*add_support)(const MessageTables *, ptrdiff_t top, ptrdiff_t bottom, ptrdiff_t start,
                        ptrdiff_t stop);
} messages_kernels;

DECLARE_KERNELS(messages)
