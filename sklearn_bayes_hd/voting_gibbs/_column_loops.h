/* The loops over a dense column. Every length is a multiple of BHD_LANES. */
#ifndef VG_COLUMN_LOOPS_H
#define VG_COLUMN_LOOPS_H

#include "_numerics/_lanes.h"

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

BHD_INLINE float vg_add_single_lanes(const float *x, const float *y) {
    float sum[BHD_LANES];
    BHD_EACH_LANE(k) sum[k] = x[k] + y[k];
    return ((sum[0] + sum[4]) + (sum[2] + sum[6])) + ((sum[1] + sum[5]) + (sum[3] + sum[7]));
}

#define VG_ADD_MOMENTS(at, first, second, cross) BHD_EACH_LANE(k) { \
    float value = x[at + k], weighted = w[at + k] * value; \
    first[k] += weighted, second[k] += weighted * value, cross[k] += r[at + k] * value; \
}

/* The same in single precision. Two sets of sums keep the adders busy. */
BHD_DISPATCH static void vg_rough_moments(
    double *out, const float *x, const float *w, const float *r, ptrdiff_t n
) {
    float first[BHD_LANES] = {0}, second[BHD_LANES] = {0}, cross[BHD_LANES] = {0};
    float first2[BHD_LANES] = {0}, second2[BHD_LANES] = {0}, cross2[BHD_LANES] = {0};
    ptrdiff_t i = 0;
    for (; i + BHD_LANES < n; i += 2 * BHD_LANES) {
        VG_ADD_MOMENTS(i, first, second, cross)
        VG_ADD_MOMENTS(i + BHD_LANES, first2, second2, cross2)
    }
    if (i < n) VG_ADD_MOMENTS(i, first, second, cross)
    out[0] = vg_add_single_lanes(first, first2);
    out[1] = vg_add_single_lanes(second, second2);
    out[2] = vg_add_single_lanes(cross, cross2);
}

/* Start to fetch the head of a column. The processor follows on by itself. */
BHD_INLINE void vg_prefetch(const float *x, ptrdiff_t n) {
#ifdef __GNUC__
    for (ptrdiff_t i = 0; i < n && i < 128; i += 16) __builtin_prefetch(x + i);
#endif
}

#endif
