/* What the thread pool needs from the system: a clock, and a polite way to wait a moment. */
#pragma once
#include <time.h>

#if defined(_WIN32)
#include <windows.h>
#define sched_yield SwitchToThread
#else
#include <sched.h>
#endif

static inline double seconds_now(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
