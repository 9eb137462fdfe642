/* The vectorized loops over rows. Class-by-row arrays are in C order. */
#ifndef BHD_LOGISTIC_H
#define BHD_LOGISTIC_H

#include "_numerics/_softmax.h"

BHD_INLINE double bhd_softplus(double x) { return bhd_log_sum(x, 0); }

/* Weighted sums of p and p (1 - p), with p = expit(x). Reads whole lanes, past n. */
BHD_DISPATCH static void bhd_binomial_moments(
    const double *x, const double *copies, ptrdiff_t n, double *mean, double *variance
) {
    double means[BHD_LANES] = {0}, variances[BHD_LANES] = {0};
    for (ptrdiff_t i = 0; i < n; i += BHD_LANES) {
        BHD_EACH_LANE(j) {
            double odds = bhd_floored_exp(-fabs(x[i + j]));
            double likelier = 1 / (1 + odds), rarer = odds * likelier;
            means[j] += copies[i + j] * (x[i + j] > 0 ? likelier : rarer);
            variances[j] += copies[i + j] * likelier * rarer;
        }
    }
    *mean = bhd_add_lanes(means);
    *variance = bhd_add_lanes(variances);
}

/* The weighted sum of softplus(x + shift). Reads whole lanes, past n. */
BHD_DISPATCH static double bhd_softplus_sum(
    const double *x, const double *copies, ptrdiff_t n, double shift
) {
    double sums[BHD_LANES] = {0};
    for (ptrdiff_t i = 0; i < n; i += BHD_LANES) {
        BHD_EACH_LANE(j) sums[j] += copies[i + j] * bhd_softplus(x[i + j] + shift);
    }
    return bhd_add_lanes(sums);
}

/* The multinomial log-likelihood of n rows, a whole number of lanes. A single logit is
   that of the second of two classes. */
BHD_DISPATCH static double bhd_log_likelihood(
    const double *logits, const double *successes, const double *copies,
    ptrdiff_t n_logits, ptrdiff_t n
) {
    double sums[BHD_LANES] = {0};
    for (ptrdiff_t i = 0; i < n; i += BHD_LANES) {
        const double *x = logits + i, *y = successes + i, *w = copies + i;
        if (n_logits == 1) {
            BHD_EACH_LANE(j) sums[j] += y[j] * x[j] - w[j] * bhd_softplus(x[j]);
            continue;
        }
        double top[BHD_LANES], total[BHD_LANES] = {0};
        BHD_EACH_LANE(j) top[j] = x[j];
        for (ptrdiff_t k = n; k < n * n_logits; k += n) {
            BHD_EACH_LANE(j) top[j] = x[k + j] > top[j] ? x[k + j] : top[j];
        }
        for (ptrdiff_t k = 0; k < n * n_logits; k += n) {
            BHD_EACH_LANE(j) {
                sums[j] += y[k + j] * (x[k + j] - top[j]);
                total[j] += bhd_floored_exp(x[k + j] - top[j]);
            }
        }
        BHD_EACH_LANE(j) sums[j] -= w[j] * bhd_log(total[j]);
    }
    return bhd_add_lanes(sums);
}

#endif
