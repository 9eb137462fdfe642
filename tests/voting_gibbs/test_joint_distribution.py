"""Geweke's test: steps that alternate with fresh labels must leave the prior intact."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import binom

from sklearn_bayes_hd._mcmc import Schedule
from sklearn_bayes_hd._outcomes import Classes
from sklearn_bayes_hd._rows import standardization_of
from sklearn_bayes_hd.voting_gibbs._design import prepare
from sklearn_bayes_hd.voting_gibbs._jump import _jumps
from sklearn_bayes_hd.voting_gibbs._jump._block_proposals import block_proposals_of
from sklearn_bayes_hd.voting_gibbs._jump._chain import JumpChain
from sklearn_bayes_hd.voting_gibbs._jump._problem import Model, Scales
from sklearn_bayes_hd.voting_gibbs._jump._tuning import Tuning
from sklearn_bayes_hd.voting_gibbs._pairs import NO_PAIRS, Pairs
from sklearn_bayes_hd.voting_gibbs._subset_prior import holder_log_odds, subset_prior
from sklearn_bayes_hd.voting_gibbs._tally import mean_inclusion
from sklearn_bayes_hd.voting_gibbs._totals import Total
from tests.monte_carlo import assert_unbiased
from tests.reference.voting_gibbs import (
    class_probabilities,
    prior_of_holders,
    prior_of_sizes,
)

N_ROWS, N_WARMUP, N_DRAWS, N_CHAINS = 8, 60, 400, 16
BLOCK = _jumps.BLOCK_SIZE
EACH = Scales(intercept=1.3, forced=2.0, signal=2.0)
TOTAL = Scales(intercept=1.3, forced=0.7, signal=3.0, is_total=True)
LEARNT = TOTAL._replace(spreads=(0.5, 0.2))


class Case(NamedTuple):
    prior: str | float  # A number is the rate under "bernoulli".
    n_candidates: int
    scales: Scales = EACH
    n_forced: int = 0
    n_classes: int = 2
    density: float = 1.0
    shares: bool = False
    has_pairs: bool = False
    is_lopsided: bool = False
    n_parts: int = 0


CASES = {
    "small subsets": Case("sparse", 5),
    "subsets that cross the block size": Case("uniform", BLOCK + 6, TOTAL),
    "subsets with frozen terms": Case(0.5, 3 * BLOCK, LEARNT),
    "more fixed terms than a block holds": Case("uniform", 3, LEARNT, 2 * BLOCK + 2),
    "rare and common sparse columns": Case("uniform", 8, n_forced=2, density=0.2),
    "more candidates than the shortlist": Case(0.02, 200, TOTAL),
    "softmax": Case("uniform", 4, n_forced=1, n_classes=3),
    "shared features": Case("auto", 5, LEARNT, 1, n_classes=4, shares=True),
    "lopsided proposals": Case(
        "uniform", 6, n_classes=3, shares=True, is_lopsided=True
    ),
    "pairs": Case("sparse", 4, TOTAL, has_pairs=True),
    "pairs with frozen terms": Case(0.8, 2 * BLOCK, TOTAL, has_pairs=True),
    "totals": Case("uniform", 6, TOTAL, n_parts=3),
    "totals with frozen terms": Case(0.6, 2 * BLOCK, TOTAL, n_parts=3),
    "totals that fill the block": Case("uniform", BLOCK + 1, TOTAL, n_parts=BLOCK),
    "totals of shared and rare columns": Case(
        "uniform", 4, n_classes=3, density=0.2, shares=True, n_parts=2
    ),
}


def make_columns(rng, n_columns, density):
    X = rng.normal(size=(N_ROWS, n_columns)) + rng.normal(size=(N_ROWS, 1))
    is_stored = rng.random(X.shape) < density
    is_stored[rng.integers(N_ROWS, size=n_columns), range(n_columns)] = True
    return X * is_stored


def make_model(case, X):
    X = X if case.density == 1 else sparse.csr_array(X)
    name, rate = (
        (case.prior, 0.5) if type(case.prior) is str else ("bernoulli", case.prior)
    )
    pairs = np.array([*combinations(range(case.n_candidates), 2)], dtype=np.int32)
    n_logits = 1 if case.n_classes == 2 else case.n_classes
    totals = [
        Total(j, np.roll(np.arange(case.n_candidates), -1 - j)[: case.n_parts], 0.0)
        for j in range(case.n_candidates if case.n_parts else 0)
    ]
    return Model(
        prepare(X, standardization_of(X), standardize=True),
        Classes(np.zeros(N_ROWS, dtype=np.intp), np.arange(case.n_classes)),
        None,
        subset_prior(name, np.full(case.n_candidates, rate)),
        holder_log_odds(case.n_classes) if case.shares else np.empty(0),
        case.scales,
        Pairs(pairs, np.full(len(pairs), 1 / len(pairs)))
        if case.has_pairs
        else NO_PAIRS,
        block_proposals_of(totals, np.zeros(case.n_candidates)),
        np.tile(np.arange(case.n_candidates), (n_logits, 1)),
    )


def deal_to_the_first(tuning, _):
    tuning.proposal_weights[:, 0] = tuning.lookup.shape[1]


def current_coefficients(chain, n_columns):
    """Return each logit's coefficients, with its intercept last."""
    sizes, features, values, *_ = chain._state
    coefficients = np.zeros((len(sizes), n_columns + 1))
    for k, size in enumerate(sizes):
        coefficients[k, features[k, :size]] = values[k, :size]
    return coefficients


