/* Sums and products over rows, in single precision. Lengths are multiples of BHD_LANES. */
#ifndef VG_ROW_LOOPS_H
#define VG_ROW_LOOPS_H

#include "voting_gibbs/_column_loops.h"

BHD_DISPATCH static void vg_multiply(
    float *__restrict out, const float *w, const float *x, ptrdiff_t n
) {
    for (ptrdiff_t i = 0; i < n; i++) out[i] = w[i] * x[i];
}

BHD_DISPATCH static void vg_dots(
    double *__restrict out, const float *x, const float **columns, ptrdiff_t count,
    ptrdiff_t n
) {
    memset(out, 0, count * sizeof(double));
    BHD_EACH_BLOCK(start, stop, n) for (ptrdiff_t t = 0; t < count; t += 4) {
        const float *a = VG_COLUMN(t), *b = VG_COLUMN(t + 1);
        const float *c = VG_COLUMN(t + 2), *d = VG_COLUMN(t + 3);
        float xa[BHD_LANES] = {0}, xb[BHD_LANES] = {0};
        float xc[BHD_LANES] = {0}, xd[BHD_LANES] = {0};
        BHD_EACH_ROW(i, k, start, stop) {
            xa[k] += x[i + k] * a[i + k], xb[k] += x[i + k] * b[i + k];
            xc[k] += x[i + k] * c[i + k], xd[k] += x[i + k] * d[i + k];
        }
        out[t] += bhd_add_single_lanes(xa);
        if (t + 1 < count) out[t + 1] += bhd_add_single_lanes(xb);
        if (t + 2 < count) out[t + 2] += bhd_add_single_lanes(xc);
        if (t + 3 < count) out[t + 3] += bhd_add_single_lanes(xd);
    }
}

BHD_DISPATCH static void vg_combine(
    float *__restrict out, const float **columns, const float *slopes,
    ptrdiff_t count, const float *factors, ptrdiff_t n
) {
    memset(out, 0, n * sizeof(float));
    for (ptrdiff_t t = 0; t < count; t += 4) {
        const float *a = VG_COLUMN(t), *b = VG_COLUMN(t + 1);
        const float *c = VG_COLUMN(t + 2), *d = VG_COLUMN(t + 3);
        float by[4];
        for (int s = 0; s < 4; s++) by[s] = t + s < count ? slopes[t + s] : 0;
        for (ptrdiff_t i = 0; i < n; i++)
            out[i] += factors[i] * (by[0] * a[i] + by[1] * b[i] + by[2] * c[i] + by[3] * d[i]);
    }
}

BHD_DISPATCH static double vg_accumulate(
    float *__restrict out, float u, const float *x, ptrdiff_t n
) {
    float sum[BHD_LANES] = {0};
    BHD_EACH_ROW(i, k, 0, n) {
        out[i + k] = u * out[i + k] + x[i + k];
        sum[k] += out[i + k];
    }
    return bhd_add_single_lanes(sum);
}

BHD_DISPATCH static void vg_add_scaled(
    double *__restrict out, const double *m, double u, const float *d, ptrdiff_t n
) {
    for (ptrdiff_t i = 0; i < n; i++) out[i] = m[i] + u * d[i];
}

BHD_DISPATCH static void vg_project(
    double *out, const float *d, const float *r, const float *w, ptrdiff_t n
) {
    out[0] = out[1] = 0;
    BHD_EACH_BLOCK(start, stop, n) {
        float slope[BHD_LANES] = {0}, bend[BHD_LANES] = {0};
        BHD_EACH_ROW(i, k, start, stop) {
            slope[k] += r[i + k] * d[i + k];
            bend[k] += w[i + k] * d[i + k] * d[i + k];
        }
        out[0] += bhd_add_single_lanes(slope), out[1] += bhd_add_single_lanes(bend);
    }
}

#endif
