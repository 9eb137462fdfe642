# Every length `n` is a multiple of LANES.
cdef extern from "voting_gibbs/_jump/_row_loops.h" nogil:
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
    # out = sum(r d), sum(w d d)
    void project "vg_project"(
        double* out, const float* d, const float* r, const float* w, Py_ssize_t n
    ) noexcept
