cimport cython
from numpy.random cimport bitgen_t


@cython.final
cdef class ForcedPrior:
    # By forced column: its coefficients' prior precision, and their sum of squares
    cdef double[::1] precisions, least_precisions, squares
    cdef bint is_learnt
    cdef Py_ssize_t n_predictors
    cdef const double[::1] degrees
    cdef const double[:, ::1] scales

    cdef void draw(self, bitgen_t* rng) noexcept nogil
    cdef Py_ssize_t _draw_scales(self, bitgen_t* rng) noexcept nogil
    cdef (double, double) _gamma_of(self, Py_ssize_t row, Py_ssize_t j) noexcept nogil
