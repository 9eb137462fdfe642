cimport cython
from libc.stdint cimport int32_t

from ._state cimport State

cdef enum:
    NOBODY = -1


@cython.final
cdef class Tableau:
    cdef State state
    # The working set. A position is an index into it.
    cdef const int32_t* columns
    cdef Py_ssize_t n_positions, size, capacity
    cdef int32_t[::1] terms, term_at
    cdef double[::1] effects, curvatures, slopes, floors, prior_variances
    cdef double[::1] storage, scratch, zeros

    cdef int open(
        self, const int32_t* columns, Py_ssize_t n_positions
    ) except -1 nogil
    cdef double* row(self, Py_ssize_t term) noexcept nogil
    cdef void add(self, Py_ssize_t position) noexcept nogil
    cdef void remove(self, Py_ssize_t position) noexcept nogil
    cdef void _account_for(self, Py_ssize_t term, double sign) noexcept nogil
    cdef void _move_to_end(self, Py_ssize_t position) noexcept nogil
    cdef double log_factor(self, Py_ssize_t position) noexcept nogil
    cdef void log_factors(self, Py_ssize_t without, double* out) noexcept nogil
    cdef void draw_coefficients(self) noexcept nogil
