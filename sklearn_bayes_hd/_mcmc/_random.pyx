"""Random variates that numpy's C API lacks."""

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.math cimport M_PI, M_SQRT1_2, erfc, exp, fabs, sqrt
from libc.stdint cimport uint32_t, uint64_t
from numpy.random cimport bitgen_t


cdef bitgen_t* bitgen_of(object bit_generator) except NULL:
    return <bitgen_t*>PyCapsule_GetPointer(bit_generator.capsule, "BitGenerator")


cdef uint64_t _next_uint64(void* state) noexcept nogil:
    cdef uint64_t* counter = <uint64_t*>state
    counter[0] += 0x9E3779B97F4A7C15ULL
    return scramble(counter[0])


cdef uint32_t _next_uint32(void* state) noexcept nogil:
    return _next_uint64(state) >> 32


cdef double _next_double(void* state) noexcept nogil:
    return (_next_uint64(state) >> 11) * (1.0 / 9007199254740992.0)


cdef bitgen_t* open_stream(KeyedStream* stream, uint64_t key) noexcept nogil:
    stream.counter = key
    stream.generator.state = &stream.counter
    stream.generator.next_uint64 = _next_uint64
    stream.generator.next_raw = _next_uint64
    stream.generator.next_uint32 = _next_uint32
    stream.generator.next_double = _next_double
    return &stream.generator


# PG(1, 2 z) is a quarter of a Jacobi variable tilted by z. Its density has two
# alternating series, one for each side of this point, whose first terms are an inverse
# Gaussian and an exponential density; together they make a tight envelope.
cdef double _JOIN = 0.64


cdef inline double _right_piece_probability(double z, double rate) noexcept nogil:
    """Return the share of the envelope's mass that lies above the join."""
    if z > 12:
        return 0  # Below 1e-16, and the terms would overflow.
    cdef double scale = M_SQRT1_2 / sqrt(_JOIN)
    cdef double growth = exp(z)
    cdef double right = M_PI / (2 * rate) * exp(-rate * _JOIN)
    cdef double left = (
        erfc((1 - _JOIN * z) * scale) / growth + erfc((1 + _JOIN * z) * scale) * growth
    )
    return right / (left + right)


cdef inline double _left_piece(bitgen_t* rng, double z) noexcept nogil:
    """Draw an inverse Gaussian of mean 1 / z and shape 1, given that it is < _JOIN."""
    cdef double x, excess, mean, spread
    while z * _JOIN < 1:
        # The mean is beyond the join: draw 1 / x as a squared normal tail, then tilt.
        excess = exponential(rng)
        if excess * excess * _JOIN > 2 * exponential(rng):
            continue
        x = _JOIN / ((1 + _JOIN * excess) * (1 + _JOIN * excess))
        if 0.5 * z * z * x <= exponential(rng):
            return x
    mean = 1 / z
    while True:
        spread = normal(rng)
        spread *= 0.5 * mean * spread
        spread = 1 + spread + sqrt(spread * (2 + spread))
        x = mean / spread if uniform(rng) * (1 + spread) <= spread else mean * spread
        if x < _JOIN:
            return x


cdef inline bint _under_density(double x, double height) noexcept nogil:
    """Tell whether `height`, as a share of the envelope at x, is under the density."""
    if height < 0.994:
        return True  # The second term is never above 0.006 of the first.
    cdef double decay = 0.5 * M_PI * M_PI * x if x > _JOIN else 2 / x
    cdef double partial_sum = 1
    cdef int n = 1
    while True:
        partial_sum -= (2 * n + 1) * exp(-n * (n + 1) * decay)
        if height <= partial_sum:
            return True
        partial_sum += (2 * n + 3) * exp(-(n + 1) * (n + 2) * decay)
        if height > partial_sum:
            return False
        n += 2


cdef double polya_gamma(bitgen_t* rng, double logit) noexcept nogil:
    """Draw PG(1, logit) exactly, by Devroye's method of alternating series."""
    cdef double z = 0.5 * fabs(logit)
    if not z < 1e100:
        return 0.25 / z  # A point mass to rounding; NaN passes without a hang.
    cdef double rate = 0.125 * M_PI * M_PI + 0.5 * z * z
    cdef double right_probability = _right_piece_probability(z, rate)
    cdef double x
    while True:
        if uniform(rng) < right_probability:
            x = _JOIN + exponential(rng) / rate
        else:
            x = _left_piece(rng, z)
        if _under_density(x, uniform(rng)):
            return 0.25 * x


def fill_polya_gamma(bit_generator, const double[::1] logits, double[::1] out):
    """Fill `out` with one PG(1, logit) draw for each logit."""
    cdef bitgen_t* rng = bitgen_of(bit_generator)
    cdef Py_ssize_t i
    with nogil:
        for i in range(logits.shape[0]):
            out[i] = polya_gamma(rng, logits[i])
