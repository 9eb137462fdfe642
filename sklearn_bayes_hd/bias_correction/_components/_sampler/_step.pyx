"""One step of the mixture's chain: cheap moves, then an exact acceptance test.

A run of moves that is reversible for the surrogate posterior is a valid proposal, whose
Metropolis-Hastings ratio is the change in the exact factor over the surrogate (a
surrogate transition: Liu 2001, "Monte Carlo Strategies in Scientific Computing"). So no
change of the labels or of alpha stands without the exact factor, which is computed only
once a step.
"""

from libc.math cimport isnan
from numpy.random cimport bitgen_t

from ...._numerics._random cimport accept, bitgen_of, uniform
from ._moves cimport jump, swap_labels, sweep_labels, update_alpha, update_theta
from ._state cimport FEATURES, RESPONSE, MixtureState


cpdef enum Move:
    SWEEP = 1
    SWAP = 2
    JUMP = 4
    THETA = 8
    ALPHAS = 16
    ALL = 31


cdef void run_rounds(
    MixtureState state, bitgen_t* rng, Py_ssize_t n_rounds, int moves
) noexcept nogil:
    """Apply the moves `n_rounds` times; a coin for the order keeps that reversible."""
    cdef bint backwards = uniform(rng) < 0.5, prepared = False
    cdef int i, move
    for _ in range(n_rounds):
        for i in range(5):
            move = moves & (ALPHAS >> i if backwards else SWEEP << i)
            if move & (SWEEP | SWAP | JUMP) and not prepared:
                state.prepare_label_moves()
                prepared = True
            if move == SWEEP:
                sweep_labels(state, rng, backwards)
            elif move == SWAP:
                swap_labels(state, rng)
            elif move == JUMP:
                prepared = not jump(state, rng)
            elif move == THETA:
                update_theta(state, rng)
                prepared = False
            elif move == ALPHAS:
                # They are independent given the rest, so their order does not matter.
                update_alpha(state, rng, FEATURES)
                update_alpha(state, rng, RESPONSE)
                prepared = False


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


cdef int raise_if_interrupted(MixtureState state) except -1:
    if state.surrogate is not None and state.surrogate.interrupted:
        raise state.surrogate.interruption
    return 0


def log_factor_of(MixtureState state, bint exact=True):
    """Return the log adjustment factor or its surrogate, or 0 if there is none."""
    cdef double value
    with nogil:
        value = exact_log_factor(state) if exact else surrogate_log_factor(state)
    return value


def surrogate_step(
    MixtureState state, bit_generator, Py_ssize_t n_rounds, int moves=ALL
):
    """Move with no test, which is exact only if there is no adjustment factor."""
    cdef bitgen_t* rng = bitgen_of(bit_generator)
    with nogil:
        run_rounds(state, rng, n_rounds, moves)
    raise_if_interrupted(state)


def exact_step(
    MixtureState state,
    MixtureState backup,
    double log_factor,
    bit_generator,
    Py_ssize_t n_rounds,
    int moves=ALL,
):
    """Take an exact step from a state whose exact log factor is `log_factor`.

    NaN there asks for it to be computed. `backup` is scratch, and `moves` is a sum of
    members of `Move`. Return whether the proposal was accepted, the state's log
    factor, and its log-likelihood with that factor.
    """
    cdef bitgen_t* rng = bitgen_of(bit_generator)
    cdef double proposed, log_ratio, log_likelihood
    cdef bint accepted
    with nogil:
        if isnan(log_factor):
            log_factor = exact_log_factor(state)
        backup.copy_from(state)
        # ratio = (exact' / surrogate') / (exact / surrogate)
        log_ratio = surrogate_log_factor(state) - log_factor
        run_rounds(state, rng, n_rounds, moves)
        proposed = exact_log_factor(state)
        log_ratio += proposed - surrogate_log_factor(state)
        accepted = accept(rng, log_ratio)
        if accepted:
            log_factor = proposed
        else:
            state.copy_from(backup)
        log_likelihood = state.log_likelihood() + log_factor
    raise_if_interrupted(state)
    return accepted, log_factor, log_likelihood
