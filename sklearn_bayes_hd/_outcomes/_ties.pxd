from numpy.random cimport bitgen_t


# The n rows that have an event at one time. A ratio is a row's exp(score), over the
# weighted sum of those of the rows that outlive them.
cdef struct Tie:
    Py_ssize_t n
    const double* ratios
    const double* weights


cdef double draw_last_event(
    bitgen_t* rng, const Tie* tie, Py_ssize_t* last
) noexcept nogil
