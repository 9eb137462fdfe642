/* Loops along a row, over a tile of columns. */
#include <math.h>

#include "_numerics/_vector_math.h"

#define BHD_TILE 128
#define BHD_KNOTS 12

/* 0 up to the first knot, 1 at the second, and the middle of tied knots. */
BHD_DISPATCH static void bhd_positions(
    const double *__restrict x, const double (*__restrict knots)[BHD_TILE], ptrdiff_t n,
    float *__restrict out
) {
    double n_below[BHD_TILE], n_equal[BHD_TILE], lower[BHD_TILE], upper[BHD_TILE];
    for (ptrdiff_t j = 0; j < n; j++) {
        n_below[j] = n_equal[j] = 0;
        lower[j] = knots[0][j];
        upper[j] = knots[BHD_KNOTS - 1][j];
    }
    for (int k = 0; k < BHD_KNOTS; k++) {
        for (ptrdiff_t j = 0; j < n; j++) {
            double knot = knots[k][j];
            double below = knot < x[j] ? knot : -INFINITY, above = knot < x[j] ? INFINITY : knot;
            n_below[j] += knot < x[j] ? 1.0 : 0.0;
            n_equal[j] += knot == x[j] ? 1.0 : 0.0;
            lower[j] = below > lower[j] ? below : lower[j];
            upper[j] = above < upper[j] ? above : upper[j];
        }
    }
    for (ptrdiff_t j = 0; j < n; j++) {
        double place = n_below[j] - (upper[j] - x[j]) / (upper[j] - lower[j]);
        double tied = n_below[j] + (n_equal[j] - 1) / 2;
        place = n_below[j] == 0 ? 0 : place;
        place = n_below[j] == BHD_KNOTS ? BHD_KNOTS - 1 : place;
        lower[j] = n_equal[j] > 0 ? tied : place;
    }
    for (ptrdiff_t j = 0; j < n; j++) {
        /* Single precision holds these steps and their differences exactly. */
        float step = (float)(int)(lower[j] * 1024 + 0.4) / 1024, value = (float)x[j];
        out[j] = value == value ? step : value;
    }
}

/* Each column's ends and weight, and then its sums about an origin. NaN adds nothing. */
BHD_DISPATCH static void bhd_add_extent(
    const double *__restrict x, double weight, ptrdiff_t n, double *__restrict low,
    double *__restrict high, double *__restrict known
) {
    for (ptrdiff_t j = 0; j < n; j++) {
        low[j] = x[j] < low[j] ? x[j] : low[j];
        high[j] = x[j] > high[j] ? x[j] : high[j];
        known[j] += x[j] == x[j] ? weight : 0;
    }
}

BHD_DISPATCH static void bhd_add_deviations(
    const double *__restrict x, double weight, ptrdiff_t n, const double *__restrict factor,
    const double *__restrict origin, const double *__restrict mean, int is_squared,
    double *__restrict total
) {
    for (ptrdiff_t j = 0; j < n; j++) {
        double deviation = factor[j] * x[j] - origin[j] - mean[j];
        double term = weight * deviation * (is_squared ? deviation : 1);
        total[j] += x[j] == x[j] ? term : 0;
    }
}
