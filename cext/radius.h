/* Between a squared distance and the distance that the reference makes of it. */
#pragma once
#include <math.h>

static inline double distance_of(double square, int is_cosine) {
    return is_cosine ? square / 2 : sqrt(square);
}

/* Above every square that gives no greater a distance than this one, whatever rounds or underflows. */
static inline double beyond_ties(double square) { return square * (1 + 0x1p-50) + 0x1p-1000; }

/* A little above every square whose distance is at most `radius`. */
static inline double loose_limit(double radius, int is_cosine) {
    return beyond_ties(radius * (is_cosine ? 2 : radius));
}

/* The least square whose distance is beyond `radius`. Rounding keeps order, so all greater ones are too. */
static inline double exact_limit(double radius, int is_cosine) {
    double square = radius * (is_cosine ? 2 : radius);
    while (square < INFINITY && distance_of(square, is_cosine) > radius) square = nextafter(square, 0);
    while (square < INFINITY && distance_of(square, is_cosine) <= radius)
        square = nextafter(square, INFINITY);
    return square;
}
