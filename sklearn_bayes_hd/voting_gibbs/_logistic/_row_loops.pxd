# Every length `n` is a multiple of LANES.
cdef extern from "voting_gibbs/_logistic/_row_loops.h" nogil:
    # sum(w x y)
    double weighted_dot "vg_weighted_dot"(
        const double* w, const double* x, const double* y, Py_ssize_t n
    ) noexcept
    # out += a x
    void add_scaled "vg_add_scaled"(
        double* out, double a, const double* x, Py_ssize_t n
    ) noexcept
    # sum(log sigmoid(m + u d))
    double log_likelihood "vg_log_likelihood"(
        const double* m, const double* d, double u, Py_ssize_t n
    ) noexcept
    # The same; `derivatives` gets its first and minus its second derivative in u.
    double expand_log_likelihood "vg_expand_log_likelihood"(
        const double* m, const double* d, double u, Py_ssize_t n, double* derivatives
    ) noexcept
    # sum(log sigmoid(m)); r and w get each term's slope and curvature.
    double expand_rows "vg_expand_rows"(
        const double* m, double* r, double* w, Py_ssize_t n
    ) noexcept
    # out = sum(r d), sum(w d d)
    void project "vg_project"(
        double* out, const double* d, const double* r, const double* w, Py_ssize_t n
    ) noexcept


cdef enum:
    # The margin of a padding row: it adds nothing to a log-likelihood.
    PADDING_MARGIN = 1000
