cdef extern from "voting_gibbs/_gaussian/_loops.h" nogil:
    # out += factor x
    void add_multiple "vg_add_multiple"(
        double* out, double factor, const float* x, Py_ssize_t n
    ) noexcept
    # out -= factor x
    void subtract "vg_subtract"(
        double* out, double factor, const double* x, Py_ssize_t n
    ) noexcept
    void four_dots "vg_four_dots"(
        double* out, const float** columns, const double* v, Py_ssize_t n
    ) noexcept
    # sum(log v + r^2 / v), with v = noise + dense eigenvalues
    double deviance "vg_deviance"(
        const double* r, const double* eigenvalues, double noise, double dense,
        Py_ssize_t n,
    ) noexcept
