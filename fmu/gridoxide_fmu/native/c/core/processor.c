/* Chooses among the builds of the engine: x86-64 has two, and Arm one. */
#include "instance.h"

#ifdef __x86_64__
#include <cpuid.h>

static bool has_all(unsigned flags, unsigned wanted) { return (flags & wanted) == wanted; }

/* Whether the processor meets x86-64-v3, and the system saves its wide registers. */
static bool has_avx2(void) {
    const unsigned basic = bit_FMA | bit_MOVBE | bit_OSXSAVE | bit_AVX | bit_F16C;
    const unsigned lzcnt = 1 << 5, sse_and_avx_state = 6;
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, basic)) return false;
    if (!__get_cpuid(0x80000001, &a, &b, &c, &d) || !has_all(c, lzcnt)) return false;
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d)) return false;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return has_all(b, bit_BMI | bit_BMI2 | bit_AVX2) && has_all(a, sse_and_avx_state);
}

const Code *code_for_processor(void) {
    static const Code plain = PLAIN_CODE, avx2 = AVX2_CODE;
    return has_avx2() ? &avx2 : &plain;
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
