from ._hypergeometric cimport Hypergeometric


cdef class BetaBinomial:
    # mass[node, ones], of which all but a negligible part is from low to high.
    cdef double[:, ::1] mass
    cdef Py_ssize_t[::1] low, high
    cdef Py_ssize_t size

    cdef void tabulate(
        self, Py_ssize_t size, double alpha, const double[::1] nodes
    ) noexcept nogil


cdef class LabelFactor:
    cdef Py_ssize_t n_first, n_second
    cdef const Py_ssize_t[::1] first_kept, tied_totals
    cdef double n_below, n_tied, n_at_most
    cdef const double[::1] nodes, weights
    cdef Hypergeometric shares0, shares1
    cdef BetaBinomial counts0, counts1
    cdef double[:, ::1] weighted, joint

    cdef double evaluate(
        self, Py_ssize_t from_first, Py_ssize_t from_second, double alpha
    ) noexcept nogil
    cdef double chance_above(self) noexcept nogil
    cdef double chance_tied(self) noexcept nogil
    cdef (Py_ssize_t, Py_ssize_t) fill_joint(
        self, Py_ssize_t start, Py_ssize_t stop
    ) noexcept nogil
