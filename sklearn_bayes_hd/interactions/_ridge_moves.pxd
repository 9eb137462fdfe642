from ._posterior cimport Posterior


cdef class RidgeMoves:
    cdef Posterior p
    # The members of one ridge, signed so that it adds the same amount to each.
    cdef double[::1] values, spreads

    cdef void slide_families(self) noexcept nogil
    cdef void slide_classes(self) noexcept nogil
    cdef double draw_shift(self, Py_ssize_t n) noexcept nogil
    cdef double jump(self, Py_ssize_t n, double shift) noexcept nogil
