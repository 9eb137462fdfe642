/* Branch-free exp and log, which compilers can vectorize where libm's are opaque. */
#ifndef BHD_VECTOR_MATH_H
#define BHD_VECTOR_MATH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* bhd_exp rounds by adding and subtracting a constant, which fast math would cancel. */
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(_M_FP_FAST)
#error "These kernels need exact floating-point arithmetic: build without fast math."
#endif

/* Compile a function once per instruction set, and pick one when the module loads.
   setup.py finds out whether the toolchain can. Clang 14 accepts the levels by name, but
   its code never picks them. */
#if !defined(BHD_CAN_DISPATCH) || !defined(__x86_64__)
#define BHD_DISPATCH
#elif !defined(__clang__) && __GNUC__ >= 12
#define BHD_DISPATCH \
    __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define BHD_DISPATCH __attribute__((target_clones("avx2", "default")))
#endif

#ifdef __GNUC__
#define BHD_INLINE static inline __attribute__((always_inline))
#else
#define BHD_INLINE static inline
#endif

#define BHD_LN2_HIGH 6.93147180369123816490e-01
#define BHD_LN2_LOW 1.90821492927058770002e-10

BHD_INLINE uint64_t bhd_bits(double x) { uint64_t u; memcpy(&u, &x, 8); return u; }
BHD_INLINE double bhd_from_bits(uint64_t u) { double x; memcpy(&x, &u, 8); return x; }
BHD_INLINE int32_t bhd_single_bits(float x) { int32_t b; memcpy(&b, &x, 4); return b; }
BHD_INLINE float bhd_single_from(int32_t b) { float x; memcpy(&x, &b, 4); return x; }

/* exp(x) in single precision, to a relative 1e-7, for |x| <= 87. */
BHD_INLINE float bhd_single_exp(float x) {
    const float rounder = 12583039.0f; /* Adding 1.5 * 2^23 + 127 leaves an exponent. */
    float shifted = rounder + x * 1.44269504f;
    float r = (rounder - shifted) * 0.693147181f + x, r2 = r * r;
    /* Of all such polynomials, the nearest to exp on |r| <= log(2) / 2 */
    float high = (0.499991483f + r * 0.166676376f) + r2 * (0.0418980974f + r * 0.00829028171f);
    return ((1 + r * 0.999999707f) + r2 * high)
        * bhd_single_from((int32_t)((uint32_t)bhd_single_bits(shifted) << 23));
}

/* exp(x) to a relative 1e-15, with x clamped to [-708, 708]: never 0, never inf. */
BHD_INLINE double bhd_exp(double x) {
    const double rounder = 6755399441055744.0; /* adding 1.5 * 2^52 drops the fraction */
    x = x < -708.0 ? -708.0 : x;
    x = x > 708.0 ? 708.0 : x;
    double shifted = x * 1.4426950408889634 + rounder;
    double k = shifted - rounder;
    double r = x - k * BHD_LN2_HIGH - k * BHD_LN2_LOW;
    double r2 = r * r, r4 = r2 * r2;
    double low = (1.0 + r) + r2 * (1.0 / 2 + r * (1.0 / 6));
    double middle = (1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040));
    double high = (1.0 / 40320 + r * (1.0 / 362880))
        + r2 * (1.0 / 3628800 + r * (1.0 / 39916800)) + r4 * (1.0 / 479001600);
    return (low + r4 * (middle + r4 * high))
        * bhd_from_bits((bhd_bits(shifted) + 1023) << 52);
}

/* log(x) to a relative 1e-15, for positive, finite, normal x. */
BHD_INLINE double bhd_log(double x) {
    /* Write x = 2^k m with m in [sqrt(1/2), sqrt(2)), then sum the series of atanh. */
    const uint64_t root_half = 0x3fe6a09e667f3bcdULL;
    uint64_t moved = bhd_bits(x) + (0x3ff0000000000000ULL - root_half);
    double k = bhd_from_bits((moved >> 52) | 0x4330000000000000ULL)
        - (4503599627370496.0 + 1023);
    double m = bhd_from_bits((moved & 0x000fffffffffffffULL) + root_half);
    double s = (m - 1.0) / (m + 1.0), z = s * s, z2 = z * z, z4 = z2 * z2;
    double series = (1.0 / 3 + z * (1.0 / 5)) + z2 * (1.0 / 7 + z * (1.0 / 9))
        + z4 * ((1.0 / 11 + z * (1.0 / 13)) + z2 * (1.0 / 15 + z * (1.0 / 17))
                + z4 * (1.0 / 19));
    return k * BHD_LN2_HIGH + (2.0 * s + (2.0 * s * z * series + k * BHD_LN2_LOW));
}

BHD_DISPATCH static void bhd_exp_in_place(double *x, ptrdiff_t n) {
    for (ptrdiff_t i = 0; i < n; i++) x[i] = bhd_exp(x[i]);
}

BHD_DISPATCH static void bhd_log_in_place(double *x, ptrdiff_t n) {
    for (ptrdiff_t i = 0; i < n; i++) x[i] = bhd_log(x[i]);
}

#endif
