cdef extern from "_logistic.h" nogil:
    void binomial_moments "bhd_binomial_moments"(
        const double* x,
        const double* copies,
        Py_ssize_t n,
        double* mean,
        double* variance,
    ) noexcept
    double softplus_sum "bhd_softplus_sum"(
        const double* x, const double* copies, Py_ssize_t n, double shift
    ) noexcept
    double log_likelihood "bhd_log_likelihood"(
        const double* logits,
        const double* successes,
        const double* copies,
        Py_ssize_t n_logits,
        Py_ssize_t n,
    ) noexcept
