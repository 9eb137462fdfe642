cimport cython

from ._state cimport State


@cython.final
cdef class ScaleMoves:
    cdef State state
    cdef bint is_learned[4]
    cdef double power[4]
    cdef double low[4]
    cdef double high[4]
    cdef double n_noise_only, fixed_squares, mean_eigenvalue
    # What the densities need of the coefficients and the residuals.
    cdef double noise_only_squares, coef_squares, n_coefs, fit_squares, fit_cross
    cdef double proposed[4]

    cdef void update(self) noexcept nogil
    cdef double log_likelihood(self) noexcept nogil
    cdef double log_posterior(self) noexcept nogil
    cdef void _sum_residuals(self) noexcept nogil
    cdef void _slice_prior(
        self, int which, Py_ssize_t start, Py_ssize_t count
    ) noexcept nogil
    cdef void _stretch(self) noexcept nogil
    cdef double _slice(self, int direction) noexcept nogil
    cdef double _log_density(self, int direction, double distance) noexcept nogil
    cdef double _log_likelihood(self, const double* scales) noexcept nogil
    cdef double _log_prior(self, const double* scales, int which) noexcept nogil
