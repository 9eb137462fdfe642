"""The mixture's state and densities, with the mixing weight and phi integrated out."""

from libc.math cimport exp, log
from libc.string cimport memcpy

from ...._numerics._vector_math cimport log_in_place
from .._factor._surrogate cimport Surrogate

import numpy as np
from scipy import sparse
from scipy.special import entr, expit


cdef extern from "bias_correction/_components/_sampler/_beta_bernoulli.h" nogil:
    const int BHD_BLOCK

    ctypedef struct Component "bhd_component":
        const double* ones
        double size
        double own

    double agreement_log_ratio "bhd_agreement_log_ratio"(
        const float* row, const double* prior_one, const double* prior_zero,
        Py_ssize_t width, Component a, Component b,
    ) noexcept
    void log_marginals "bhd_log_marginals"(
        const double* ones0, const double* ones1, const double* theta, Py_ssize_t k,
        double size0, double size1, double alpha, double* out,
    ) noexcept

# Beyond these the likelihood is taken as constant; above, rounding would exceed its
# changes. The prior is not truncated.
cdef double MIN_LOG_ALPHA = log(1e-12), MAX_LOG_ALPHA = log(1e8)
LOG_ALPHA_LIMITS = (MIN_LOG_ALPHA, MAX_LOG_ALPHA)
TALLIED_MOVES = ("swap", "jump", "theta")


