/* The loops of prediction. A tile holds VG_TILE_ROWS rows of X, feature by feature: few
   enough that thousands of features stay in cache, and their sums in registers. */
#ifndef VG_TILE_LOOPS_H
#define VG_TILE_LOOPS_H

#include "_numerics/_lanes.h"

#define VG_TILE_ROWS (2 * BHD_LANES)
/* Far enough out to settle any vote, and near enough that no logit overflows. */
#define VG_FARTHEST 1e200

BHD_DISPATCH static void vg_standardize_tile(
    double *__restrict tile, const double *center, const double *scale,
    const double *means, ptrdiff_t n
) {
    for (ptrdiff_t j = 0; j < n; j++)
        for (double *x = tile + j * VG_TILE_ROWS, *end = x + VG_TILE_ROWS; x < end;
             x += BHD_LANES) BHD_EACH_LANE(k) {
            double z = ((x[k] == x[k] ? x[k] : means[j]) - center[j]) / scale[j];
            z = z > VG_FARTHEST ? VG_FARTHEST : z;
            x[k] = z < -VG_FARTHEST ? -VG_FARTHEST : z;
        }
}

BHD_DISPATCH static void vg_tile_logits(
    double *__restrict out, const double *tile, const ptrdiff_t *features,
    const double *weights, ptrdiff_t n
) {
    double sum[VG_TILE_ROWS] = {0};
    for (ptrdiff_t t = 0; t < n; t++) {
        const double *x = tile + features[t] * VG_TILE_ROWS;
        double weight = weights[t];
        BHD_EACH_LANE(k) sum[k] += weight * x[k];
        BHD_EACH_LANE(k) sum[BHD_LANES + k] += weight * x[BHD_LANES + k];
    }
    memcpy(out, sum, sizeof sum);
}

BHD_DISPATCH static void vg_add_up_votes(
    double *__restrict total, const double *__restrict votes, ptrdiff_t n_voters
) {
    for (const double *x = votes; x < votes + n_voters * VG_TILE_ROWS; x += VG_TILE_ROWS) {
        BHD_EACH_LANE(k) total[k] += x[k];
        BHD_EACH_LANE(k) total[BHD_LANES + k] += x[BHD_LANES + k];
    }
}

#endif
