/* Sums of exponentials: log-add-exp, the softmax, and each class against its rivals. */
#ifndef BHD_SOFTMAX_H
#define BHD_SOFTMAX_H

#include "_lanes.h"

/* Finite, so that it can be subtracted from itself. */
#define BHD_LOG_ZERO (-1e300)

/* exp(x), floored far below rounding error beside 1, since subnormal products are slow. */
BHD_INLINE double bhd_floored_exp(double x) { return bhd_exp(x < -100.0 ? -100.0 : x); }

/* log(exp(a) + exp(b)) */
BHD_INLINE double bhd_log_sum(double a, double b) {
    return (a > b ? a : b) + bhd_log(1 + bhd_floored_exp(-fabs(a - b)));
}

BHD_DISPATCH static void bhd_accumulate_log_sum(
    double *__restrict out, double a, const double *__restrict x, ptrdiff_t n
) {
    for (ptrdiff_t i = 0; i < n; i++) out[i] = bhd_log_sum(out[i], a * x[i]);
}

BHD_DISPATCH static void bhd_softmax(
    double *__restrict x, ptrdiff_t n_classes, ptrdiff_t n, double *__restrict scratch
) {
    if (n_classes == 2) { /* One exp does for both classes. */
        for (ptrdiff_t i = 0; i < n; i++) {
            double odds = bhd_exp(x[n + i] - x[i]);
            x[i] = 1 / (1 + odds);
            x[n + i] = odds * x[i];
        }
        return;
    }
    double *end = x + n_classes * n;
    for (ptrdiff_t i = 0; i < n; i++) scratch[i] = x[i];
    for (double *row = x; row < end; row += n)
        for (ptrdiff_t i = 0; i < n; i++)
            scratch[i] = row[i] > scratch[i] ? row[i] : scratch[i];
    for (double *row = x; row < end; row += n)
        for (ptrdiff_t i = 0; i < n; i++) row[i] = bhd_exp(row[i] - scratch[i]);
    for (ptrdiff_t i = 0; i < n; i++) scratch[i] = 0;
    for (double *row = x; row < end; row += n)
        for (ptrdiff_t i = 0; i < n; i++) scratch[i] += row[i];
    for (double *row = x; row < end; row += n)
        for (ptrdiff_t i = 0; i < n; i++) row[i] /= scratch[i];
}

#endif
