/* Sums kept lane by lane, which a compiler can vectorize without reordering additions. */
#ifndef BHD_LANES_H
#define BHD_LANES_H

#include <math.h>

#include "_vector_math.h"

#define BHD_LANES 8

/* GCC would unroll this loop before it tries to vectorize it. */
#if defined(__GNUC__) && !defined(__clang__)
#define BHD_EACH_LANE(k) _Pragma("GCC unroll 1") for (int k = 0; k < BHD_LANES; k++)
#else
#define BHD_EACH_LANE(k) for (int k = 0; k < BHD_LANES; k++)
#endif

/* Single lanes pass to a double total after this many rows, before their rounding adds up or
   their product of factors in [1, 2] overflows. */
#define BHD_BLOCK_ROWS 512
#define BHD_EACH_BLOCK(start, stop, n) \
    for (ptrdiff_t start = 0, stop; \
         stop = start + BHD_BLOCK_ROWS < n ? start + BHD_BLOCK_ROWS : n, start < n; start = stop)
#define BHD_EACH_ROW(i, k, start, stop) \
    for (ptrdiff_t i = start; i < stop; i += BHD_LANES) BHD_EACH_LANE(k)

BHD_INLINE float bhd_add_single_lanes(const float *x) {
    float half[4];
#ifdef __clang__ /* Unrolled, this loop keeps Clang from vectorizing the caller's. */
#pragma nounroll
#endif
    for (int k = 0; k < 4; k++) half[k] = x[k] + x[k + 4];
    return (half[0] + half[2]) + (half[1] + half[3]);
}

BHD_INLINE double bhd_add_lanes(const double *x) {
    return ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]));
}

#endif
