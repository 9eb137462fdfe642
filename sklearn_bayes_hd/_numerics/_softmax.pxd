from libc.string cimport memcpy


cdef extern from "_numerics/_softmax.h" nogil:
    const double LOG_ZERO "BHD_LOG_ZERO"

    # out = log(exp(out) + exp(a x))
    void log_add_exp "bhd_accumulate_log_sum"(
        double* out, double a, const double* x, Py_ssize_t n
    ) noexcept
    # Logits of shape (n_classes, n) become probabilities, none of them quite 0.
    void softmax "bhd_softmax"(
        double* x, Py_ssize_t n_classes, Py_ssize_t n, double* scratch
    ) noexcept


cdef inline void join_sums(double* out, const double* x, Py_ssize_t n) noexcept nogil:
    """Do as `log_add_exp`, but for free if either array is an empty sum."""
    if n == 0 or x[0] == LOG_ZERO:
        return
    if out[0] == LOG_ZERO:
        memcpy(out, x, n * sizeof(double))
    else:
        log_add_exp(out, 1, x, n)


# A sweep updates each class in turn against its rivals: the log-sum-exp of the other
# classes' logits. `logits` and `rivals` have shape (n_classes, n), and `earlier` (n,).
cdef inline void begin_sweep(
    const double* logits, double* rivals, double* earlier, Py_ssize_t n_classes,
    Py_ssize_t n,
) noexcept nogil:
    """Sum the later classes for each class. The earlier ones join as they change."""
    cdef Py_ssize_t c, i
    for i in range(n):
        rivals[(n_classes - 1) * n + i] = earlier[i] = LOG_ZERO
    for c in range(n_classes - 1, 0, -1):
        memcpy(rivals + (c - 1) * n, rivals + c * n, n * sizeof(double))
        join_sums(rivals + (c - 1) * n, logits + c * n, n)


cdef inline void complete_rivals(
    const double* logits, double* rivals, double* earlier, Py_ssize_t c, Py_ssize_t n
) noexcept nogil:
    """Finish row c of `rivals`. Call it for c = 0, 1, ..., before each is updated."""
    if c > 0:
        join_sums(earlier, logits + (c - 1) * n, n)
    join_sums(rivals + c * n, earlier, n)
