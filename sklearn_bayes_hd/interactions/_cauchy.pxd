from libc.stdint cimport int32_t, uint64_t
from numpy.random cimport bitgen_t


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
