"""The mixture's sampler, against a brute-force posterior and against its prior."""

from functools import cache

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from sklearn_bayes_hd import BiasCorrectedMixture
from sklearn_bayes_hd.bias_correction._binary._lattice import Lattice
from sklearn_bayes_hd.bias_correction._binary._scores import binary_scores
from sklearn_bayes_hd.bias_correction._components._factor._surrogate import Surrogate
from sklearn_bayes_hd.bias_correction._components._factor._tables import (
    SurrogateTables,
    exact_factor,
)
from sklearn_bayes_hd.bias_correction._components._sampler._state import (
    MixtureState,
    pad_rows,
)
from sklearn_bayes_hd.bias_correction._components._sampler._step import (
    Move,
    exact_step,
    log_factor_of,
)
from tests.monte_carlo import assert_unbiased
from tests.reference.mixture import mixture

# Short chains can disagree by chance. Here their replicates measure the error.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

Y = np.array([0, 0, 0, 0, 0, 0, 1, 1, 1, 1])
COLUMNS = """
    0000001111 1000001111 0000011111 0000001110 0100001111 0000000111 0010001111
    1100001111 0101010101 0011001100 1110001000 0000100000 1111111111
"""
X = np.array([list(column) for column in COLUMNS.split()], dtype=int).T
X_NEW = np.array([np.ones(13), np.zeros(13), np.arange(13) % 2])
PRIOR = {"alpha_shape": 2.0, "alpha_scale": 4.0}


def replicate(**parameters):
    return [
        BiasCorrectedMixture(
            **parameters,
            temperature=1,
            n_chains=1,
            n_warmup=20,
            n_draws=400,
            random_state=seed,
        ).fit(X, Y)
        for seed in range(32)
    ]


def assert_mean_log_alpha(fits, trace, exact):
    means = [fit._traces_[trace].mean() for fit in fits]
    assert_unbiased(means, exact.mean_log_alpha, max_error=0.05)


@pytest.mark.parametrize(
    "parameters",
    [
        {"gamma": 0.7, "n_discarded": 300},
        {"k": 4, "n_discarded": 300, **PRIOR},  # with a tie among the discards
    ],
)
@pytest.mark.slow
def test_matches_the_sum_over_all_labellings(parameters):
    exact = mixture(X, Y, X_NEW, **parameters)
    uncorrected = mixture(X, Y, X_NEW, **parameters, correct_bias=False)
    assert np.abs(exact.proba - uncorrected.proba).max() > 0.1

    fits = replicate(**parameters)
    proba = [fit.predict_proba(X_NEW)[:, 1] for fit in fits]
    assert_unbiased(proba, exact.proba, max_error=0.003)
    memberships = [fit.memberships_[:, 1] for fit in fits]
    assert_unbiased(memberships, exact.memberships, max_error=0.01)
    assert_mean_log_alpha(fits, "log_alpha", exact)
    assert_mean_log_alpha(fits, "log_alpha_uncorrected", uncorrected)


@pytest.mark.parametrize("parameters", [{"k": 5, "correct_bias": False}, {"gamma": 1}])
@pytest.mark.slow
def test_matches_it_with_no_factor_to_speak_of(parameters):
    exact = mixture(X, Y, X_NEW, **parameters)
    proba = [fit.predict_proba(X_NEW)[:, 1] for fit in replicate(**parameters)]
    assert_unbiased(proba, exact.proba, max_error=0.003)


def draw_from_prior(rng, n, p):
    """Return both classes' data and its parameters. The last feature is y."""
    while True:
        alphas = PRIOR["alpha_scale"] / rng.gamma(PRIOR["alpha_shape"], size=2)
        alpha, theta = np.repeat(alphas, [p, 1]), rng.random(p + 1)
        phi = rng.beta(alpha * theta, alpha * (1 - theta), size=(2, p + 1))
        weight = rng.random()
        z = (rng.random(n) < weight).astype(np.uint8)
        rows = (rng.random((n, p + 1)) < phi[z]).astype(int)
        if 0 < rows[:, -1].sum() < n:
            return rows[:, :-1], rows[:, -1], (z, theta, np.log(alphas), phi, weight)


@cache
def prior_draws():
    rng = np.random.default_rng(1)
    return [draw_from_prior(rng, n=12, p=60) for _ in range(2000)]


def random_tables(lattice, rng):
    """Any surrogate must do. A bad one leaves all the work to the exact test."""
    knots = np.arange(lattice.n0 + 1), np.arange(lattice.n1 + 1)
    errors = rng.normal(scale=0.5, size=(3, knots[0].size, knots[1].size))
    errors = (errors + errors[:, ::-1, ::-1]) / np.sqrt(2)
    nodes = dict(np.ndenumerate(errors))
    return SurrogateTables(np.array([0.7, 1.2]), 1.0, knots, -1.0, 2.0, 3, nodes)


