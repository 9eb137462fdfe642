"""NumPy's generators for the kernels, and one that a key decides."""

from cpython.pycapsule cimport PyCapsule_GetPointer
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
