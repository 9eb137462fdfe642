# Every length `n` is a multiple of LANES.
cdef extern from "voting_gibbs/_logistic/_row_loops.h" nogil:
    # out = w x
    void multiply "vg_multiply"(
        float* out, const float* w, const float* x, Py_ssize_t n
    ) noexcept
    # out[t] = sum(x columns[t]), for t < count
    void dots "vg_dots"(
        double* out, const float* x, const float** columns, Py_ssize_t count,
        Py_ssize_t n,
    ) noexcept
    # out = factors times the sum over t < count of slopes[t] columns[t]
    void combine "vg_combine"(
        float* out, const float** columns, const float* slopes, Py_ssize_t count,
        const float* factors, Py_ssize_t n,
    ) noexcept
    # out = u out + x; returns sum(out)
    double accumulate "vg_accumulate"(
        float* out, float u, const float* x, Py_ssize_t n
    ) noexcept
    # out = m + u d
    void add_scaled "vg_add_scaled"(
        double* out, const double* m, double u, const float* d, Py_ssize_t n
    ) noexcept
    # sum(log sigmoid(m + u d))
    double log_likelihood "vg_log_likelihood"(
        const double* m, const float* d, double u, Py_ssize_t n
    ) noexcept
    # The same; `derivatives` gets its first and minus its second derivative in u.
    double expand_log_likelihood "vg_expand_log_likelihood"(
        const double* m, const float* d, double u, Py_ssize_t n, double* derivatives
    ) noexcept
    # sum(log sigmoid(m)); r gets each term's slope times its sign, w its curvature.
    double expand_rows "vg_expand_rows"(
        const double* m, const float* signs, float* r, float* w, Py_ssize_t n,
        double* total_w,
    ) noexcept
    # out = sum(signs r d), sum(w d d)
    void project "vg_project"(
        double* out, const float* d, const float* signs, const float* r, const float* w,
        Py_ssize_t n,
    ) noexcept


cdef enum:
    # The margin of a padding row: it adds nothing to a log-likelihood.
    PADDING_MARGIN = 1000
