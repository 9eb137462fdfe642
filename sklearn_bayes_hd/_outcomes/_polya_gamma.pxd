from libc.math cimport M_PI, exp, fabs
from numpy.random cimport bitgen_t

from .._numerics._random cimport gamma


cdef inline double polya_gamma(bitgen_t* rng, double b, double z) noexcept nogil:
    """Draw PG(b, z): the sum over k of Gamma(b) / (2 pi^2 (k - 1/2)^2 + z^2 / 2).

    One gamma variate with the right mean and variance stands for all but the first
    few terms (Polson, Scott and Windle, 2013). No chain's state depends on the result.
    """
    z = max(fabs(z), 0.01)
    if not z < 1e50:
        return 0.5 * b / z
    cdef double decay = exp(-z)
    cdef double t = (1 - decay) / (1 + decay)  # tanh(z / 2)
    # These are per unit of b.
    cdef double mean = t / (2 * z), variance = (2 * t - z * (1 - t * t)) / (4 * z**3)
    cdef double factor, total = 0
    cdef int k
    for k in range(2 + <int>min(z / 3, 50.0)):
        factor = 1 / (2 * (M_PI * (k + 0.5)) ** 2 + 0.5 * z * z)
        total += factor * gamma(rng, b)
        mean, variance = mean - factor, variance - factor * factor
    return total + variance / mean * gamma(rng, b * mean * mean / variance)
