# Every length `n` is a multiple of LANES.
cdef extern from "voting_gibbs/_logistic/_row_loops.h" nogil:
    # out = w x; returns sum(w x x)
    double weigh "vg_weigh"(
        double* out, const double* w, const double* x, Py_ssize_t n
    ) noexcept
    # out[t] = sum(x columns[slots[t]]), for t < count
    void dots "vg_dots"(
        double* out, const double* x, const double* columns, const Py_ssize_t* slots,
        Py_ssize_t count, Py_ssize_t n,
    ) noexcept
    # out = the sum over t < count of slopes[t] columns[slots[t]]
    void combine "vg_combine"(
        double* out, const double* columns, const Py_ssize_t* slots,
        const double* slopes, Py_ssize_t count, Py_ssize_t n,
    ) noexcept
    # out = m + u d
    void add_scaled "vg_add_scaled"(
        double* out, const double* m, double u, const double* d, Py_ssize_t n
    ) noexcept
    # r_out = signs r, w_out = w, totals = sum(w_out), sum(r_out)
    void to_single "vg_to_single"(
        float* r_out, float* w_out, double* totals, const double* r, const double* w,
        const double* signs, Py_ssize_t n,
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
