from libc.stdint cimport int32_t, int64_t

from ._posterior cimport Posterior


cdef class RidgeMoves:
    cdef Posterior p
    cdef const int64_t[::1] family_start
    cdef const int32_t[::1] family_members
    # The members of one ridge, signed so that it adds the same amount to each.
    cdef double[::1] values, spreads

    cdef void sweep(self) noexcept nogil
    cdef void slide_families(self) noexcept nogil
    cdef void slide_family(
        self, Py_ssize_t k, Py_ssize_t family, double most_rows
    ) noexcept nogil
    cdef double log_likelihood_gain(
        self, Py_ssize_t k, Py_ssize_t group, double shift
    ) noexcept nogil
    cdef void slide_classes(self) noexcept nogil
    cdef double draw_shift(self, Py_ssize_t n, double curvature) noexcept nogil
    cdef bint visits(
        self, double u, Py_ssize_t n, double curvature, double shift
    ) noexcept nogil
    cdef double gibbs(self, Py_ssize_t n) noexcept nogil
    cdef double jump(self, Py_ssize_t n) noexcept nogil
