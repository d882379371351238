/* The vector vocabulary of the kernels: the only file that differs between instruction sets.
 *
 * vf holds LANES floats, vi LANES int32s (vu: unsigned) and vd DLANES doubles. Arithmetic uses C's operators.
 * On the scalar target a "vector" is one number. */
#pragma once
#include <math.h>
#include <string.h>

#include "simd/dispatch.h"

#if defined(TARGET_AVX512)
#define LANES 16
#define X86(name) _mm512_##name
#define EACH_LANE(f, n) EACH_8(f, n, 0), EACH_8(f, n, 8)
#define EACH_DLANE(f, n) EACH_8(f, n, 0)
#elif defined(TARGET_AVX2)
#define LANES 8
#define X86(name) _mm256_##name
#define EACH_LANE(f, n) EACH_8(f, n, 0)
#define EACH_DLANE(f, n) EACH_4(f, n, 0)
#elif defined(TARGET_BASELINE)
#define LANES 4
#define EACH_LANE(f, n) EACH_4(f, n, 0)
#define EACH_DLANE(f, n) f(n, 0), f(n, 1)
#if defined(__x86_64__)
#define X86(name) _mm_##name
#elif defined(__aarch64__)
#define NEON
#endif
#else
#define LANES 1
#endif

#if defined(X86)
#include <immintrin.h>
#elif defined(NEON)
#include <arm_neon.h>
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#define prefetch __builtin_prefetch
#define lowest_bit __builtin_ctz

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#if LANES == 1
#define DLANES 1
typedef float vf, vhalf;
typedef int32_t vi;
typedef uint32_t vu;
typedef double vd;
#define LANE(v, i) (v)
#define CONVERT(v, type) ((type)(v))
#define CHOOSE(type, test, yes, no) ((test) ? (yes) : (no))
#else
#define DLANES (LANES / 2)
typedef float vf __attribute__((vector_size(4 * LANES)));
typedef float vhalf __attribute__((vector_size(4 * DLANES)));
typedef int32_t vi __attribute__((vector_size(4 * LANES)));
typedef uint32_t vu __attribute__((vector_size(4 * LANES)));
typedef double vd __attribute__((vector_size(8 * DLANES)));
#define LANE(v, i) (v)[i]
#define CONVERT __builtin_convertvector
#define CHOOSE(type, test, yes, no) (type)(((vi)(test) & (vi)(yes)) | (~(vi)(test) & (vi)(no)))
#endif

/* ---- Memory. Nothing needs to be aligned. ---- */

#define MEMORY_OPERATIONS(type, element)                                                       \
    INLINE type type##_load(const void *from) { type v; memcpy(&v, from, sizeof v); return v; } \
    INLINE void type##_store(void *to, type v) { memcpy(to, &v, sizeof v); }                    \
    INLINE type type##_set(element x) { return x - (type){0}; }
MEMORY_OPERATIONS(vf, float)
MEMORY_OPERATIONS(vi, int32_t)
MEMORY_OPERATIONS(vu, uint32_t)
MEMORY_OPERATIONS(vd, double)
MEMORY_OPERATIONS(vhalf, float)

/* DLANES floats as doubles, and the first n < DLANES values with zeros after them. */
#if defined(TARGET_AVX512)
INLINE vd vd_widen(const float *from) { return _mm512_cvtps_pd(vhalf_load(from)); }
INLINE vd vd_load_first(const double *from, int n) { return _mm512_maskz_loadu_pd((1u << n) - 1, from); }
INLINE vd vd_widen_first(const float *from, int n) {
    return _mm512_cvtps_pd(_mm256_maskz_loadu_ps((1u << n) - 1, from));
}
#elif defined(TARGET_AVX2)
INLINE vd vd_widen(const float *from) { return _mm256_cvtps_pd(vhalf_load(from)); }
INLINE vd vd_load_first(const double *from, int n) {
    return _mm256_maskload_pd(from, (__m256i){0, 1, 2, 3} < n);
}
INLINE vd vd_widen_first(const float *from, int n) {
    __m128i wanted = _mm_cmplt_epi32(_mm_setr_epi32(0, 1, 2, 3), _mm_set1_epi32(n));
    return _mm256_cvtps_pd(_mm_maskload_ps(from, wanted));
}
#else
INLINE vd vd_widen(const float *from) { return CONVERT(vhalf_load(from), vd); }
INLINE vd vd_load_first(const double *from, int n) { return (vd){n ? *from : 0}; }
INLINE vd vd_widen_first(const float *from, int n) { return (vd){n ? *from : 0}; }
#endif

