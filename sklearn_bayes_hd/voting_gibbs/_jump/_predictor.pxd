from libc.math cimport log1p
from libc.stdint cimport int32_t, uint8_t


# The prior of one class's subset and coefficients. Columns 0 to n_candidates - 1 can be
# selected; the n_fixed terms that are always there start with the intercept.
cdef struct Prior:
    Py_ssize_t n_candidates
    Py_ssize_t n_fixed
    const double* size_log_odds  # of adding one feature to r others, by r
    const double* feature_log_odds
    # Of one more class for a feature that h others hold, by h. NULL if the classes'
    # subsets are independent; otherwise `size_log_odds` is about their union.
    const double* holder_log_odds
    double intercept_precision
    const double* forced_precisions  # by column, from n_candidates on
    double signal_precision  # 1 / s^2
    bint is_total  # whether r selected coefficients have the variance s^2 / r, or s^2


# One linear predictor, such as a class's predictor, while the others stand still.
cdef struct Predictor:
    Py_ssize_t index
    Py_ssize_t size  # the fixed terms come first, then the selected ones
    int32_t* features
    double* coefficients
    uint8_t* is_term  # by column
    Py_ssize_t n_counted  # the index into `size_log_odds`
    const int32_t* n_holders  # by column: how many other classes have selected it
    const int32_t* held  # their selected features, end to end
    Py_ssize_t n_held
    const float* curvature  # by row: a fixed guess at the likelihood's


cdef inline double selected_precision(const Prior* prior, Py_ssize_t r) noexcept nogil:
    """Return the prior precision of each of r selected coefficients."""
    return prior.signal_precision * r if prior.is_total else prior.signal_precision


cdef inline double log_tightening(
    const Prior* prior, Py_ssize_t r, double squares
) noexcept nogil:
    """Return what a birth does to the log prior of r coefficients w that stay put."""
    if not prior.is_total or r == 0:
        return 0
    # log N(w | 0, s^2 / (r + 1)) - log N(w | 0, s^2 / r)
    #     = r / 2 log(1 + 1 / r) - sum(w^2) / (2 s^2)
    return 0.5 * (r * log1p(1.0 / r) - squares * prior.signal_precision)


cdef inline bint is_counted(
    const Prior* prior, const Predictor* predictor, int32_t feature
) noexcept nogil:
    """Tell whether this feature's birth or death changes `n_counted`."""
    return prior.holder_log_odds == NULL or predictor.n_holders[feature] == 0


cdef inline double subset_log_odds(
    const Prior* prior, const Predictor* predictor, int32_t feature
) noexcept nogil:
    """Return the prior log odds of the subset with this feature to that without it."""
    cdef double log_odds = 0
    cdef Py_ssize_t n_others
    if prior.holder_log_odds != NULL:
        log_odds = prior.holder_log_odds[predictor.n_holders[feature]]
    if is_counted(prior, predictor, feature):
        n_others = predictor.n_counted - predictor.is_term[feature]
        log_odds += prior.size_log_odds[n_others]
        log_odds += prior.feature_log_odds[feature]
    return log_odds
