// Quotients, and powers and logarithms of two, to about five digits. The host's are plain arithmetic, so that loops
// over them vectorise.
#pragma once
#include "../prelude.h"

#if ON_GPU
INLINE float quick_exp2(float power) {
    float value;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(value) : "f"(power));
    return value;
}

INLINE float quick_log2(float value) { return __log2f(value); }
INLINE float quick_divide(float a, float b) { return __fdividef(a, b); }

#else
INLINE float quick_divide(float a, float b) { return a / b; }
// The whole part goes into the exponent's bits, and the rest into a Taylor series.
INLINE float quick_exp2(float power) {
    power = clamp(power, -126.f, 126.f);
    i32 biased = i32(power + 127.5f);
    float rest = power - float(biased - 127);
    float series = 1 + rest * (0.693147f + rest * (0.240223f + rest * (0.055839f + rest * 0.009668f)));
    return series * float_of(u32(biased) << 23);
}

// The mantissa is brought to between the roots of a half and of two, where the series of atanh is short.
INLINE float quick_log2(float value) {
    i32 exponent = i32(bits_of(value) - bits_of(0.70710678f)) >> 23;
    float mantissa = float_of(bits_of(value) - (u32(exponent) << 23));
    float ratio = (mantissa - 1) / (mantissa + 1);
    float square = ratio * ratio;
    return float(exponent) + ratio * (2.885390f + square * (0.961797f + square * (0.577078f + square * 0.412199f)));
}
#endif
