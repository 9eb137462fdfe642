from numpy.random cimport bitgen_t

from ..._outcomes._likelihood cimport Likelihood


cdef class CohortIntercepts:
    # By linear predictor and cohort
    cdef double[:, ::1] values
    cdef double precision
    cdef Likelihood likelihood
    # Cohort c has `sizes[c]` of `rows` from `starts[c]` on, and as many of each buffer.
    cdef const Py_ssize_t[::1] rows, starts, sizes
    cdef const double[::1] shares, sds
    cdef double[::1] predictors
    cdef float[::1] responses, weights, ones

    cdef void add_to(self, Py_ssize_t k, double* scores) noexcept nogil
    cdef double mean(self, Py_ssize_t k) noexcept nogil
    cdef double squares(self) noexcept nogil
    cdef void rescale(self, double factor) noexcept nogil
    cdef void draw_precision(self, bitgen_t* rng) noexcept nogil
    cdef void draw(self, bitgen_t* rng, Py_ssize_t k) noexcept nogil
