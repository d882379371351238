/* Instruction sets, and how a family of kernels is picked at run time.
 *
 * setup.py compiles every .c file here once per target. Each build exports one table of function
 * pointers (DEFINE_KERNELS), and `family_for(target)` (DECLARE_KERNELS) returns the table to use. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* From the plainest to the widest. The baseline is SSE2 on x86-64 and NEON on 64-bit Arm. */
enum { SCALAR, BASELINE, AVX2, AVX512 };

#if defined(__x86_64__)
#define EACH_TARGET(prefix, f) prefix f##_scalar, prefix f##_baseline, prefix f##_avx2, prefix f##_avx512
#include <cpuid.h>

/* The registers that the system saves when it switches threads, as bits of the register XCR0. */
enum { SAVES_AVX = 0x06, SAVES_AVX512 = 0xe6 };

static inline int has_all(unsigned found, unsigned wanted) { return (found & wanted) == wanted; }

/* Not `__builtin_cpu_supports`: in the Windows build it answers no to everything. */
static inline int widest_target(void) {
    unsigned eax, ebx, ecx, edx, saved;
    __cpuid(1, eax, ebx, ecx, edx);
    if (!has_all(ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_POPCNT)) return BASELINE;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(edx) : "c"(0));
    __cpuid_count(7, 0, eax, ebx, ecx, edx);
    if (!has_all(saved, SAVES_AVX) || !has_all(ebx, bit_AVX2 | bit_BMI)) return BASELINE;
    int is_wide = has_all(ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL);
    return is_wide && has_all(ecx, bit_AVX512VNNI) && has_all(saved, SAVES_AVX512) ? AVX512 : AVX2;
}
#else
#define EACH_TARGET(prefix, f) prefix f##_scalar, prefix f##_baseline
static inline int widest_target(void) { return BASELINE; }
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
