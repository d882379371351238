/* Manhattan distances between bytes, for which x86 has one instruction. vw holds DLANES 64-bit words. */
#pragma once
#include "simd/vector.h"

#if LANES == 1
typedef uint64_t vw;
#else
typedef uint64_t vw __attribute__((vector_size(8 * DLANES)));
#endif
MEMORY_OPERATIONS(vw, uint64_t)

/* In each lane, the sum of the absolute differences between the 8 bytes of a and those of b. */
#if defined(X86)
INLINE vw vw_byte_differences(vw a, vw b) {
    typedef long long Operand __attribute__((vector_size(sizeof(vw))));
    return (vw)X86(sad_epu8)((Operand)a, (Operand)b);
}
#else /* correct, but slow: only tests ask for it here */
INLINE vw vw_byte_differences(vw a, vw b) {
    vw total = {0};
    for (int i = 0; i < DLANES; i++)
        for (int shift = 0; shift < 64; shift += 8) {
            int x = LANE(a, i) >> shift & 255, y = LANE(b, i) >> shift & 255;
            LANE(total, i) += MAX(x, y) - MIN(x, y);
        }
    return total;
}
#endif

/* Words below 2⁵², as doubles: they are put in the empty fraction of 2⁵², which is then taken off. */
INLINE vd vd_from_words(vw words) {
    words |= UINT64_C(0x4330000000000000);
    return vd_load(&words) - 0x1p52;
}
