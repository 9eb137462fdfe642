/* The mixture's two inner loops. They are C so that they can be dispatched by CPU. */
#ifndef BHD_BETA_BERNOULLI_H
#define BHD_BETA_BERNOULLI_H

#include "_numerics/_vector_math.h"

#define BHD_BLOCK 128
#define BHD_PRODUCTS (BHD_BLOCK / 8) /* a product of eight ratios stays in range */

/* A component, as one case sees it: the counts include the case if `own` is 1. */
typedef struct { const double *ones; double size, own; } bhd_component;

/* How many other members agree with the case on feature j. */
BHD_INLINE double bhd_agreeing(bhd_component c, ptrdiff_t j, double x) {
    return (1 - x) * c.size + (2 * x - 1) * c.ones[j] - c.own;
}

/* The sum over features of log(agreeing + prior) in `b`, less the same in `a`.
   `width` is a multiple of BHD_BLOCK. */
BHD_DISPATCH static double bhd_agreement_log_ratio(
    const float *row, const double *prior_one, const double *prior_zero,
    ptrdiff_t width, bhd_component a, bhd_component b
) {
    double sums[BHD_PRODUCTS] = {0};
    for (ptrdiff_t start = 0; start < width; start += BHD_BLOCK) {
        /* Flat loops of fixed length: compilers do not vectorize the nested form. */
        double ratios[BHD_BLOCK];
        for (ptrdiff_t i = 0; i < BHD_BLOCK; i++) {
            ptrdiff_t j = start + i;
            double x = row[j], prior = x * prior_one[j] + (1 - x) * prior_zero[j];
            ratios[i] = (bhd_agreeing(b, j, x) + prior) / (bhd_agreeing(a, j, x) + prior);
        }
        for (int i = 0; i < BHD_BLOCK / 2; i++) ratios[i] *= ratios[i + BHD_BLOCK / 2];
        for (int i = 0; i < BHD_BLOCK / 4; i++) ratios[i] *= ratios[i + BHD_BLOCK / 4];
        for (int i = 0; i < BHD_PRODUCTS; i++)
            sums[i] += bhd_log(ratios[i] * ratios[i + BHD_PRODUCTS]);
    }
    double total = 0;
    for (int lane = 0; lane < BHD_PRODUCTS; lane++) total += sums[lane];
    return total;
}

/* Gamma(x) = Gamma(x + 6) / bhd_rise(x), and Stirling's series is good to 1e-10 from 6. */
BHD_INLINE double bhd_rise(double x) {
    double y = x * (x + 5);
    return y * (y + 4) * (y + 6);
}

/* log Gamma(x + 6), less a linear term that cancels from every ratio below. */
BHD_INLINE double bhd_stirling(double x) {
    double r = 1 / (x + 6), r2 = r * r;
    return (x + 5.5) * bhd_log(x + 6)
        + r * (1.0 / 12 - r2 * (1.0 / 360 - r2 * (1.0 / 1260 - r2 * (1.0 / 1680))));
}

/* Each feature's log probability given the labels, its theta and alpha: the sum over
   components of log B(a + ones, b + zeros) - log B(a, b), with a = alpha theta and
   b = alpha (1 - theta). */
BHD_DISPATCH static void bhd_log_marginals(
    const double *ones0, const double *ones1, const double *theta, ptrdiff_t k,
    double size0, double size1, double alpha, double *out
) {
    double shared = 2 * bhd_stirling(alpha)
        - bhd_stirling(alpha + size0) - bhd_stirling(alpha + size1)
        + bhd_log(bhd_rise(alpha + size0) * bhd_rise(alpha + size1)
                  / (bhd_rise(alpha) * bhd_rise(alpha)));
    for (ptrdiff_t j = 0; j < k; j++) {
        double a = alpha * theta[j], b = alpha * (1 - theta[j]);
        double a0 = a + ones0[j], b0 = b + (size0 - ones0[j]);
        double a1 = a + ones1[j], b1 = b + (size1 - ones1[j]);
        double prior = bhd_rise(a) * bhd_rise(b);
        double posterior = bhd_rise(a0) * bhd_rise(b0) * bhd_rise(a1) * bhd_rise(b1);
        out[j] = shared + bhd_log(prior * prior / posterior)
            + bhd_stirling(a0) + bhd_stirling(b0) + bhd_stirling(a1) + bhd_stirling(b1)
            - 2 * (bhd_stirling(a) + bhd_stirling(b));
    }
}

#endif