def run_with_fresh_labels(model, columns, rng):
    """Return coefficients, s, the logits' products with residuals, and inclusion."""
    schedule = Schedule(N_WARMUP, N_DRAWS)
    chain = JumpChain(model, 1, schedule, rng.bit_generator, None)
    rows = np.column_stack([columns, np.ones(N_ROWS)])
    draws, scales, logits, labels = [], [], [], []
    for step, noise in enumerate(
        rng.gumbel(size=(schedule.n_steps, N_ROWS, model.outcome.n_outputs))
    ):
        chain.advance(step, step + 1)
        draws.append(current_coefficients(chain, columns.shape[1]))
        scales.append(chain._state.scale[0])
        logits.append(rows @ draws[-1].T)
        labels.append(model.outcome.y.copy())
        noise[:, -model.n_predictors :] += logits[-1]
        model.outcome.y[:] = noise.argmax(axis=1)
    draws, scales, logits, labels = (
        np.array(part[N_WARMUP:]) for part in (draws, scales, logits, labels)
    )
    residuals = np.eye(model.outcome.n_outputs)[labels] - class_probabilities(logits)
    product = np.mean(logits * residuals[..., -model.n_predictors :])
    inclusion, _ = mean_inclusion([chain.save().state["tally"]], N_DRAWS)
    return draws, scales, product, inclusion


def standard_normals(draws, signal, case):
    """Divide each coefficient by its prior standard deviation."""
    sizes = np.count_nonzero(draws[..., : case.n_candidates], axis=-1, keepdims=True)
    divisors = np.sqrt(np.maximum(sizes, 1)) if case.scales.is_total else 1
    scales = np.full(draws.shape, case.scales.forced)
    scales[..., : case.n_candidates] = signal[:, None, None] / divisors
    scales[..., -1] = case.scales.intercept
    return draws / scales


