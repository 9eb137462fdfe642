/* Sums of w log sigmoid(sign predictor). Every length is a multiple of BHD_LANES.

   The predictors are double. All else is single, like the columns: a vector holds twice
   as many, and a row's term is off by no more than storing X makes it, about 1e-7. */
#ifndef BHD_LOGISTIC_LOOPS_H
#define BHD_LOGISTIC_LOOPS_H

#include "_numerics/_lanes.h"

BHD_INLINE double bhd_log_product(const float *x) {
    double pairs[4];
    for (int k = 0; k < 4; k++) pairs[k] = (double)x[k] * x[k + 4];
    return log((pairs[0] * pairs[2]) * (pairs[1] * pairs[3]));
}

/* These choose between floats by their bits. GCC turns comparisons into branches here,
   and then cannot vectorize. The first is min(|x|, most). */
BHD_INLINE float bhd_size(float x, float most) {
    int32_t size = bhd_single_bits(x) & INT32_MAX, limit = bhd_single_bits(most);
    return bhd_single_from(size < limit ? size : limit);
}

/* x < 0 ? a : b */
BHD_INLINE float bhd_by_sign(float x, float a, float b) {
    int32_t mask = -(bhd_single_bits(x) < 0);
    return bhd_single_from((bhd_single_bits(a) & mask) | (bhd_single_bits(b) & ~mask));
}

/* min(x, 0), kept finite so that sums of it can be compared. */
BHD_INLINE float bhd_shortfall(float x) { return -bhd_by_sign(x, bhd_size(x, 1e30f), 0); }

/* log(1 + x) = 2 atanh(x / (2 + x)), for x in [0, 1]. */
BHD_INLINE float bhd_small_log1p(float x) {
    float s = x / (2 + x), z = s * s, z2 = z * z;
    return s * ((2 + z * (2 / 3.f)) + z2 * ((2 / 5.f + z * (2 / 7.f))
        + z2 * ((2 / 9.f + z * (2 / 11.f)) + z2 * (2 / 13.f))));
}

/* log sigmoid(x) = min(x, 0) - log(1 + exp(-|x|)). Without weights, one log serves a
   block of rows. Each caller passes constants for the flags, and so gets its own loop. */
BHD_INLINE double bhd_logistic_sums(
    const double *predictors, const float *signs, const float *w, const float *d, double u,
    ptrdiff_t n, double *sums, float *__restrict slopes, float *__restrict bends,
    int is_weighted, int is_line, int has_derivatives
) {
    double total = 0, total_slope = 0, total_bend = 0;
    BHD_EACH_BLOCK(start, stop, n) {
        float linear[BHD_LANES] = {0}, slope[BHD_LANES] = {0}, bend[BHD_LANES] = {0};
        float product[BHD_LANES];
        BHD_EACH_LANE(k) product[k] = 1;
        BHD_EACH_ROW(i, k, start, stop) {
            double x = is_line ? predictors[i + k] + u * d[i + k] : predictors[i + k];
            float margin = signs[i + k] * (float)x, decay;
            /* The floor is far below rounding error beside 1, and subnormals are slow. */
            decay = bhd_single_exp(-bhd_size(margin, 36));
            float likelier = 1 / (1 + decay), other = decay * likelier;
            float weight = is_weighted ? w[i + k] : 1;
            float rise = weight * signs[i + k] * bhd_by_sign(margin, likelier, other);
            if (is_weighted) {
                linear[k] += weight * (bhd_shortfall(margin) - bhd_small_log1p(decay));
            } else {
                linear[k] += bhd_shortfall(margin);
                product[k] *= 1 + decay;
            }
            if (!is_line) {
                slopes[i + k] = rise;
                bend[k] += bends[i + k] = weight * likelier * other;
            } else if (has_derivatives) {
                slope[k] += d[i + k] * rise;
                bend[k] += weight * d[i + k] * d[i + k] * likelier * other;
            }
        }
        total += bhd_add_single_lanes(linear) - (is_weighted ? 0 : bhd_log_product(product));
        total_slope += bhd_add_single_lanes(slope), total_bend += bhd_add_single_lanes(bend);
    }
    if (!is_line) sums[0] = total_bend;
    else if (has_derivatives) sums[0] = total_slope, sums[1] = total_bend;
    return total;
}

#define BHD_LOGISTIC(d, u, slopes, bends, is_line, has_derivatives) (w \
    ? bhd_logistic_sums(predictors, signs, w, d, u, n, sums, slopes, bends, \
        1, is_line, has_derivatives) \
    : bhd_logistic_sums(predictors, signs, w, d, u, n, sums, slopes, bends, \
        0, is_line, has_derivatives))

BHD_DISPATCH static double bhd_logistic_line(
    const double *predictors, const float *signs, const float *w, const float *d, double u,
    ptrdiff_t n, double *sums
) {
    return sums ? BHD_LOGISTIC(d, u, NULL, NULL, 1, 1) : BHD_LOGISTIC(d, u, NULL, NULL, 1, 0);
}

BHD_DISPATCH static double bhd_logistic_rows(
    const double *predictors, const float *signs, const float *w, float *__restrict slopes,
    float *__restrict bends, ptrdiff_t n, double *sums
) {
    return BHD_LOGISTIC(NULL, 0, slopes, bends, 0, 1);
}

#endif