def pad_rows(features, y):
    """Return the rows as `MixtureState` takes them: features, y, then zeros."""
    n, k = features.shape
    rows = np.zeros((n, (k // BHD_BLOCK + 1) * BHD_BLOCK), dtype=np.float32)
    rows[:, :k] = features.toarray() if sparse.issparse(features) else features
    rows[:, k] = y
    return rows


cdef inline double bounded(double log_alpha) noexcept nogil:
    return min(max(log_alpha, MIN_LOG_ALPHA), MAX_LOG_ALPHA)


cdef class MixtureState:
    """Labels, theta and the two alphas, held in the caller's arrays.

    `theta` has an entry for each feature and one for the response. `surrogate` is
    None where there is no adjustment factor.
    """

    def __init__(
        self,
        const float[:, ::1] rows,
        alpha_prior,
        Surrogate surrogate,
        unsigned char[::1] labels,
        double[::1] theta,
        double[::1] log_alphas,
    ):
        self.rows, self.surrogate = rows, surrogate
        self.n, self.k = rows.shape[0], theta.shape[0] - 1
        if self.k >= rows.shape[1] or labels.shape[0] != self.n:
            raise ValueError("The chain's state does not fit the data.")
        self.alpha_shape, self.alpha_scale = alpha_prior
        self.labels, self.theta, self.log_alphas = labels, theta, log_alphas
        in_second = np.asarray(labels).astype(bool)[:, None]
        self.ones = np.array([
            np.sum(rows, axis=0, dtype=np.float64, where=members)
            for members in (~in_second, in_second)
        ])
        self.size1 = in_second.sum()
        self.prior_one, self.prior_zero = np.zeros((2, rows.shape[1]))
        self.proposal, self.current, self.proposed = np.empty((3, self.k + 1))
        self.by_case, self.size_terms = np.empty(self.n), np.empty(2 * self.n)
        self.candidates = np.empty(self.n, dtype=np.intp)
        self.n_modes = 0
        self.tallies = np.zeros((len(TALLIED_MOVES), 2), dtype=np.intp)

    def set_modes(self, labels, log_alphas, moments):
        """Let the state jump between modes.

        Each has its labels, its log alpha, and in `moments`, of shape (n_modes, 2, k),
        the mean and standard deviation of each feature's logit theta.
        """
        self.mode_labels, self.mode_log_alphas = labels, log_alphas
        self.n_modes, self.mode_moments = len(labels), moments

    def counts(self):
        """Return component 1's size, and its ones in each feature and the response."""
        return self.size1, np.array(self.ones[1, : self.k + 1])

    def take_tallies(self):
        """Return each move's accepted and all proposals since the last call."""
        tallies = np.array(self.tallies)
        self.tallies[:, :] = 0
        return dict(zip(TALLIED_MOVES, tallies))

    def label_entropy(self):
        """Return the sum of each label's entropy, given all else."""
        cdef double factor = self.surrogate_at(self.log_alphas[<int>FEATURES])
        cdef Py_ssize_t case
        self.prepare_label_moves()
        for case in range(self.n):
            self.by_case[case] = (
                self.log_odds_of_moving(case) + self.surrogate_if_moved(case) - factor
            )
        moves = expit(self.by_case)
        return np.sum(entr(moves) + entr(1 - moves))

    cdef bint tally(self, int move, bint accepted) noexcept nogil:
        self.tallies[move, 0] += accepted
        self.tallies[move, 1] += 1
        return accepted

    cdef void copy_from(self, MixtureState other) noexcept nogil:
        memcpy(&self.labels[0], &other.labels[0], self.n)
        memcpy(&self.theta[0], &other.theta[0], (self.k + 1) * sizeof(double))
        memcpy(&self.log_alphas[0], &other.log_alphas[0], 2 * sizeof(double))
        memcpy(
            &self.ones[0, 0], &other.ones[0, 0], 2 * self.ones.shape[1] * sizeof(double)
        )
        self.size1 = other.size1

    cdef (Py_ssize_t, Py_ssize_t) table(self) noexcept nogil:
        """Return how many cases of each class component 1 holds."""
        cdef Py_ssize_t from_second = <Py_ssize_t>self.ones[1, self.k]
        return self.size1 - from_second, from_second

    cdef double alpha(self, int which) noexcept nogil:
        return exp(bounded(self.log_alphas[which]))

    cdef double surrogate_at(self, double log_alpha) noexcept nogil:
        cdef Py_ssize_t from_first, from_second
        if self.surrogate is None:
            return 0
        from_first, from_second = self.table()
        return self.surrogate.evaluate(from_first, from_second, bounded(log_alpha))

    cdef double log_likelihood(self) noexcept nogil:
        """Return log P(kept features, y | labels, theta, alphas)."""
        cdef double total = 0
        cdef int which
        for which in range(2):
            total += self.log_marginals(
                which, self.alpha(which), &self.theta[0], &self.current[0]
            )
        return total

    cdef double log_marginals(
        self, int which, double alpha, const double* theta, double* out
    ) noexcept nogil:
        """Fill the features' or the response's part of `out`, and return its sum."""
        cdef Py_ssize_t j, start = self.k if which == RESPONSE else 0
        cdef Py_ssize_t stop = self.k + which
        cdef double total = 0
        log_marginals(
            &self.ones[0, start], &self.ones[1, start], theta + start, stop - start,
            self.n - self.size1, self.size1, alpha, out + start,
        )
        for j in range(start, stop):
            total += out[j]
        return total

    cdef void move_case(self, Py_ssize_t case) noexcept nogil:
        cdef int source = self.labels[case]
        cdef const float* row = &self.rows[case, 0]
        cdef double* left = &self.ones[source, 0]
        cdef double* joined = &self.ones[1 - source, 0]
        cdef Py_ssize_t j
        for j in range(self.k + 1):
            left[j] -= row[j]
            joined[j] += row[j]
        self.labels[case] = 1 - source
        self.size1 += 1 - 2 * source

    cdef void prepare_label_moves(self) noexcept nogil:
        """Tabulate what `log_odds_of_moving` needs of theta and the alphas."""
        cdef Py_ssize_t n = self.n, k = self.k, width = self.rows.shape[1], i, j
        cdef double alpha = self.alpha(FEATURES), alpha0 = self.alpha(RESPONSE)
        for j in range(k + 1):
            self.prior_one[j] = (alpha if j < k else alpha0) * self.theta[j]
            self.prior_zero[j] = (alpha if j < k else alpha0) * (1 - self.theta[j])
        # The padding acts as features that are certain to be zero.
        for j in range(k + 1, width):
            self.prior_zero[j] = alpha

        # What a component's size m adds to the log odds of joining it:
        # log(m + 1) - log(m + alpha0) - (features and padding) log(m + alpha)
        cdef double* by_size = &self.size_terms[0]
        for i in range(n):
            by_size[i] = (i + 1) / (i + alpha0)
            by_size[n + i] = i + alpha
        log_in_place(by_size, 2 * n)
        for i in range(n):
            by_size[i] -= (width - 1) * by_size[n + i]

    cdef double log_odds_of_moving(self, Py_ssize_t case) noexcept nogil:
        """Compare the case's other label with its own, leaving the factor aside."""
        cdef int label = self.labels[case]
        cdef Py_ssize_t size = self.size1 if label else self.n - self.size1
        cdef Component own = Component(&self.ones[label, 0], size, 1)
        cdef Component other = Component(&self.ones[1 - label, 0], self.n - size, 0)
        # A component's weight is (m + 1) prod_j (agreeing_j + prior_j) / (m + alpha),
        # counted without the case itself.
        return self.size_terms[self.n - size] - self.size_terms[size - 1] + (
            agreement_log_ratio(
                &self.rows[case, 0], &self.prior_one[0], &self.prior_zero[0],
                self.rows.shape[1], own, other,
            )
        )

    cdef double surrogate_if_moved(self, Py_ssize_t case) noexcept nogil:
        cdef Py_ssize_t from_first, from_second, step = 1 - 2 * self.labels[case]
        if self.surrogate is None:
            return 0
        from_first, from_second = self.table()
        if self.rows[case, self.k]:
            from_second += step
        else:
            from_first += step
        return self.surrogate.evaluate(
            from_first, from_second, bounded(self.log_alphas[<int>FEATURES])
        )

    cdef double log_alpha_density(self, int which, double log_alpha) noexcept nogil:
        cdef double alpha = exp(bounded(log_alpha))
        # p(log alpha) = P(x | z, theta, alpha) factor alpha^-shape exp(-scale / alpha)
        return (
            self.log_marginals(which, alpha, &self.theta[0], &self.current[0])
            + (self.surrogate_at(log_alpha) if which == FEATURES else 0)
            - self.alpha_shape * log_alpha - self.alpha_scale * exp(-log_alpha)
        )