/* Store the first n lanes, or all if there are fewer. */
INLINE void vd_store_first(double *to, ptrdiff_t n, vd v) {
    if (n >= DLANES) vd_store(to, v);
#if defined(TARGET_AVX512)
    else _mm512_mask_storeu_pd(to, (1u << n) - 1, v);
#else
    else for (int i = 0; i < DLANES; i++) if (i < n) to[i] = LANE(v, i);
#endif
}

/* ---- Comparisons. All are false on NaN; min and max then return their second argument. ---- */

#if defined(TARGET_AVX512)
INLINE unsigned vf_less(vf a, vf b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
INLINE unsigned vd_less(vd a, vd b) { return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ); }
INLINE vf vf_if_less(vf a, vf b, vf yes, vf no) { return _mm512_mask_mov_ps(no, vf_less(a, b), yes); }
INLINE vd vd_if_less(vd a, vd b, vd yes, vd no) { return _mm512_mask_mov_pd(no, vd_less(a, b), yes); }
#else
INLINE vf vf_if_less(vf a, vf b, vf yes, vf no) { return CHOOSE(vf, a < b, yes, no); }
INLINE vd vd_if_less(vd a, vd b, vd yes, vd no) { return CHOOSE(vd, a < b, yes, no); }
#if defined(X86)
INLINE unsigned vf_less(vf a, vf b) { return X86(movemask_ps)((vf)(a < b)); }
INLINE unsigned vd_less(vd a, vd b) { return X86(movemask_pd)((vd)(a < b)); }
#else
#define LANE_BITS(lanes, a, b) \
    unsigned bits = 0;         \
    for (int i = 0; i < lanes; i++) bits |= (unsigned)(LANE(a, i) < LANE(b, i)) << i; \
    return bits
INLINE unsigned vf_less(vf a, vf b) { LANE_BITS(LANES, a, b); }
INLINE unsigned vd_less(vd a, vd b) { LANE_BITS(DLANES, a, b); }
#endif
#endif

#if defined(X86)
INLINE vf vf_min(vf a, vf b) { return X86(min_ps)(a, b); }
INLINE vf vf_max(vf a, vf b) { return X86(max_ps)(a, b); }
INLINE vd vd_min(vd a, vd b) { return X86(min_pd)(a, b); }
INLINE vd vd_max(vd a, vd b) { return X86(max_pd)(a, b); }
INLINE vf vf_sqrt(vf a) { return X86(sqrt_ps)(a); }
INLINE vd vd_sqrt(vd a) { return X86(sqrt_pd)(a); }
INLINE vd vd_abs(vd a) { return X86(andnot_pd)(vd_set(-0.0), a); }
#else
INLINE vf vf_min(vf a, vf b) { return vf_if_less(a, b, a, b); }
INLINE vf vf_max(vf a, vf b) { return vf_if_less(b, a, a, b); }
INLINE vd vd_min(vd a, vd b) { return vd_if_less(a, b, a, b); }
INLINE vd vd_max(vd a, vd b) { return vd_if_less(b, a, a, b); }
INLINE vf vf_sqrt(vf a) { for (int i = 0; i < LANES; i++) LANE(a, i) = sqrtf(LANE(a, i)); return a; }
INLINE vd vd_sqrt(vd a) { for (int i = 0; i < DLANES; i++) LANE(a, i) = sqrt(LANE(a, i)); return a; }
INLINE vd vd_abs(vd a) { for (int i = 0; i < DLANES; i++) LANE(a, i) = fabs(LANE(a, i)); return a; }
#endif
INLINE vf vf_abs(vf a) { return vf_max(-a, a); }

/* ---- a·b + c. The `madd`s round once or twice, whichever is quicker; vd_fma always rounds once. ---- */

#if LANES >= 8
INLINE vf vf_madd(vf a, vf b, vf c) { return X86(fmadd_ps)(a, b, c); }
INLINE vd vd_fma(vd a, vd b, vd c) { return X86(fmadd_pd)(a, b, c); }
#define vd_madd vd_fma
#elif defined(NEON)
INLINE vf vf_madd(vf a, vf b, vf c) { return vfmaq_f32(c, a, b); }
INLINE vd vd_fma(vd a, vd b, vd c) { return vfmaq_f64(c, a, b); }
#define vd_madd vd_fma
#else
INLINE vf vf_madd(vf a, vf b, vf c) { return a * b + c; }
INLINE vd vd_madd(vd a, vd b, vd c) { return a * b + c; }
INLINE vd vd_fma(vd a, vd b, vd c) {
    for (int i = 0; i < DLANES; i++) LANE(c, i) = fma(LANE(a, i), LANE(b, i), LANE(c, i));
    return c;
}
#endif

