from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint64_t
from numpy.random cimport bitgen_t

from .._numerics._random cimport normal


cdef inline double standard_cauchy(bitgen_t* rng) noexcept nogil:
    """Draw the slope of a point in a disc, which is cheaper than a tangent."""
    cdef uint64_t bits
    cdef double x, y
    while True:
        bits = rng.next_uint64(rng.state)
        x = <int32_t>bits + 0.5
        y = <int32_t>(bits >> 32) + 0.5
        if x * x + y * y < 2.0 ** 62:
            return y / x


cdef inline double draw_sum(bitgen_t* rng, double spread, bint cauchy) noexcept nogil:
    """Draw from the prior, whose spread is a Cauchy scale or a Gaussian variance."""
    return spread * standard_cauchy(rng) if cauchy else sqrt(spread) * normal(rng)
