/* The loops over rows. Every length is a multiple of BHD_LANES.

   The margins are double. All else is single, like the columns: a vector holds twice
   as many, and a row's term is off by no more than storing X makes it, about 1e-7. */
#ifndef VG_ROW_LOOPS_H
#define VG_ROW_LOOPS_H

#include "voting_gibbs/_column_loops.h"

/* Lanes pass to a double total after this many rows, before their rounding adds up or
   their product of factors in [1, 2] overflows. */
#define VG_BLOCK_ROWS 512
#define VG_EACH_BLOCK(start, stop, n) \
    for (ptrdiff_t start = 0, stop; \
         stop = start + VG_BLOCK_ROWS < n ? start + VG_BLOCK_ROWS : n, start < n; start = stop)
#define VG_EACH_ROW(i, k, start, stop) \
    for (ptrdiff_t i = start; i < stop; i += BHD_LANES) BHD_EACH_LANE(k)

BHD_INLINE double vg_log_product(const float *x) {
    double pairs[4];
    for (int k = 0; k < 4; k++) pairs[k] = (double)x[k] * x[k + 4];
    return log((pairs[0] * pairs[2]) * (pairs[1] * pairs[3]));
}

/* These choose between floats by their bits. GCC turns comparisons into branches here,
   and then cannot vectorize. */
BHD_INLINE int32_t vg_bits(float x) { int32_t b; memcpy(&b, &x, 4); return b; }
BHD_INLINE float vg_from_bits(int32_t b) { float x; memcpy(&x, &b, 4); return x; }

/* min(|x|, most) */
BHD_INLINE float vg_size(float x, float most) {
    int32_t size = vg_bits(x) & INT32_MAX, limit = vg_bits(most);
    return vg_from_bits(size < limit ? size : limit);
}

/* x < 0 ? a : b */
BHD_INLINE float vg_by_sign(float x, float a, float b) {
    int32_t mask = -(vg_bits(x) < 0);
    return vg_from_bits((vg_bits(a) & mask) | (vg_bits(b) & ~mask));
}

/* min(x, 0), kept finite so that sums of it can be compared. */
BHD_INLINE float vg_shortfall(float x) { return -vg_by_sign(x, vg_size(x, 1e30f), 0); }

/* exp(-|x|), floored far below rounding error beside 1, since subnormals are slow. */
BHD_INLINE float vg_decay(float x) {
    const float rounder = 12583039.0f; /* Adding 1.5 * 2^23 + 127 leaves an exponent. */
    float size = vg_size(x, 36), shifted = rounder - size * 1.44269504f;
    float r = (rounder - shifted) * 0.693147181f - size, r2 = r * r;
    /* Of all such polynomials, the nearest to exp on |r| <= log(2) / 2: within 1e-7 */
    float high = (0.499991483f + r * 0.166676376f) + r2 * (0.0418980974f + r * 0.00829028171f);
    return ((1 + r * 0.999999707f) + r2 * high)
        * vg_from_bits((int32_t)((uint32_t)vg_bits(shifted) << 23));
}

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
    VG_EACH_BLOCK(start, stop, n) for (ptrdiff_t t = 0; t < count; t += 4) {
        const float *a = VG_COLUMN(t), *b = VG_COLUMN(t + 1);
        const float *c = VG_COLUMN(t + 2), *d = VG_COLUMN(t + 3);
        float xa[BHD_LANES] = {0}, xb[BHD_LANES] = {0};
        float xc[BHD_LANES] = {0}, xd[BHD_LANES] = {0};
        VG_EACH_ROW(i, k, start, stop) {
            xa[k] += x[i + k] * a[i + k], xb[k] += x[i + k] * b[i + k];
            xc[k] += x[i + k] * c[i + k], xd[k] += x[i + k] * d[i + k];
        }
        out[t] += vg_add_lanes(xa);
        if (t + 1 < count) out[t + 1] += vg_add_lanes(xb);
        if (t + 2 < count) out[t + 2] += vg_add_lanes(xc);
        if (t + 3 < count) out[t + 3] += vg_add_lanes(xd);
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
    VG_EACH_ROW(i, k, 0, n) {
        out[i + k] = u * out[i + k] + x[i + k];
        sum[k] += out[i + k];
    }
    return vg_add_lanes(sum);
}

