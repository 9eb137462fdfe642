cimport cython
from numpy.random cimport bitgen_t


@cython.final
cdef class ForcedPrior:
    # By forced column: its coefficients' prior precision, and their sum of squares
    cdef double[::1] precisions, least_precisions, squares
    cdef bint is_learnt
    cdef double shape
    cdef const double[:, ::1] scales

    cdef void draw(self, bitgen_t* rng) noexcept nogil
    cdef Py_ssize_t _draw_scales(self, bitgen_t* rng) noexcept nogil
