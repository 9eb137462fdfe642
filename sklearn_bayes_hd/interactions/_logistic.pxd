cdef extern from "_logistic.h" nogil:
    enum:
        LANES "BHD_LANES"

    void binomial_moments "bhd_binomial_moments"(
        const double* x,
        const double* weights,
        Py_ssize_t n,
        double* mean,
        double* variance,
    ) noexcept
    double softplus_sum "bhd_softplus_sum"(
        const double* x, const double* weights, Py_ssize_t n, double shift
    ) noexcept
    void log_add_exp "bhd_log_add_exp"(
        const double* a, const double* b, double* out, Py_ssize_t n
    ) noexcept
    double log_likelihood "bhd_log_likelihood"(
        const double* logits,
        const double* hits,
        const double* weights,
        Py_ssize_t n_logits,
        Py_ssize_t n,
    ) noexcept
    void fill_residuals "bhd_fill_residuals"(
        const double* logits,
        const double* hits,
        const double* weights,
        Py_ssize_t n_logits,
        Py_ssize_t n,
        double* out,
    ) noexcept