/* The sum of the lanes, in no promised order. */
INLINE double vd_sum(vd v) {
#if defined(TARGET_AVX512)
    return _mm512_reduce_add_pd(v);
#else
    double sum = LANE(v, 0);
    for (int i = 1; i < DLANES; i++) sum += LANE(v, i);
    return sum;
#endif
}

/* The least of the lanes, none of which may be NaN. */
#if defined(TARGET_AVX512)
INLINE float vf_least(vf v) { return _mm512_reduce_min_ps(v); }
INLINE int32_t vi_least(vi v) { return _mm512_reduce_min_epi32((__m512i)v); }
#else
#define LEAST_LANE(element, v)                                          \
    element least = LANE(v, 0);                                         \
    for (int i = 1; i < LANES; i++) least = MIN(least, LANE(v, i));     \
    return least
INLINE float vf_least(vf v) { LEAST_LANE(float, v); }
INLINE int32_t vi_least(vi v) { LEAST_LANE(int32_t, v); }
#endif

INLINE vd vd_from_ints(const int32_t *from) {
#if defined(TARGET_AVX512)
    return _mm512_cvtepi32_pd(_mm256_loadu_si256((const void *)from));
#elif defined(TARGET_AVX2)
    return _mm256_cvtepi32_pd(_mm_loadu_si128((const void *)from));
#else
    vd v = {0};
    for (int i = 0; i < DLANES; i++) LANE(v, i) = from[i];
    return v;
#endif
}

/* Add to each lane of `sum` the dot product of that lane's four unsigned and four signed bytes. */
#if defined(TARGET_AVX512)
#define SIGNED_LEVELS 127
INLINE vi vi_dot4(vi sum, vi unsigned_bytes, vi signed_bytes) {
    /* Through the intrinsic, GCC copies every accumulator twice. */
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(unsigned_bytes), "v"(signed_bytes));
    return sum;
}
#elif defined(TARGET_AVX2)
#define SIGNED_LEVELS 64 /* pairs of products pass through int16, and 2·255·64 just fits */
INLINE vi vi_dot4(vi sum, vi unsigned_bytes, vi signed_bytes) {
    __m256i pairs = _mm256_maddubs_epi16((__m256i)unsigned_bytes, (__m256i)signed_bytes);
    return sum + (vi)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
}
#else
#define SIGNED_LEVELS 127 /* correct, but slower than float32: only tests ask for it here */
INLINE vi vi_dot4(vi sum, vi unsigned_bytes, vi signed_bytes) {
    for (int shift = 0; shift < 32; shift += 8)
        sum += (unsigned_bytes >> shift & 255) * (((signed_bytes >> shift & 255) ^ 128) - 128);
    return sum;
}
#endif

/* ---- Moving lanes about. ---- */

#if LANES == 1
INLINE void vf_deal(vf *v, int count) { (void)v, (void)count; }
INLINE void vd_transpose(vd *v) { (void)v; }
INLINE vf vf_narrow(vd low, vd high) { return (void)high, (float)low; }
#else
#define EACH_4(f, n, i) f(n, i), f(n, i + 1), f(n, i + 2), f(n, i + 3)
#define EACH_8(f, n, i) EACH_4(f, n, i), EACH_4(f, n, i + 4)
#define IN_ORDER(n, i) (i)
#define ZIP_LOW(n, i) ((i) / 2 + (i) % 2 * n)
#define ZIP_HIGH(n, i) (ZIP_LOW(n, i) + n / 2)

/* Zipping vector i with vector i + count/2 rotates the bits of each value's position by one place.
 * After log2(lanes) rounds, the bits that said which row a value came from say which lane it is in. */
#define DEAL(type, lanes, each, v, count)                                                    \
    UNROLLED for (int round = 0; round < lowest_bit(lanes); round++) {                       \
        type zipped[lanes];                                                                  \
        UNROLLED for (int i = 0; i < count / 2; i++) {                                       \
            type a = v[i], b = v[i + count / 2];                                             \
            zipped[2 * i] = __builtin_shufflevector(a, b, each(ZIP_LOW, lanes));             \
            zipped[2 * i + 1] = __builtin_shufflevector(a, b, each(ZIP_HIGH, lanes));        \
        }                                                                                    \
        UNROLLED for (int i = 0; i < count; i++) v[i] = zipped[i];                           \
    }

