/* Sums' conditional densities, at evenly spaced values of u = asinh(sum / unit).

   A batch has a sum in each vector lane. Its weights are in single precision, which
   doubles the lanes. */
#ifndef BHD_LATTICE_H
#define BHD_LATTICE_H

#include "_numerics/_lanes.h"

#define BHD_BATCH 16

/* The range |u| < 9 is cut into cells, and a lattice has a point in each. */
#define BHD_POINTS 18
#define BHD_HALF_WIDTH 9.0

/* Larger sums get no weight, since rounding would shift their logits. */
#define BHD_LARGEST_SUM 500.0f
/* Beside a total above this, the weights that underflow or are clamped are nothing. */
#define BHD_LEAST_TOTAL 1e-25f

#if defined(__GNUC__) && !defined(__clang__)
#define BHD_EACH_SUM(k) _Pragma("GCC unroll 2") for (int k = 0; k < BHD_BATCH; k++)
#else
#define BHD_EACH_SUM(k) for (int k = 0; k < BHD_BATCH; k++)
#endif
#define BHD_EACH_POINT(j) for (int j = 0; j < BHD_POINTS; j++)

typedef struct {
    /* exp(u) and exp(-u) at the start of each cell, and at the end of the last */
    float rises[BHD_POINTS + 1], falls[BHD_POINTS + 1];
} bhd_cells;

typedef struct {
    /* Each lane's unit, and its old and new scales in that unit */
    const double *units, *olds, *news;
    /* `depth` rows for each lane, as indices into the logits and the signs */
    const int32_t *slots;
    ptrdiff_t depth;
} bhd_batch;

BHD_INLINE void bhd_fill_cells(bhd_cells *cells) {
    for (int j = 0; j <= BHD_POINTS; j++) {
        double u = BHD_HALF_WIDTH * (2.0 * j / BHD_POINTS - 1);
        cells->rises[j] = (float)exp(u);
        cells->falls[j] = (float)exp(-u);
    }
}

BHD_INLINE float bhd_clamp(float x, float least, float most) {
    x = x > least ? x : least;
    return x < most ? x : most;
}

/* Redraw each sum from its lattice under the new scale, with a uniform variate, and update
   the logits. Return the product of the ratios of each lattice's new total to its old.

   A slot's sign is -1 for a success, +1 for a failure, and 0 if it only pads a lane. */