def assert_stays_a_posterior_draw(screening, moves, n_steps, least_moved):
    """Parameters that generated the data are a posterior draw, and so must stay one."""
    rng = np.random.default_rng(0)
    model = BiasCorrectedMixture(**screening)
    changes = []
    for X, y, (z, theta, log_alphas, *_) in prior_draws():
        lattice = Lattice(*np.bincount(y).tolist())
        ones = np.array([1 - y, y]) @ X
        discards = model._select(binary_scores(ones, lattice.n0, lattice.n1))
        kept = model._kept_
        rows, tables = pad_rows(X[:, kept], y), random_tables(lattice, rng)
        surrogate = Surrogate(exact_factor(lattice, discards), tables)
        variables = z.copy(), theta[[*kept, -1]], log_alphas.copy()
        state = MixtureState(rows, PRIOR.values(), surrogate, *variables)
        backup = MixtureState(rows, PRIOR.values(), None, *map(np.copy, variables))
        # Any modes must do, too. These are close, so that jumps are often accepted.
        modes = (rng.random((4, y.size)) < 0.07).astype(np.uint8)
        state.set_modes(
            modes, rng.normal(size=4), rng.uniform(1, 1.5, (4, 2, kept.size))
        )

        before, log_factor = summarise(state, tables, rows, *variables), np.nan
        for _ in range(n_steps):
            _, log_factor, _ = exact_step(
                state, backup, log_factor, rng.bit_generator, 2, moves
            )
        changes.append(summarise(state, tables, rows, *variables) - before)
    assert np.mean(np.any(changes, axis=1)) > least_moved
    assert_unbiased(changes, 0, max_error=0.05)


@pytest.mark.parametrize("screening", [{"k": 3}, {"gamma": 0.6}])
@pytest.mark.slow
def test_steps_preserve_the_joint_distribution(screening):
    assert_stays_a_posterior_draw(screening, Move.ALL, n_steps=10, least_moved=0.8)


@pytest.mark.parametrize("move", [Move.SWAP, Move.JUMP])
@pytest.mark.slow
def test_moves_that_a_sweep_would_mask_preserve_the_joint_distribution(move):
    assert_stays_a_posterior_draw({"k": 3}, move, n_steps=20, least_moved=0.3)


def summarise(state, tables, rows, z, theta, log_alphas):
    # A fault in a move's use of the surrogate shows only in the surrogate's own value.
    y = rows[:, theta.size - 1].astype(int)
    errors = [tables.errors[m, z @ (1 - y), z @ y] for m in range(3)]
    centred = rows[:, : theta.size] - theta
    signs = z - z.mean()
    alignment = np.abs(signs @ centred) / len(z)
    loss = centred.mean(axis=0) ** 2
    return np.array(
        [
            log_factor_of(state) / 4,
            np.interp(log_alphas[0], [-1, 1, 3], errors),
            *log_alphas,
            *(log_alphas - 1) ** 2,
            z.var(),
            z[0] == z[1],
            z[-1] == z[-2],
            alignment[-1],
            alignment[0],
            alignment[-1] * log_alphas[0],
            loss[-1],
            loss[0],
            theta[-1] * (1 - theta[-1]),
            theta[0] * (1 - theta[0]),
        ]
    )


@pytest.mark.parametrize(("n", "p", "k"), [(30, 200, 5), (20, 60, 60)])
@pytest.mark.slow
def test_intervals_cover_the_true_probability(n, p, k):
    rng = np.random.default_rng(0)
    coverage = []
    for seed in range(100):
        X, y, (*_, phi, weight) = draw_from_prior(rng, n, p)
        X_new = rng.random((50, p)) < phi[(rng.random(50) < weight) * 1, :-1]
        model = BiasCorrectedMixture(
            k, **PRIOR, temperature=1, n_chains=1, n_warmup=10, n_draws=150
        )
        model.set_params(random_state=seed).fit(X, y)
        kept = model.get_support(indices=True)
        first, second = stats.bernoulli.logpmf(X_new[:, kept], phi[:, None, kept])
        share = expit((second - first).sum(axis=1) + np.log(weight / (1 - weight)))
        truth = (1 - share) * phi[0, -1] + share * phi[1, -1]
        lower, upper = model.predict_interval(X_new, level=0.8)[:, 1].T
        coverage.append([np.mean(truth < lower), np.mean(truth > upper)])
    assert_unbiased(coverage, 0.1, max_error=0.03)