/* LANES rows of `count` values, end to end in v, become `count` columns. `count` is a power of two. */
INLINE void vf_deal(vf *v, int count) { DEAL(vf, LANES, EACH_LANE, v, count) }
INLINE void vd_transpose(vd *v) { DEAL(vd, DLANES, EACH_DLANE, v, DLANES) }

INLINE vf vf_narrow(vd low, vd high) {
    return __builtin_shufflevector(CONVERT(low, vhalf), CONVERT(high, vhalf), EACH_LANE(IN_ORDER, 0));
}
#endif

/* Lane i of the result is lane from[i] % LANES of v. */
INLINE vf vf_permute(vf v, vi from) {
#if defined(TARGET_AVX512)
    return _mm512_permutexvar_ps((__m512i)from, v);
#elif defined(TARGET_AVX2)
    return _mm256_permutevar8x32_ps(v, (__m256i)from);
#else
    vf moved = v;
    for (int i = 0; i < LANES; i++) LANE(moved, i) = LANE(v, LANE(from, i) % LANES);
    return moved;
#endif
}

INLINE vi vi_count_from(int32_t first) {
    static const int32_t lanes[MOST_LANES] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vi_load(lanes) + first;
}

/* A bit for each of the first n lanes; n may lie outside 0..LANES. */
INLINE unsigned first_lanes(ptrdiff_t n) { return (1u << MAX(0, MIN(n, LANES))) - 1; }

/* Append the lanes marked in `bits` to a list that has LANES spare places, and return their number. */
INLINE int vi_append(int32_t *list, vi v, unsigned bits) {
#if defined(TARGET_AVX512)
    vi_store(list, (vi)_mm512_maskz_compress_epi32(bits, (__m512i)v));
    return __builtin_popcount(bits);
#elif defined(TARGET_AVX2)
    /* For each pattern of four bits, the numbers of the marked lanes, one to a hexadecimal digit. */
    static const uint16_t marked[16] = {0, 0, 0x1, 0x10, 0x2, 0x20, 0x21, 0x210,
                                        0x3, 0x30, 0x31, 0x310, 0x32, 0x320, 0x321, 0x3210};
    uint32_t digits = marked[bits & 15] | (marked[bits >> 4] + 0x4444u) << 4 * __builtin_popcount(bits & 15);
    vf_store(list, vf_permute((vf)v, vi_set(digits) >> 4 * vi_count_from(0)));
    return __builtin_popcount(bits);
#else
    int count = 0;
    for (int i = 0; i < LANES; i++) list[count] = LANE(v, i), count += bits >> i & 1;
    return count;
#endif
}

INLINE int count_bits(uint32_t bits) {
#if LANES >= 8 || defined(NEON)
    return __builtin_popcount(bits);
#else
    bits -= bits >> 1 & 0x55555555, bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
    return (int)(((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24);
#endif
}

/* As vi_append, for a list that has DLANES spare places. */
INLINE int vd_append(double *list, vd v, unsigned bits) {
#if defined(TARGET_AVX512)
    vd_store(list, _mm512_maskz_compress_pd(bits, v));
    return count_bits(bits);
#elif defined(TARGET_AVX2)
    /* For each pattern of bits, the halves of the marked lanes, one to a hexadecimal digit. */
    static const uint32_t marked[16] = {0, 0x10, 0x32, 0x3210, 0x54, 0x5410, 0x5432, 0x543210, 0x76, 0x7610,
                                        0x7632, 0x763210, 0x7654, 0x765410, 0x765432, 0x76543210};
    vf_store(list, vf_permute((vf)v, vi_set(marked[bits]) >> 4 * vi_count_from(0)));
    return count_bits(bits);
#else
    int count = 0;
    for (int i = 0; i < DLANES; i++) list[count] = LANE(v, i), count += bits >> i & 1;
    return count;
#endif
}

/* The least of the lanes, none of which may be NaN. */
INLINE double vd_least(vd v) {
#if defined(TARGET_AVX512)
    return _mm512_reduce_min_pd(v);
#elif defined(TARGET_AVX2)
    v = vd_min(v, __builtin_shufflevector(v, v, 2, 3, 0, 1));
    return vd_min(v, __builtin_shufflevector(v, v, 1, 0, 3, 2))[0];
#else
    return MIN(LANE(v, 0), LANE(v, DLANES - 1));
#endif
}

/* Loop with `i` as the number of each set bit, lowest first. */
#define FOR_EACH_BIT(i, bits) \
    for (uint32_t i##_left = (bits), i; i##_left && (i = lowest_bit(i##_left), 1); i##_left &= i##_left - 1)
