"""The mixture's moves. Each is reversible for the posterior with the surrogate factor.

The moves of labels need the tables of `MixtureState.prepare_label_moves`.
"""

from libc.math cimport INFINITY, exp, log, sqrt
from libc.string cimport memcpy
from numpy.random cimport bitgen_t

from ...._numerics._random cimport accept, exponential, normal, uniform, uniform_index
from ...._numerics._vector_math cimport exp_in_place, log_in_place
from ._state cimport FEATURES, JUMPS, SWAPS, THETAS, MixtureState


cdef int MAX_SHRINKS = 200, N_SWAPS = 3
# A mode's log alpha is that of one draw, and is off by about this much.
cdef double JUMP_SPREAD = 0.1


cdef void sweep_labels(
    MixtureState state, bitgen_t* rng, bint backwards
) noexcept nogil:
    """Draw each label in turn, given the others."""
    cdef Py_ssize_t i, case
    cdef double u, moved, factor = state.surrogate_at(state.log_alphas[<int>FEATURES])
    for i in range(state.n):
        u = uniform(rng)
        state.by_case[i] = (u + 1e-300) / (1 - u)
    log_in_place(&state.by_case[0], state.n)  # logistic variates
    for i in range(state.n):
        case = state.n - 1 - i if backwards else i
        moved = state.surrogate_if_moved(case)
        # P(move) = expit(log odds), the chance that they exceed a logistic variate.
        if state.log_odds_of_moving(case) + (moved - factor) > state.by_case[i]:
            state.move_case(case)
            factor = moved


cdef void swap_labels(MixtureState state, bitgen_t* rng) noexcept nogil:
    """Exchange cases between components, whose sizes the factor may hold fast.

    A random case crosses over. Then one case of its new component, perhaps itself,
    crosses back, drawn from its exact conditional distribution.
    """
    cdef Py_ssize_t first, case, i, n_candidates
    cdef double top, left
    cdef double factors[2]  # by the class of the case that crosses back
    cdef bint known[2]
    cdef double* weights = &state.by_case[0]
    cdef int y
    if state.surrogate is None:
        return
    for _ in range(N_SWAPS):
        first = uniform_index(rng, state.n)
        state.move_case(first)
        n_candidates, top, known[0], known[1] = 0, -INFINITY, False, False
        for case in range(state.n):
            if state.labels[case] != state.labels[first]:
                continue
            y = <int>state.rows[case, state.k]
            if not known[y]:
                factors[y], known[y] = state.surrogate_if_moved(case), True
            state.candidates[n_candidates] = case
            # P(case crosses back) is proportional to the density after it has.
            weights[n_candidates] = state.log_odds_of_moving(case) + factors[y]
            top = max(top, weights[n_candidates])
            n_candidates += 1

        for i in range(n_candidates):
            weights[i] -= top
        exp_in_place(weights, n_candidates)
        for i in range(1, n_candidates):
            weights[i] += weights[i - 1]
        left, i = uniform(rng) * weights[n_candidates - 1], 0
        while i < n_candidates - 1 and weights[i] <= left:
            i += 1
        state.move_case(state.candidates[i])
        state.tally(SWAPS, state.candidates[i] != first)


cdef bint jump(MixtureState state, bitgen_t* rng) noexcept nogil:
    """Try to change labels, alpha and theta by the difference of two modes."""
    if state.n_modes < 2:
        return False
    cdef Py_ssize_t source = uniform_index(rng, state.n_modes)
    cdef Py_ssize_t target = (
        source + 1 + uniform_index(rng, state.n_modes - 1)
    ) % state.n_modes
    cdef double start = state.log_alphas[<int>FEATURES]
    cdef double shift = state.mode_log_alphas[target] - state.mode_log_alphas[source]
    cdef double end = start + shift + JUMP_SPREAD * normal(rng)
    # ratio = p(z', theta', alpha') / p(z, theta, alpha) |d theta' / d theta|, taken as
    # p(z', theta, alpha) / p(z, theta, alpha) times the rest.
    cdef double log_ratio = -state.surrogate_at(start)
    log_ratio += move_differing(state, source, target)
    log_ratio += state.surrogate_at(start) - state.log_alpha_density(FEATURES, start)
    log_ratio += carry_theta(state, source, target)
    log_ratio += state.log_alpha_density(FEATURES, end)
    if state.tally(JUMPS, accept(rng, log_ratio)):
        state.log_alphas[<int>FEATURES] = end
        return True
    memcpy(&state.theta[0], &state.proposal[0], state.k * sizeof(double))
    move_differing(state, source, target)
    return False


