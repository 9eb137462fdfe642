/* The loops over a dense column. Every length is a multiple of BHD_LANES. */
#ifndef VG_COLUMN_LOOPS_H
#define VG_COLUMN_LOOPS_H

#include "_numerics/_lanes.h"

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

/* Columns go a few at a time, which keeps the adders busy. The last one fills a gap. */
#define VG_COLUMN(t) columns[(t) < count ? (t) : count - 1]

#define VG_ADD_MOMENTS(x, sums) { \
    float value = x[i + k], weighted = w[i + k] * value; \
    sums##0[k] += weighted, sums##1[k] += weighted * value, sums##2[k] += r[i + k] * value; \
}
#define VG_WRITE_MOMENTS(t, sums) if (t < count) { \
    out[3 * (t)] = bhd_add_single_lanes(sums##0), out[3 * (t) + 1] = bhd_add_single_lanes(sums##1); \
    out[3 * (t) + 2] = bhd_add_single_lanes(sums##2); \
}

/* The same for several columns, in single precision. */
BHD_DISPATCH static void vg_single_moments(
    float *__restrict out, const float **columns, ptrdiff_t count, const float *w,
    const float *r, ptrdiff_t n
) {
    for (ptrdiff_t t = 0; t < count; t += 2) {
        const float *x = VG_COLUMN(t), *y = VG_COLUMN(t + 1);
        float a0[BHD_LANES] = {0}, a1[BHD_LANES] = {0}, a2[BHD_LANES] = {0};
        float b0[BHD_LANES] = {0}, b1[BHD_LANES] = {0}, b2[BHD_LANES] = {0};
        for (ptrdiff_t i = 0; i < n; i += BHD_LANES) BHD_EACH_LANE(k) {
            VG_ADD_MOMENTS(x, a)
            VG_ADD_MOMENTS(y, b)
        }
        VG_WRITE_MOMENTS(t, a)
        VG_WRITE_MOMENTS(t + 1, b)
    }
}

/* Start to fetch the head of a column. The processor follows on by itself. */
BHD_INLINE void vg_prefetch(const float *x, ptrdiff_t n) {
#ifdef __GNUC__
    for (ptrdiff_t i = 0; i < n && i < 128; i += 16) __builtin_prefetch(x + i);
#endif
}

#endif
