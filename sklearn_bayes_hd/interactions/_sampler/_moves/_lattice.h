/* One sum's conditional density, at evenly spaced values of u = asinh(sum / unit). */
#ifndef BHD_LATTICE_H
#define BHD_LATTICE_H

#include "_numerics/_lanes.h"

/* The range |u| < 9 is cut into 16 cells, and a lattice has a point in each. */
#define BHD_POINTS (2 * BHD_LANES)
#define BHD_HALF_WIDTH 9.0
#define BHD_SPACING (2 * BHD_HALF_WIDTH / BHD_POINTS)

/* Sums beyond this get no weight. Then clamping a logit 50 further out changes no ratio
   of weights by more than rounding, and no product of two odds overflows. */
#define BHD_LARGEST_SUM 300.0

typedef struct {
    double starts[BHD_POINTS], inverse_starts[BHD_POINTS]; /* exp(u) at each cell's start */
    double sums[BHD_POINTS], new_weights[BHD_POINTS];
    double old_total, new_total;
} bhd_lattice;

BHD_INLINE void bhd_open_lattice(bhd_lattice *lattice) {
    for (int j = 0; j < BHD_POINTS; j++) {
        lattice->starts[j] = exp(j * BHD_SPACING - BHD_HALF_WIDTH);
        lattice->inverse_starts[j] = 1 / lattice->starts[j];
    }
}

/* Give each sum exp(u - the start of its cell), or 0 if no lattice passes through it. */
BHD_DISPATCH static void bhd_fill_offsets(
    const double *__restrict sums, const double *__restrict units, ptrdiff_t n,
    double *__restrict offsets
) {
    for (ptrdiff_t i = 0; i < n; i++) {
        double z = fabs(sums[i]) / units[i];
        double u = copysign(bhd_log(z + sqrt(1 + z * z)), sums[i]);
        double offset = bhd_exp(u - BHD_SPACING * floor(u * (1 / BHD_SPACING)));
        offset = fabs(u) < BHD_HALF_WIDTH ? offset : 0;
        offsets[i] = fabs(sums[i]) <= BHD_LARGEST_SUM ? offset : 0;
    }
}

/* Weigh each point under the Cauchy scales unit / growth and unit * growth. The logits
   of the n rows leave the sum out. */
BHD_DISPATCH static void bhd_weigh_lattice(
    bhd_lattice *__restrict out, double offset, double unit, double growth,
    const double *__restrict logits, const double *__restrict successes,
    const double *__restrict copies, ptrdiff_t n
) {
    double sinhs[BHD_POINTS], coshs[BHD_POINTS];
    double factors[2][BHD_POINTS]; /* exp(sum) and exp(-sum) */
    double inverses[BHD_POINTS]; /* 1 / likelihood, which may overflow to infinity */
    double up = 0.5 * offset, down = 0.5 / offset;
    for (int j = 0; j < BHD_POINTS; j++) {
        sinhs[j] = up * out->starts[j] - down * out->inverse_starts[j];
        coshs[j] = up * out->starts[j] + down * out->inverse_starts[j];
        out->sums[j] = unit * sinhs[j];
        factors[0][j] = bhd_exp(out->sums[j]);
        factors[1][j] = 1 / factors[0][j];
        inverses[j] = fabs(out->sums[j]) <= BHD_LARGEST_SUM ? 1 : INFINITY;
    }
    for (ptrdiff_t i = 0; i < n; i++) {
        double x = logits[i], most = BHD_LARGEST_SUM + 50, odds[2];
        odds[0] = bhd_exp(x < -most ? -most : x > most ? most : x);
        odds[1] = 1 / odds[0];
        /* 1 / P(failure) = 1 + exp(x + sum), and 1 / P(success) = 1 + exp(-x - sum) */
        for (double copy = 0; copy < copies[i]; copy++) {
            int label = copy < successes[i];
            for (int j = 0; j < BHD_POINTS; j++) inverses[j] *= 1 + odds[label] * factors[label][j];
        }
    }
    /* Under the scale r unit, u has the density cosh(u) / (pi (r + sinh(u)^2 / r)). */
    double shrinkage = 1 / growth, old_weights[BHD_POINTS], *new_weights = out->new_weights;
    for (int j = 0; j < BHD_POINTS; j++) {
        double before = shrinkage + growth * sinhs[j] * sinhs[j];
        double after = growth + shrinkage * sinhs[j] * sinhs[j];
        double shared = coshs[j] / (before * after * inverses[j]);
        old_weights[j] = shared * after;
        new_weights[j] = shared * before;
    }
    out->old_total = bhd_add_lanes(old_weights) + bhd_add_lanes(old_weights + BHD_LANES);
    out->new_total = bhd_add_lanes(new_weights) + bhd_add_lanes(new_weights + BHD_LANES);
}

/* Choose a point by its new weight, from a uniform variate: a half, then a place in it. */
BHD_INLINE double bhd_draw_from_lattice(const bhd_lattice *lattice, double variate) {
    double level = variate * lattice->new_total, total = 0;
    double lower_half = bhd_add_lanes(lattice->new_weights);
    int is_upper = lower_half <= level, first = is_upper * BHD_LANES, point = first;
    level -= is_upper * lower_half;
    for (int j = 0; j < BHD_LANES - 1; j++) {
        total += lattice->new_weights[first + j];
        point += total <= level;
    }
    return lattice->sums[point];
}

#endif
