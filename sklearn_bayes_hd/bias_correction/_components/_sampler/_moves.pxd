from numpy.random cimport bitgen_t

from ._state cimport MixtureState


cdef void sweep_labels(MixtureState state, bitgen_t* rng, bint backwards) noexcept nogil
cdef void swap_labels(MixtureState state, bitgen_t* rng) noexcept nogil
cdef bint jump(MixtureState state, bitgen_t* rng) noexcept nogil
cdef void update_theta(MixtureState state, bitgen_t* rng) noexcept nogil
cdef void update_alpha(MixtureState state, bitgen_t* rng, int which) noexcept nogil
