from ._label_factor cimport LabelFactor


cdef class Surrogate:
    cdef LabelFactor exact
    cdef const double[::1] curve
    cdef double curve_step, lowest_log_alpha, log_alpha_step
    cdef const Py_ssize_t[::1] knots0, knots1
    # For each count of cases from a class, its position among that class's knots.
    cdef const double[::1] positions0, positions1
    cdef double[:, :, ::1] errors
    # What a signal handler raised while nodes were being computed.
    cdef bint interrupted
    cdef object interruption

    cdef double evaluate(
        self, Py_ssize_t from_first, Py_ssize_t from_second, double log_alpha
    ) noexcept nogil
    cdef double guess(
        self, Py_ssize_t from_first, Py_ssize_t from_second, double alpha
    ) noexcept nogil
    cdef void check_signals(self) noexcept with gil
    cdef double error(self, Py_ssize_t m, Py_ssize_t i, Py_ssize_t j) noexcept nogil
