/* Chooses among the builds of the engine: x86-64 has three, and Arm one. */
#include "instance.h"

#ifdef __x86_64__
#include <cpuid.h>

static bool has_all(unsigned flags, unsigned wanted) { return (flags & wanted) == wanted; }

/* The level of x86-64 that the processor meets, if the system saves its registers: 1, 3 or 4. */
static int level(void) {
    const unsigned basic = bit_FMA | bit_MOVBE | bit_OSXSAVE | bit_AVX | bit_F16C;
    const unsigned avx512 = bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL;
    const unsigned lzcnt = 1 << 5, sse_and_avx_state = 6, avx512_state = 0xe0;
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, basic)) return 1;
    if (!__get_cpuid(0x80000001, &a, &b, &c, &d) || !has_all(c, lzcnt)) return 1;
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d)) return 1;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    if (!has_all(b, bit_BMI | bit_BMI2 | bit_AVX2) || !has_all(a, sse_and_avx_state)) return 1;
    return has_all(b, avx512) && has_all(a, avx512_state) ? 4 : 3;
}

const Code *code_for_processor(void) {
    static const Code plain = PLAIN_CODE, avx2 = AVX2_CODE, avx512 = AVX512_CODE;
    int met = level();
    return met == 4 ? &avx512 : met == 3 ? &avx2 : &plain;
}
#else
const Code *code_for_processor(void) {
    static const Code plain = PLAIN_CODE;
    return &plain;
}
#endif

#ifdef _WIN32
/* Code that uses floating point refers to this, and a C runtime's start-up code would define it. */
int _fltused;
#endif
