from libc.stdint cimport uint64_t
from numpy.random cimport bitgen_t


cdef extern from "numpy/random/distributions.h" nogil:
    double normal "random_standard_normal"(bitgen_t* rng) noexcept
    double exponential "random_standard_exponential"(bitgen_t* rng) noexcept
    double gamma "random_standard_gamma"(bitgen_t* rng, double shape) noexcept


# A generator whose output is a function of a key, for randomness at prediction.
cdef struct KeyedStream:
    bitgen_t generator
    uint64_t counter


# The pointer is valid for as long as the caller keeps `bit_generator` alive.
cdef bitgen_t* bitgen_of(object bit_generator) except NULL
cdef bitgen_t* open_stream(KeyedStream* stream, uint64_t key) noexcept nogil


cdef inline double uniform(bitgen_t* rng) noexcept nogil:
    """Draw from [0, 1)."""
    return rng.next_double(rng.state)


cdef inline Py_ssize_t uniform_index(bitgen_t* rng, Py_ssize_t n) noexcept nogil:
    return <Py_ssize_t>(uniform(rng) * n)


cdef inline bint accept(bitgen_t* rng, double log_ratio) noexcept nogil:
    """Make a Metropolis-Hastings decision. A ratio of NaN rejects."""
    return log_ratio >= 0 or log_ratio > -exponential(rng)


cdef inline uint64_t scramble(uint64_t z) noexcept nogil:
    """Apply SplitMix64's output function, a bijection that spreads every bit."""
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return z ^ (z >> 31)


cdef inline uint64_t extend_key(uint64_t key, uint64_t value) noexcept nogil:
    return scramble(key + 0x9E3779B97F4A7C15ULL + scramble(value))
