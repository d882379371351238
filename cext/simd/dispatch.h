/* Instruction sets, and how a family of kernels is picked at run time.
 *
 * setup.py compiles every .c file here once per target. Each build exports one table of function
 * pointers (DEFINE_KERNELS), and `family_for(target)` (DECLARE_KERNELS) returns the table to use. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* From the plainest to the widest. The baseline is SSE2 on x86-64 and NEON on 64-bit Arm. */
enum { SCALAR, BASELINE, AVX2, AVX512 };

#if defined(__GNUC__) && defined(__x86_64__)
#define EACH_TARGET(prefix, f) prefix f##_scalar, prefix f##_baseline, prefix f##_avx2, prefix f##_avx512
static inline int widest_target(void) {
#define HAS __builtin_cpu_supports
    if (!(HAS("avx2") && HAS("fma") && HAS("bmi"))) return BASELINE;
    int wide = HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl") && HAS("avx512vnni");
    return wide ? AVX512 : AVX2;
#undef HAS
}
#elif defined(__GNUC__)
#define EACH_TARGET(prefix, f) prefix f##_scalar, prefix f##_baseline
static inline int widest_target(void) { return BASELINE; }
#else
#define EACH_TARGET(prefix, f) prefix f##_scalar
static inline int widest_target(void) { return SCALAR; }
#endif

#if defined(__aarch64__)
#define BASELINE_NAME "neon"
#else
#define BASELINE_NAME "baseline"
#endif

#define DECLARE_KERNELS(family)                                             \
    extern const family##_kernels EACH_TARGET(, family);                    \
    static inline const family##_kernels *family##_for(int target) {        \
        const family##_kernels *tables[] = {EACH_TARGET(&, family)};        \
        return tables[target];                                              \
    }

#define PASTE(a, b) a##_##b
#define TABLE_NAME(family, target) PASTE(family, target)
#define KERNELS(family) TABLE_NAME(family, TARGET) /* lets one family call another of the same target */
#define DEFINE_KERNELS(family) const family##_kernels KERNELS(family)

/* Buffers are padded for the widest target, so their sizes do not depend on the one in use. */
#define MOST_LANES 16

static inline ptrdiff_t round_up(ptrdiff_t n, ptrdiff_t multiple) {
    return (n + multiple - 1) / multiple * multiple;
}
