/* A dot product of a few dozen terms, for which a call to BLAS costs too much. */
#ifndef BHD_SHORT_DOT_H
#define BHD_SHORT_DOT_H

#include "_numerics/_lanes.h"

/* `n` is a multiple of BHD_LANES, which two vectors of four make up. */
BHD_DISPATCH static double bhd_short_dot(const double *x, const double *y, ptrdiff_t n) {
#ifdef __GNUC__
    typedef double lanes __attribute__((vector_size(4 * sizeof(double)), aligned(8)));
    lanes low = {0}, high = {0};
    for (ptrdiff_t i = 0; i < n; i += BHD_LANES) {
        low += *(const lanes *)(x + i) * *(const lanes *)(y + i);
        high += *(const lanes *)(x + i + 4) * *(const lanes *)(y + i + 4);
    }
    low += high;
    return (low[0] + low[2]) + (low[1] + low[3]);
#else
    double total = 0;
    for (ptrdiff_t i = 0; i < n; i++) total += x[i] * y[i];
    return total;
#endif
}

#endif
