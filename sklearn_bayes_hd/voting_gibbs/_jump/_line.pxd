cimport cython
from libc.stdint cimport int32_t
from numpy.random cimport bitgen_t

from ..._outcomes._likelihood cimport Summands
from ._block cimport N_SLOTS, Block, Direction


@cython.final
cdef class Line:
    cdef Block block
    cdef Direction direction
    cdef double coefficients[N_SLOTS]
    # The rows that the line changes, or NULL for all, and their summands.
    cdef const int32_t* rows
    cdef Summands summands
    # At u the predictors are predictors + u unit changes.
    cdef double[::1] predictors
    cdef float[::1] responses, weights
    cdef float[::1] changes
    cdef double unit
    # The last position whose log-likelihood is known, and that value or else NaN.
    cdef double known_position, known_value
    cdef double prior_mean, prior_precision
    cdef double mode, mode_precision, log_density_without
    cdef double tangent_height, tangent_slope

    cdef void anchor(self) noexcept nogil
    cdef void _gather(self, int32_t feature) noexcept nogil
    cdef Py_ssize_t slot(self) noexcept nogil
    cdef double absence(self) noexcept nogil
    cdef void move_to(self, double u) noexcept nogil
    cdef void resample(self, bitgen_t* rng) noexcept nogil
    cdef void fit_proposal(self) noexcept nogil
    cdef double _expand(self, double u, double* derivatives) noexcept nogil
    cdef double propose(self, bitgen_t* rng) noexcept nogil
    cdef double log_importance(self, double u, double floor) noexcept nogil
    cdef double _log_likelihood(self, double u) noexcept nogil
    cdef double _log_prior(self, double u) noexcept nogil
