/* The loops over rotated rows. A float column's length is a multiple of BHD_LANES. */
#ifndef VG_GAUSSIAN_LOOPS_H
#define VG_GAUSSIAN_LOOPS_H

#include "_numerics/_lanes.h"

BHD_DISPATCH static void vg_add_multiple(
    double *__restrict out, double factor, const float *__restrict x, ptrdiff_t n
) {
    for (ptrdiff_t i = 0; i < n; i += BHD_LANES)
        BHD_EACH_LANE(k) out[i + k] += factor * x[i + k];
}

BHD_DISPATCH static void vg_subtract(double *out, double factor, const double *x, ptrdiff_t n) {
    for (ptrdiff_t i = 0; i < n; i++) out[i] -= factor * x[i];
}

/* Four columns at once share the loads of v, and keep the adders busy. */
BHD_DISPATCH static void vg_four_dots(
    double *out, const float **columns, const double *v, ptrdiff_t n
) {
    const float *a = columns[0], *b = columns[1], *c = columns[2], *d = columns[3];
    double of_a[BHD_LANES] = {0}, of_b[BHD_LANES] = {0};
    double of_c[BHD_LANES] = {0}, of_d[BHD_LANES] = {0};
    for (ptrdiff_t i = 0; i < n; i += BHD_LANES) BHD_EACH_LANE(k) {
        of_a[k] += v[i + k] * a[i + k];
        of_b[k] += v[i + k] * b[i + k];
        of_c[k] += v[i + k] * c[i + k];
        of_d[k] += v[i + k] * d[i + k];
    }
    out[0] = bhd_add_lanes(of_a), out[1] = bhd_add_lanes(of_b);
    out[2] = bhd_add_lanes(of_c), out[3] = bhd_add_lanes(of_d);
}

BHD_INLINE double vg_row_deviance(double r, double variance) {
    return bhd_log(variance) + r * r / variance;
}

BHD_DISPATCH static double vg_deviance(
    const double *r, const double *eigenvalues, double noise, double dense, ptrdiff_t n
) {
    double sums[BHD_LANES] = {0};
    ptrdiff_t i = 0;
    for (; i + BHD_LANES <= n; i += BHD_LANES) BHD_EACH_LANE(k)
        sums[k] += vg_row_deviance(r[i + k], noise + dense * eigenvalues[i + k]);
    for (; i < n; i++) sums[0] += vg_row_deviance(r[i], noise + dense * eigenvalues[i]);
    return bhd_add_lanes(sums);
}

#endif
