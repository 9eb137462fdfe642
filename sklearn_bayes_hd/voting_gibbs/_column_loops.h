/* The loops over a dense column. Every length is a multiple of BHD_LANES. */
#ifndef VG_COLUMN_LOOPS_H
#define VG_COLUMN_LOOPS_H

#include "_numerics/_lanes.h"

/* BHD_EACH_LANE, for another number of lanes. */
#if defined(__GNUC__) && !defined(__clang__)
#define VG_EACH_OF(k, n) _Pragma("GCC unroll 1") for (int k = 0; k < n; k++)
#else
#define VG_EACH_OF(k, n) for (int k = 0; k < n; k++)
#endif

BHD_DISPATCH static void vg_load_signed(
    double *__restrict out, const float *__restrict x, double gain, double shift,
    const double *__restrict signs, ptrdiff_t n
) {
    for (ptrdiff_t i = 0; i < n; i += BHD_LANES)
        BHD_EACH_LANE(k) out[i + k] = signs[i + k] * (x[i + k] * gain + shift);
}

BHD_DISPATCH static void vg_moments(
    double *out, const float *x, const double *w, const double *r, ptrdiff_t n
) {
    double first[BHD_LANES] = {0}, second[BHD_LANES] = {0}, cross[BHD_LANES] = {0};
    for (ptrdiff_t i = 0; i < n; i += BHD_LANES) BHD_EACH_LANE(k) {
        double value = x[i + k], weighted = w[i + k] * value;
        first[k] += weighted;
        second[k] += weighted * value;
        cross[k] += r[i + k] * value;
    }
    out[0] = bhd_add_lanes(first), out[1] = bhd_add_lanes(second);
    out[2] = bhd_add_lanes(cross);
}

/* The same in single precision, with twice the lanes. */
BHD_DISPATCH static void vg_rough_moments(
    double *out, const float *x, const float *w, const float *r, ptrdiff_t n
) {
    enum { WIDE = 2 * BHD_LANES };
    float sums[3][WIDE] = {{0}}, halves[3][BHD_LANES];
    ptrdiff_t i = 0;
    for (; i + WIDE <= n; i += WIDE) VG_EACH_OF(k, WIDE) {
        float value = x[i + k], weighted = w[i + k] * value;
        sums[0][k] += weighted;
        sums[1][k] += weighted * value;
        sums[2][k] += r[i + k] * value;
    }
    for (int s = 0; s < 3; s++)
        BHD_EACH_LANE(k) halves[s][k] = sums[s][k] + sums[s][BHD_LANES + k];
    if (i < n) BHD_EACH_LANE(k) {
        float value = x[i + k], weighted = w[i + k] * value;
        halves[0][k] += weighted;
        halves[1][k] += weighted * value;
        halves[2][k] += r[i + k] * value;
    }
    for (int s = 0; s < 3; s++) {
        const float *h = halves[s];
        out[s] = ((h[0] + h[4]) + (h[2] + h[6])) + ((h[1] + h[5]) + (h[3] + h[7]));
    }
}

/* Start to fetch the head of a column. The processor follows on by itself. */
BHD_INLINE void vg_prefetch(const float *x, ptrdiff_t n) {
#ifdef __GNUC__
    for (ptrdiff_t i = 0; i < n && i < 128; i += 16) __builtin_prefetch(x + i);
#endif
}

#endif
