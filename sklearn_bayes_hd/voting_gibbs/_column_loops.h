/* The loops over a dense column. Every length is a multiple of BHD_LANES. */
#ifndef VG_COLUMN_LOOPS_H
#define VG_COLUMN_LOOPS_H

#include "_numerics/_lanes.h"

BHD_DISPATCH static void vg_load_signed(
    double *__restrict out, const float *__restrict x, double gain, double shift,
    const double *__restrict signs, ptrdiff_t n
) {
    for (ptrdiff_t i = 0; i < n; i += BHD_LANES)
        BHD_EACH_LANE(k) out[i + k] = signs[i + k] * (x[i + k] * gain + shift);
}

BHD_DISPATCH static void vg_moments(
    double *out, const float *x, const double *w, const double *r, ptrdiff_t n
) {
    double first[BHD_LANES] = {0}, second[BHD_LANES] = {0}, cross[BHD_LANES] = {0};
    for (ptrdiff_t i = 0; i < n; i += BHD_LANES) BHD_EACH_LANE(k) {
        double value = x[i + k], weighted = w[i + k] * value;
        first[k] += weighted;
        second[k] += weighted * value;
        cross[k] += r[i + k] * value;
    }
    out[0] = bhd_add_lanes(first), out[1] = bhd_add_lanes(second);
    out[2] = bhd_add_lanes(cross);
}

#endif
