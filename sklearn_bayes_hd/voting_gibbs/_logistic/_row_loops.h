/* The loops over rows. Every length is a multiple of BHD_LANES. */
#ifndef VG_ROW_LOOPS_H
#define VG_ROW_LOOPS_H

#include "_numerics/_softmax.h"

/* A product of this many factors in [1, 2] cannot overflow. */
#define VG_PRODUCT_ROWS 512

BHD_INLINE double vg_product(const double *x) {
    return ((x[0] * x[4]) * (x[2] * x[6])) * ((x[1] * x[5]) * (x[3] * x[7]));
}

BHD_DISPATCH static double vg_weighted_dot(
    const double *w, const double *x, const double *y, ptrdiff_t n
) {
    double sum[BHD_LANES] = {0};
    for (ptrdiff_t i = 0; i < n; i += BHD_LANES)
        BHD_EACH_LANE(k) sum[k] += w[i + k] * x[i + k] * y[i + k];
    return bhd_add_lanes(sum);
}

BHD_DISPATCH static void vg_add_scaled(
    double *__restrict out, double a, const double *__restrict x, ptrdiff_t n
) {
    for (ptrdiff_t i = 0; i < n; i += BHD_LANES)
        BHD_EACH_LANE(k) out[i + k] += a * x[i + k];
}

/* Sum log sigmoid(m + u d) and, if `derivatives` is given, its slope and curvature.
   Testing the margin's sign would keep the loop from being vectorized. */
BHD_INLINE double vg_logistic_sums(
    const double *m, const double *d, double u, ptrdiff_t n, double *derivatives
) {
    double linear[BHD_LANES] = {0}, slope[BHD_LANES] = {0}, bend[BHD_LANES] = {0};
    double logs = 0;
    for (ptrdiff_t start = 0; start < n; start += VG_PRODUCT_ROWS) {
        ptrdiff_t stop = start + VG_PRODUCT_ROWS < n ? start + VG_PRODUCT_ROWS : n;
        double product[BHD_LANES];
        BHD_EACH_LANE(k) product[k] = 1;
        for (ptrdiff_t i = start; i < stop; i += BHD_LANES) BHD_EACH_LANE(k) {
            double margin = m[i + k] + u * d[i + k];
            double decay = bhd_floored_exp(-fabs(margin));
            linear[k] += 0.5 * (margin - fabs(margin));
            product[k] *= 1 + decay;
            if (derivatives) {
                double likelier = 1 / (1 + decay), other = decay * likelier;
                slope[k] += d[i + k] * (0.5 - copysign(likelier - 0.5, margin));
                bend[k] += d[i + k] * d[i + k] * likelier * other;
            }
        }
        logs += log(vg_product(product));
    }
    if (derivatives)
        derivatives[0] = bhd_add_lanes(slope), derivatives[1] = bhd_add_lanes(bend);
    return bhd_add_lanes(linear) - logs;
}

BHD_DISPATCH static double vg_log_likelihood(
    const double *m, const double *d, double u, ptrdiff_t n
) {
    return vg_logistic_sums(m, d, u, n, NULL);
}

BHD_DISPATCH static double vg_expand_log_likelihood(
    const double *m, const double *d, double u, ptrdiff_t n, double *derivatives
) {
    double found[2], value = vg_logistic_sums(m, d, u, n, found);
    derivatives[0] = found[0], derivatives[1] = found[1];
    return value;
}

BHD_DISPATCH static double vg_expand_rows(
    const double *m, double *__restrict r, double *__restrict w, ptrdiff_t n
) {
    for (ptrdiff_t i = 0; i < n; i += BHD_LANES) BHD_EACH_LANE(k) {
        double decay = bhd_floored_exp(-fabs(m[i + k])), likelier = 1 / (1 + decay);
        r[i + k] = 0.5 - copysign(likelier - 0.5, m[i + k]);
        w[i + k] = likelier * likelier * decay;
    }
    return vg_logistic_sums(m, m, 0, n, NULL);
}

BHD_DISPATCH static void vg_project(
    double *out, const double *d, const double *r, const double *w, ptrdiff_t n
) {
    double slope[BHD_LANES] = {0}, bend[BHD_LANES] = {0};
    for (ptrdiff_t i = 0; i < n; i += BHD_LANES) BHD_EACH_LANE(k) {
        slope[k] += r[i + k] * d[i + k];
        bend[k] += w[i + k] * d[i + k] * d[i + k];
    }
    out[0] = bhd_add_lanes(slope), out[1] = bhd_add_lanes(bend);
}

#endif
