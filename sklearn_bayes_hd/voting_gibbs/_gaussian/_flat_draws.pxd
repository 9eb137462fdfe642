cimport cython

from ._state cimport State


@cython.final
cdef class FlatDraws:
    cdef State state
    cdef const double[::1] estimate
    cdef const double[:, ::1] slopes, noise_root, seen, unseen
    cdef double[::1] values

    cdef void draw(self) noexcept nogil
