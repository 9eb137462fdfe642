cimport cython

from ._state cimport State


@cython.final
cdef class ScaleMoves:
    cdef State state
    cdef bint is_learned[3]
    cdef double power[3]
    cdef double low[3]
    cdef double high[3]
    cdef double n_noise_only, fixed_squares, mean_eigenvalue
    # What the densities need of the coefficients and the residuals.
    cdef double noise_only_squares, coef_squares, fit_squares, fit_cross
    cdef double proposed[3]

    cdef void update(self) noexcept nogil
    cdef double log_likelihood(self) noexcept nogil
    cdef double log_posterior(self) noexcept nogil
    cdef void _sum_residuals(self) noexcept nogil
    cdef void _stretch(self) noexcept nogil
    cdef double _slice(self, int direction) noexcept nogil
    cdef double _log_density(self, int direction, double distance) noexcept nogil
    cdef double _log_likelihood(self, const double* scales) noexcept nogil
    cdef double _log_prior(self, const double* scales, int which) noexcept nogil
