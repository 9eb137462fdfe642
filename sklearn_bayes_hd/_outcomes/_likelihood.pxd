from numpy.random cimport bitgen_t


# The rows of a log-likelihood. Each array runs on to a whole number of lanes.
cdef struct Summands:
    Py_ssize_t n
    double* predictors  # with their offsets
    float* responses
    float* weights  # NULL if all are 1


cdef class Likelihood:
    cdef Py_ssize_t n_rows, n_padded
    cdef double[:, ::1] scores
    cdef double[::1] offsets, predictors
    cdef float[::1] responses, weights
    # Of all rows, for the predictor that was opened last.
    cdef Summands summands
    # What fills the arrays beyond their last row.
    cdef double padding_predictor
    cdef float padding_response
    # Whether a constant that is added to all the fitted outputs changes nothing.
    cdef bint is_blind_to_intercepts

    cdef double summand(
        self, double predictor, double response, double* derivatives
    ) noexcept nogil
    cdef double along_line(
        self, const Summands* summands, const float* changes, double u,
        double* derivatives,
    ) noexcept nogil
    cdef double by_row(
        self, float* slopes, float* curvatures, double* total_curvature
    ) noexcept nogil
    cdef bint normal_form(
        self, bitgen_t* rng, float* slopes, float* curvatures
    ) noexcept nogil
    cdef void draw_offsets(self, bitgen_t* rng) noexcept nogil
    cdef void open(self, Py_ssize_t output) noexcept nogil
    cdef void close(self, Py_ssize_t output) noexcept nogil
    cdef double total(self, double factor) noexcept nogil
