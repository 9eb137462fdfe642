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

BHD_INLINE double bhd_add_lanes(const double *x) {
    return ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]));
}

#endif