BHD_DISPATCH static double bhd_redraw_batch(
    const bhd_cells *__restrict cells, const bhd_batch *__restrict batch,
    const float *__restrict variates, const float *__restrict signs,
    double *__restrict sums, double *__restrict logits
) {
    float units[BHD_BATCH], olds[BHD_BATCH], news[BHD_BATCH];
    float rises[BHD_BATCH], ups[BHD_BATCH], downs[BHD_BATCH];
    float sinhs[BHD_POINTS][BHD_BATCH], points[BHD_POINTS][BHD_BATCH];
    float inverses[BHD_POINTS][BHD_BATCH]; /* 1 / likelihood, which may be infinite */
    double values[BHD_BATCH];

    /* 1. Find exp(u - the start of its cell), and from it the lattice. */
    BHD_EACH_SUM(k) values[k] = sums[k] / batch->units[k];
    BHD_EACH_SUM(k) {
        float z = (float)values[k], rise = fabsf(z) + sqrtf(1 + z * z);
        rises[k] = z < 0 ? 1 / rise : rise;
        units[k] = (float)batch->units[k];
        olds[k] = (float)batch->olds[k];
        news[k] = (float)batch->news[k];
        ups[k] = 1;
    }
    BHD_EACH_POINT(j) BHD_EACH_SUM(k) {
        float offset = rises[k] * cells->falls[j];
        ups[k] = offset >= 1 ? offset : ups[k];
    }
    BHD_EACH_SUM(k) {
        downs[k] = 0.5f / ups[k];
        ups[k] *= 0.5f;
    }
    BHD_EACH_POINT(j) BHD_EACH_SUM(k) {
        sinhs[j][k] = ups[k] * cells->rises[j] - downs[k] * cells->falls[j];
        float sum = units[k] * sinhs[j][k];
        points[j][k] = fabsf(sum) <= BHD_LARGEST_SUM ? sum : 0;
        inverses[j][k] = fabsf(sum) <= BHD_LARGEST_SUM ? 1 : INFINITY;
    }

    /* 2. 1 / P(label) = 1 + exp(sign (logit without the sum + sum)) */
    for (ptrdiff_t i = 0; i < batch->depth; i++) {
        const int32_t *slots = batch->slots + i * BHD_BATCH;
        float slopes[BHD_BATCH], starts[BHD_BATCH];
        BHD_EACH_SUM(k) {
            slopes[k] = signs[slots[k]];
            float rest = (float)(logits[slots[k]] - sums[k]);
            starts[k] = slopes[k] != 0 ? slopes[k] * rest : -100;
        }
        BHD_EACH_POINT(j) BHD_EACH_SUM(k) {
            float odds = bhd_single_exp(bhd_clamp(starts[k] + slopes[k] * points[j][k], -28, 83));
            inverses[j][k] += inverses[j][k] * odds;
        }
    }

    /* 3. Under the scale r unit, u has the density r cosh(u) / (pi (r^2 + sinh(u)^2)). */
    float old_totals[BHD_BATCH] = {0}, new_totals[BHD_BATCH] = {0};
    float totals_before[BHD_POINTS][BHD_BATCH];
    BHD_EACH_POINT(j) BHD_EACH_SUM(k) {
        float cosh = ups[k] * cells->rises[j] + downs[k] * cells->falls[j];
        float square = sinhs[j][k] * sinhs[j][k];
        totals_before[j][k] = new_totals[k];
        old_totals[k] += cosh / ((olds[k] * olds[k] + square) * inverses[j][k]);
        new_totals[k] += cosh / ((news[k] * news[k] + square) * inverses[j][k]);
    }

    /* 4. Draw the last point whose forerunners' total is within a uniform level. */
    float levels[BHD_BATCH], drawn[BHD_BATCH], ratios[BHD_BATCH];
    BHD_EACH_SUM(k) {
        float least = old_totals[k] < new_totals[k] ? old_totals[k] : new_totals[k];
        int is_redrawn = (batch->depth > 0) & (least > BHD_LEAST_TOTAL)
            & (rises[k] >= cells->rises[0]) & (rises[k] < cells->rises[BHD_POINTS])
            & (fabsf((float)sums[k]) <= BHD_LARGEST_SUM);
        ratios[k] = is_redrawn ? new_totals[k] / old_totals[k] : 0;
        levels[k] = new_totals[k] * variates[k];
        drawn[k] = 0;
    }
    BHD_EACH_POINT(j) BHD_EACH_SUM(k) {
        drawn[k] = totals_before[j][k] <= levels[k] ? sinhs[j][k] : drawn[k];
    }

    /* 5. A sum that is not redrawn gives the ratio of its prior densities. */
    double shifts[BHD_BATCH], factors[BHD_BATCH], product = 1;
    BHD_EACH_SUM(k) {
        double square = values[k] * values[k], before = batch->olds[k], after = batch->news[k];
        double of_priors = (before * before + square) / (after * after + square);
        double sum = ratios[k] > 0 ? batch->units[k] * drawn[k] : sums[k];
        factors[k] = after / before * (ratios[k] > 0 ? ratios[k] : of_priors);
        shifts[k] = sum - sums[k];
        sums[k] = sum;
    }
    for (ptrdiff_t i = 0; i < batch->depth * BHD_BATCH; i += BHD_BATCH) {
        for (int k = 0; k < BHD_BATCH; k++) logits[batch->slots[i + k]] += shifts[k];
    }
    for (int k = 0; k < BHD_BATCH; k++) product *= factors[k];
    return product;
}

#endif
