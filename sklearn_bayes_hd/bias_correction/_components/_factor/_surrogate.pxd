from ._exact cimport LabelFactor


cdef class Surrogate:
    cdef LabelFactor exact
    cdef const double[::1] curve
    cdef double curve_step, lowest_log_alpha, log_alpha_step
    cdef const Py_ssize_t[::1] knots0, knots1
    # For each count of cases from a class, its position among that class's knots.
    cdef const double[::1] positions0, positions1
    # This thread's own copy of the nodes that it has used; the others are NaN.
    cdef double[:, :, ::1] errors
    cdef dict shared_errors
    # What a signal handler raised while nodes were being computed.
    cdef bint interrupted
    cdef object interruption

    cdef double evaluate(
        self, Py_ssize_t from_first, Py_ssize_t from_second, double log_alpha
    ) noexcept nogil
    cdef double guess(
        self, Py_ssize_t from_first, Py_ssize_t from_second, double alpha
    ) noexcept nogil
    cdef double error(self, Py_ssize_t m, Py_ssize_t i, Py_ssize_t j) noexcept nogil
    cdef double fetch_error(
        self, Py_ssize_t m, Py_ssize_t i, Py_ssize_t j
    ) noexcept with gil