cdef double move_differing(
    MixtureState state, Py_ssize_t mode, Py_ssize_t other
) noexcept nogil:
    """Move the cases on which two modes differ, and return the log odds of that."""
    cdef Py_ssize_t case
    cdef double log_odds = 0
    for case in range(state.n):
        if state.mode_labels[mode, case] != state.mode_labels[other, case]:
            log_odds += state.log_odds_of_moving(case)
            state.move_case(case)
    return log_odds


cdef double carry_theta(
    MixtureState state, Py_ssize_t source, Py_ssize_t target
) noexcept nogil:
    """Give theta its standard scores at `target`, and return the log Jacobian.

    The old values are left in `proposal`.
    """
    cdef Py_ssize_t j
    cdef double old, new, stretch, offset, log_jacobian = 0
    for j in range(state.k):
        old = state.proposal[j] = state.theta[j]
        stretch = state.mode_moments[target, 1, j] / state.mode_moments[source, 1, j]
        offset = stretch * (log(old / (1 - old)) - state.mode_moments[source, 0, j])
        # logit new = mean_target + (sd_target / sd_source) (logit old - mean_source)
        new = 1 / (1 + exp(-state.mode_moments[target, 0, j] - offset))
        state.theta[j] = new
        # d new / d old = stretch new (1 - new) / (old (1 - old))
        log_jacobian += log(stretch * new * (1 - new) / (old * (1 - old)))
    return log_jacobian


cdef void update_theta(MixtureState state, bitgen_t* rng) noexcept nogil:
    """Take a random-walk step in each theta, of about its posterior width."""
    cdef Py_ssize_t j
    cdef int which
    cdef bint accepted
    cdef double alpha, spread, mean, theta
    for which in range(2):
        alpha = state.alpha(which)
        spread = 1.0 / state.n + 0.5 / (alpha + 2)
        for j in range(state.k * which, state.k + which):
            mean = (state.ones[0, j] + state.ones[1, j] + 1) / (state.n + 2)
            theta = state.theta[j] + (
                (8 * uniform(rng) - 4) * sqrt(mean * (1 - mean) * spread)
            )
            state.proposal[j] = theta if 0 < theta < 1 else state.theta[j]
        state.log_marginals(which, alpha, &state.theta[0], &state.current[0])
        state.log_marginals(which, alpha, &state.proposal[0], &state.proposed[0])
    for j in range(state.k + 1):
        # ratio = P(column j | theta_j') / P(column j | theta_j); the prior is flat.
        accepted = accept(rng, state.proposed[j] - state.current[j])
        if state.tally(THETAS, accepted and state.proposal[j] != state.theta[j]):
            state.theta[j] = state.proposal[j]


cdef void update_alpha(MixtureState state, bitgen_t* rng, int which) noexcept nogil:
    """Slice sample a log alpha, shrinking an interval as wide as the prior.

    Neal (2003), "Slice sampling", with no stepping out.
    """
    cdef double start = state.log_alphas[which], candidate
    # The slice is where log p(log alpha) >= log p(start) - Exponential(1).
    cdef double level = state.log_alpha_density(which, start) - exponential(rng)
    cdef double width = min(2 + 1 / state.alpha_shape, 100)
    cdef double low = start - width * uniform(rng), high = low + width
    for _ in range(MAX_SHRINKS):
        candidate = low + (high - low) * uniform(rng)
        if state.log_alpha_density(which, candidate) >= level:
            state.log_alphas[which] = candidate
            return
        if candidate < start:
            low = candidate
        else:
            high = candidate