BHD_DISPATCH static void vg_add_scaled(
    double *__restrict out, const double *m, double u, const float *d, ptrdiff_t n
) {
    for (ptrdiff_t i = 0; i < n; i++) out[i] = m[i] + u * d[i];
}

/* Sum log sigmoid(m + u d) and, if `derivatives` is given, its slope and curvature.
   log sigmoid(x) = min(x, 0) - log(1 + exp(-|x|)), and one log serves a block of rows. */
BHD_INLINE double vg_logistic_sums(
    const double *m, const float *d, double u, ptrdiff_t n, double *derivatives
) {
    double total = 0;
    if (derivatives) derivatives[0] = derivatives[1] = 0;
    VG_EACH_BLOCK(start, stop, n) {
        float linear[BHD_LANES] = {0}, slope[BHD_LANES] = {0}, bend[BHD_LANES] = {0};
        float product[BHD_LANES];
        BHD_EACH_LANE(k) product[k] = 1;
        VG_EACH_ROW(i, k, start, stop) {
            float margin = (float)(m[i + k] + u * d[i + k]), decay = vg_decay(margin);
            linear[k] += vg_shortfall(margin);
            product[k] *= 1 + decay;
            if (derivatives) {
                float likelier = 1 / (1 + decay), other = decay * likelier;
                slope[k] += d[i + k] * vg_by_sign(margin, likelier, other);
                bend[k] += d[i + k] * d[i + k] * likelier * other;
            }
        }
        total += vg_add_lanes(linear) - vg_log_product(product);
        if (derivatives)
            derivatives[0] += vg_add_lanes(slope), derivatives[1] += vg_add_lanes(bend);
    }
    return total;
}

BHD_DISPATCH static double vg_log_likelihood(
    const double *m, const float *d, double u, ptrdiff_t n
) {
    return vg_logistic_sums(m, d, u, n, NULL);
}

BHD_DISPATCH static double vg_expand_log_likelihood(
    const double *m, const float *d, double u, ptrdiff_t n, double *derivatives
) {
    double found[2], value = vg_logistic_sums(m, d, u, n, found);
    derivatives[0] = found[0], derivatives[1] = found[1];
    return value;
}

BHD_DISPATCH static double vg_expand_rows(
    const double *m, const float *signs, float *__restrict r, float *__restrict w,
    ptrdiff_t n, double *total_bend
) {
    double total = 0;
    float bend[BHD_LANES] = {0};
    VG_EACH_BLOCK(start, stop, n) {
        float linear[BHD_LANES] = {0}, product[BHD_LANES];
        BHD_EACH_LANE(k) product[k] = 1;
        VG_EACH_ROW(i, k, start, stop) {
            float margin = (float)m[i + k], decay = vg_decay(margin);
            float likelier = 1 / (1 + decay), other = decay * likelier;
            linear[k] += vg_shortfall(margin);
            product[k] *= 1 + decay;
            r[i + k] = signs[i + k] * vg_by_sign(margin, likelier, other);
            w[i + k] = likelier * other;
            bend[k] += w[i + k];
        }
        total += vg_add_lanes(linear) - vg_log_product(product);
    }
    *total_bend = vg_add_lanes(bend);
    return total;
}

BHD_DISPATCH static void vg_project(
    double *out, const float *d, const float *signs, const float *r, const float *w,
    ptrdiff_t n
) {
    out[0] = out[1] = 0;
    VG_EACH_BLOCK(start, stop, n) {
        float slope[BHD_LANES] = {0}, bend[BHD_LANES] = {0};
        VG_EACH_ROW(i, k, start, stop) {
            slope[k] += signs[i + k] * r[i + k] * d[i + k];
            bend[k] += w[i + k] * d[i + k] * d[i + k];
        }
        out[0] += vg_add_lanes(slope), out[1] += vg_add_lanes(bend);
    }
}

#endif
