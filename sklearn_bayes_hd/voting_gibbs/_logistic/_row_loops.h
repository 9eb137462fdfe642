/* The loops over rows. Every length is a multiple of BHD_LANES. */
#ifndef VG_ROW_LOOPS_H
#define VG_ROW_LOOPS_H

#include "_numerics/_softmax.h"

/* A product of this many factors in [1, 2] cannot overflow. */
#define VG_PRODUCT_ROWS 512

BHD_INLINE double vg_product(const double *x) {
    return ((x[0] * x[4]) * (x[2] * x[6])) * ((x[1] * x[5]) * (x[3] * x[7]));
}

BHD_DISPATCH static double vg_weigh(
    double *__restrict out, const double *w, const double *x, ptrdiff_t n
) {
    double sum[BHD_LANES] = {0};
    for (ptrdiff_t i = 0; i < n; i += BHD_LANES) BHD_EACH_LANE(k) {
        out[i + k] = w[i + k] * x[i + k];
        sum[k] += out[i + k] * x[i + k];
    }
    return bhd_add_lanes(sum);
}

/* Columns go four at a time, which keeps the adders busy. The last one fills a gap. */
#define VG_COLUMN(t) (columns + n * slots[(t) < count ? (t) : count - 1])

BHD_DISPATCH static void vg_dots(
    double *__restrict out, const double *x, const double *columns,
    const ptrdiff_t *slots, ptrdiff_t count, ptrdiff_t n
) {
    for (ptrdiff_t t = 0; t < count; t += 4) {
        const double *a = VG_COLUMN(t), *b = VG_COLUMN(t + 1);
        const double *c = VG_COLUMN(t + 2), *d = VG_COLUMN(t + 3);
        double xa[BHD_LANES] = {0}, xb[BHD_LANES] = {0};
        double xc[BHD_LANES] = {0}, xd[BHD_LANES] = {0};
        for (ptrdiff_t i = 0; i < n; i += BHD_LANES) BHD_EACH_LANE(k) {
            xa[k] += x[i + k] * a[i + k], xb[k] += x[i + k] * b[i + k];
            xc[k] += x[i + k] * c[i + k], xd[k] += x[i + k] * d[i + k];
        }
        out[t] = bhd_add_lanes(xa);
        if (t + 1 < count) out[t + 1] = bhd_add_lanes(xb);
        if (t + 2 < count) out[t + 2] = bhd_add_lanes(xc);
        if (t + 3 < count) out[t + 3] = bhd_add_lanes(xd);
    }
}

BHD_DISPATCH static void vg_combine(
    double *__restrict out, const double *columns, const ptrdiff_t *slots,
    const double *slopes, ptrdiff_t count, ptrdiff_t n
) {
    memset(out, 0, n * sizeof(double));
    for (ptrdiff_t t = 0; t < count; t += 4) {
        const double *a = VG_COLUMN(t), *b = VG_COLUMN(t + 1);
        const double *c = VG_COLUMN(t + 2), *d = VG_COLUMN(t + 3);
        double by[4];
        for (int s = 0; s < 4; s++) by[s] = t + s < count ? slopes[t + s] : 0;
        for (ptrdiff_t i = 0; i < n; i += BHD_LANES) BHD_EACH_LANE(k)
            out[i + k] += (by[0] * a[i + k] + by[1] * b[i + k])
                + (by[2] * c[i + k] + by[3] * d[i + k]);
    }
}

BHD_DISPATCH static void vg_add_scaled(
    double *__restrict out, const double *m, double u, const double *d, ptrdiff_t n
) {
    for (ptrdiff_t i = 0; i < n; i += BHD_LANES)
        BHD_EACH_LANE(k) out[i + k] = m[i + k] + u * d[i + k];
}

BHD_DISPATCH static void vg_to_single(
    float *__restrict r_out, float *__restrict w_out, double *totals, const double *r,
    const double *w, const double *signs, ptrdiff_t n
) {
    const double least = 1e-18; /* Subnormal products would be slow. */
    double r_sum[BHD_LANES] = {0}, w_sum[BHD_LANES] = {0};
    for (ptrdiff_t i = 0; i < n; i += BHD_LANES) BHD_EACH_LANE(k) {
        double residual = signs[i + k] * (r[i + k] + least), weight = w[i + k] + least;
        r_out[i + k] = (float)residual, w_out[i + k] = (float)weight;
        r_sum[k] += residual, w_sum[k] += weight;
    }
    totals[0] = bhd_add_lanes(w_sum), totals[1] = bhd_add_lanes(r_sum);
}

/* Sum log sigmoid(m + u d) and, if `derivatives` is given, its slope and curvature.
   log sigmoid(x) = min(x, 0) - log(1 + exp(-|x|)), and one log serves a block of rows.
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
    double linear[BHD_LANES] = {0}, logs = 0;
    for (ptrdiff_t start = 0; start < n; start += VG_PRODUCT_ROWS) {
        ptrdiff_t stop = start + VG_PRODUCT_ROWS < n ? start + VG_PRODUCT_ROWS : n;
        double product[BHD_LANES];
        BHD_EACH_LANE(k) product[k] = 1;
        for (ptrdiff_t i = start; i < stop; i += BHD_LANES) BHD_EACH_LANE(k) {
            double decay = bhd_floored_exp(-fabs(m[i + k])), likelier = 1 / (1 + decay);
            linear[k] += 0.5 * (m[i + k] - fabs(m[i + k]));
            product[k] *= 1 + decay;
            r[i + k] = 0.5 - copysign(likelier - 0.5, m[i + k]);
            w[i + k] = likelier * likelier * decay;
        }
        logs += log(vg_product(product));
    }
    return bhd_add_lanes(linear) - logs;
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