@pytest.mark.parametrize("name", CASES)
@pytest.mark.slow
def test_prior_is_left_intact(name, monkeypatch):
    case, rng = CASES[name], np.random.default_rng(0)
    if case.has_pairs or case.n_parts:  # Many single jumps would hide their faults.
        monkeypatch.setattr(_jumps, "JUMPS_PER_ROUND", 1)
        monkeypatch.setattr(_jumps, "TOTALS_PER_ROUND", 40)
    if case.is_lopsided:  # Even weights would hide a fault in the rates or attentions.
        monkeypatch.setattr(Tuning, "_set_proposal", deal_to_the_first)
    p = case.n_candidates
    X = make_columns(rng, p + case.n_forced, case.density)
    model, columns = make_model(case, X), (X - X.mean(axis=0)) / X.std(axis=0)
    sizes = np.arange(p + 1)
    is_named = isinstance(case.prior, str)
    size_prior = (
        prior_of_sizes(case.prior, p) if is_named else binom.pmf(sizes, p, case.prior)
    )
    rate = size_prior @ sizes / p
    in_one, in_any = rate, 1 - (1 - rate) ** model.n_predictors
    if case.shares:
        shares = np.arange(1, case.n_classes + 1) / case.n_classes
        in_one, in_any = rate * prior_of_holders(case.n_classes) @ shares, rate
    # Sizes too rare to be met have no error that the chains could estimate.
    is_met = abs(np.cumsum(size_prior) - 0.5) < 0.49

    below, above = case.scales.spreads or (0, 0)

    deviations = []
    for _ in range(N_CHAINS):
        draws, signal, product, inclusion = run_with_fresh_labels(model, columns, rng)
        normals = standard_normals(draws, signal, case)
        excess = normals**2 - (normals != 0)
        is_term = draws[..., :p] != 0
        counted = is_term.any(axis=1) if case.shares else is_term
        size_counts = np.bincount(counted.sum(axis=-1).ravel(), minlength=p + 1)
        log_signal = np.log(signal / case.scales.signal)
        deviations.append(
            np.hstack(
                [
                    np.cumsum(size_counts / size_counts.sum() - size_prior)[is_met],
                    is_term.mean(axis=(0, 1))[:8] - in_one,
                    is_term.mean() - in_one,
                    inclusion[:8] - in_any,
                    inclusion.mean() - in_any,
                    normals.mean(axis=(0, 1))[[0, 1, 2, -2, -1]],
                    excess[..., :p].mean(),
                    excess[..., p:].mean(),
                    excess[..., -1].mean() / 2,
                    log_signal.mean() - np.sqrt(2 / np.pi) * (above - below),
                    np.mean(log_signal**2) - (above**2 - above * below + below**2),
                    product,
                ]
            )
        )
    assert_unbiased(deviations, 0, max_error=0.06)


def forced_prior_draws(scales, n_logits, rng, size=400_000):
    """Draw from Student's factor, and reject by the normal one."""
    table = scales.student_scales
    rows = table[rng.integers(len(table), size=size), None]
    draws = rows * rng.normal(size=(size, n_logits, rows.shape[-1]))
    draws /= np.sqrt(rng.chisquare(scales.degrees, rows.shape) / scales.degrees)
    squares = np.sum((draws / scales.forced) ** 2, axis=(1, 2))
    return draws[rng.exponential(size=size) > squares / 2]


def forced_summaries(draws):
    """Return how often each column is small or large, and two are small together."""
    sizes = np.sqrt(np.mean(draws**2, axis=1))
    small = sizes < 0.25
    return np.c_[small, sizes > 1, small[:, 0] & small[:, 1]]


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.slow
def test_a_learnt_forced_prior_is_left_intact(n_classes):
    rng = np.random.default_rng(0)
    table = np.array([[0.1, 0.1, 0.4], [0.3, 0.3, 0.4], [1.0, 1.0, 1.0]])
    forced, degrees = np.array([[2.5, 2.5, 0.8], [1, 1, 7]])
    scales = LEARNT._replace(forced=forced, student_scales=table, degrees=degrees)
    X = make_columns(rng, 5, 1.0)
    model = make_model(Case("uniform", 2, scales, 3, n_classes), X)
    columns = (X - X.mean(axis=0)) / X.std(axis=0)
    means = [
        forced_summaries(run_with_fresh_labels(model, columns, rng)[0][..., 2:5]).mean(
            0
        )
        for _ in range(2 * N_CHAINS)
    ]
    exact = forced_summaries(forced_prior_draws(scales, model.n_predictors, rng))
    error = exact.std(axis=0) / np.sqrt(len(exact))
    assert_unbiased(means, exact.mean(axis=0), exact_error=error, max_error=0.02)
