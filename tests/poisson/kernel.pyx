"""The Poisson likelihood, with a log link."""

from libc.math cimport exp, lgamma

from sklearn_bayes_hd._outcomes._likelihood cimport Likelihood


cdef class Poisson(Likelihood):
    cdef double summand(
        self, double predictor, double count, double* derivatives
    ) noexcept nogil:
        cdef double mean = exp(min(predictor, 700.0))
        derivatives[0], derivatives[1] = count - mean, mean
        return count * predictor - mean - lgamma(count + 1)
