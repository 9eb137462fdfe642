from libc.stdint cimport int32_t, uint8_t


# The prior of one class's subset and weights. Columns 0 to n_candidates - 1 can be
# selected; the n_fixed members that are always there start with the intercept.
cdef struct Prior:
    Py_ssize_t n_candidates
    Py_ssize_t n_fixed
    const double* size_log_odds  # of adding one feature to r others, by r
    const double* feature_log_odds
    double coef_precision
    double intercept_precision


# One class against the rest: a two-class logistic model with an offset.
cdef struct Logit:
    Py_ssize_t size  # the fixed members come first, then the selected ones
    int32_t* features
    double* weights
    uint8_t* is_member  # by column
    double* signs  # by row: 1 in this class, -1 in another, 0 in the padding
    double* margins  # by row: the log odds of its own side
    const double* curvature  # by row: a fixed guess at p (1 - p)
