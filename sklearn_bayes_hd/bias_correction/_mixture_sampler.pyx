"""One step of the mixture's chain: cheap moves, then an exact acceptance test.

A run of moves that is reversible for the surrogate posterior is a valid proposal, whose
Metropolis-Hastings ratio is the change in the exact factor over the surrogate (a
surrogate transition). So no change of the labels or of alpha stands without the exact
factor, which is computed only once a step.
"""

from libc.math cimport isnan
from numpy.random cimport bitgen_t

from .._mcmc._random cimport accept, bitgen_of, uniform
from ._mixture_moves cimport FEATURES, RESPONSE, MixtureState


cdef void run_rounds(
    MixtureState state, bitgen_t* rng, Py_ssize_t n_rounds
) noexcept nogil:
    """Apply every move, `n_rounds` times; a coin for the order keeps it reversible."""
    cdef bint backwards = uniform(rng) < 0.5
    for _ in range(n_rounds):
        if not backwards:
            state.prepare_label_moves()
            state.sweep_labels(rng, False)
            state.swap_labels(rng)
            state.jump(rng)
            state.update_theta(rng)
        # These two are independent given the rest, so their order does not matter.
        state.update_alpha(rng, FEATURES)
        state.update_alpha(rng, RESPONSE)
        if backwards:
            state.update_theta(rng)
            state.prepare_label_moves()
            state.jump(rng)
            state.swap_labels(rng)
            state.sweep_labels(rng, True)


cdef double exact_log_factor(MixtureState state) noexcept nogil:
    cdef Py_ssize_t from_first, from_second
    if state.surrogate is None:
        return 0
    from_first, from_second = state.table()
    return state.surrogate.exact.evaluate(
        from_first, from_second, state.alpha(FEATURES)
    )


cdef double surrogate_log_factor(MixtureState state) noexcept nogil:
    return state.surrogate_at(state.log_alphas[<int>FEATURES])


def exact_log_likelihood(MixtureState state):
    """Return the log-likelihood, with the adjustment factor if there is one."""
    cdef double value
    with nogil:
        value = state.log_likelihood() + exact_log_factor(state)
    return value


def plain_step(MixtureState state, bit_generator, Py_ssize_t n_rounds):
    """Move with no test, which is exact only if there is no adjustment factor."""
    cdef bitgen_t* rng = bitgen_of(bit_generator)
    with nogil:
        run_rounds(state, rng, n_rounds)


def exact_step(
    MixtureState state,
    MixtureState spare,
    double log_factor,
    bit_generator,
    Py_ssize_t n_rounds,
):
    """Take an exact step from a state whose exact log factor is `log_factor`.

    NaN there asks for it to be computed. `spare` is scratch. Return whether the
    state moved, its log factor, and its log-likelihood with that factor.
    """
    cdef bitgen_t* rng = bitgen_of(bit_generator)
    cdef double proposed, log_ratio, log_likelihood
    cdef bint accepted
    with nogil:
        if isnan(log_factor):
            log_factor = exact_log_factor(state)
        spare.copy_from(state)
        log_ratio = surrogate_log_factor(state) - log_factor
        run_rounds(state, rng, n_rounds)
        proposed = exact_log_factor(state)
        log_ratio += proposed - surrogate_log_factor(state)
        accepted = accept(rng, log_ratio)
        if accepted:
            log_factor = proposed
        else:
            state.copy_from(spare)
        log_likelihood = state.log_likelihood() + log_factor
    return accepted, log_factor, log_likelihood
