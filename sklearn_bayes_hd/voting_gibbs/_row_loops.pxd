# Every length `n` is a multiple of LANES.
cdef extern from "voting_gibbs/_row_loops.h" nogil:
    enum:
        LANES "BHD_LANES"

    # sum(w x y)
    double weighted_dot "vg_weighted_dot"(
        const double* w, const double* x, const double* y, Py_ssize_t n
    ) noexcept
    # out += a x
    void add_scaled "vg_add_scaled"(
        double* out, double a, const double* x, Py_ssize_t n
    ) noexcept
    # out = signs (x gain + shift)
    void load_signed "vg_load_signed"(
        double* out, const float* x, double gain, double shift, const double* signs,
        Py_ssize_t n,
    ) noexcept
    # out = sum(w x), sum(w x x), sum(r x)
    void moments "vg_moments"(
        double* out, const float* x, const double* w, const double* r, Py_ssize_t n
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
    # out = log(exp(out) + exp(a x))
    void log_add_exp "vg_log_add_exp"(
        double* out, double a, const double* x, Py_ssize_t n
    ) noexcept
    # Logits of shape (n_classes, n) become probabilities, none of them quite 0.
    void softmax "vg_softmax"(
        double* x, Py_ssize_t n_classes, Py_ssize_t n, double* scratch
    ) noexcept


cdef inline Py_ssize_t padded(Py_ssize_t n) noexcept nogil:
    return (n + LANES - 1) // LANES * LANES


cdef enum:
    # The margin of a padding row: it adds nothing to a log-likelihood.
    PADDING_MARGIN = 1000
