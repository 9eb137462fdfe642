"""Geweke's test: steps that alternate with fresh labels must leave the prior intact."""

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import binom

from sklearn_bayes_hd._mcmc import Schedule
from sklearn_bayes_hd.voting_gibbs._design import prepare
from sklearn_bayes_hd.voting_gibbs._logistic._chain import JumpChain, mean_inclusion
from sklearn_bayes_hd.voting_gibbs._logistic._jumps import BLOCK_SIZE
from sklearn_bayes_hd.voting_gibbs._logistic._model import Model
from sklearn_bayes_hd.voting_gibbs._subset_prior import subset_prior
from tests.monte_carlo import assert_unbiased
from tests.reference.voting_gibbs import class_probabilities, prior_of_sizes

COEF_SCALE, INTERCEPT_SCALE, RATE = 2.0, 1.3, 0.5
N_ROWS, N_WARMUP, N_DRAWS, N_CHAINS = 8, 100, 500, 20

CASES = {
    "small subsets": ("sparse", 5, 0, 2, 1.0),
    "subsets that cross the block size": ("uniform", BLOCK_SIZE + 6, 0, 2, 1.0),
    "subsets with frozen members": ("bernoulli", 3 * BLOCK_SIZE, 0, 2, 1.0),
    "more fixed members than a block holds": ("uniform", 3, BLOCK_SIZE + 2, 2, 1.0),
    "rare and common sparse columns": ("uniform", 8, 2, 2, 0.2),
    "softmax": ("uniform", 4, 1, 3, 1.0),
}


def make_columns(rng, n_columns, density):
    X = rng.normal(size=(N_ROWS, n_columns)) + rng.normal(size=(N_ROWS, 1))
    is_stored = rng.random(X.shape) < density
    is_stored[rng.integers(N_ROWS, size=n_columns), range(n_columns)] = True
    return X * is_stored


def current_coefficients(chain, n_columns):
    """Return each logit's weights, with its intercept last."""
    coefficients = np.zeros((len(chain._subsets.sizes), n_columns + 1))
    for row, size, features, weights in zip(coefficients, *chain._subsets, strict=True):
        row[features[:size]] = weights[:size]
    return coefficients


def run_with_fresh_labels(model, columns, rng):
    """Return coefficients, the logits' products with residuals, and inclusion."""
    schedule = Schedule(N_WARMUP, N_DRAWS)
    chain = JumpChain(model, schedule, rng.bit_generator, None)
    draws, products = [], []
    for step in range(schedule.n_steps):
        chain.advance(step, step + 1)
        draws.append(current_coefficients(chain, columns.shape[1]))
        logits = columns @ draws[-1][:, :-1].T + draws[-1][:, -1]
        proba = class_probabilities(logits)
        residuals = np.eye(model.n_classes)[model.labels] - proba
        products.append(np.mean(logits * residuals[:, -model.n_logits :]))
        below = proba.cumsum(axis=1)[:, :-1] < rng.random((N_ROWS, 1))
        model.labels[:] = below.sum(axis=1)
    inclusion = mean_inclusion(chain.save().state, N_DRAWS)
    return np.array(draws[N_WARMUP:]), products[N_WARMUP:], inclusion


@pytest.mark.parametrize("case", CASES)
def test_prior_is_left_intact(case):
    prior, n_candidates, n_forced, n_classes, density = CASES[case]
    rng = np.random.default_rng(0)
    X = make_columns(rng, n_candidates + n_forced, density)
    design, _ = prepare(X if density == 1 else sparse.csr_array(X), standardize=True)
    model = Model(
        design,
        np.zeros(N_ROWS, dtype=np.intp),
        n_classes,
        subset_prior(prior, np.full(n_candidates, RATE)),
        COEF_SCALE,
        INTERCEPT_SCALE,
    )
    sizes = np.arange(n_candidates + 1)
    if prior == "bernoulli":
        size_prior = binom.pmf(sizes, n_candidates, RATE)
    else:
        size_prior = prior_of_sizes(prior, n_candidates)
    rate = size_prior @ sizes / n_candidates

    deviations = []
    for _ in range(N_CHAINS):
        draws, products, inclusion = run_with_fresh_labels(
            model, (X - X.mean(axis=0)) / X.std(axis=0), rng
        )
        weights, intercepts = draws[..., :-1] / COEF_SCALE, draws[..., -1]
        is_member = weights[..., :n_candidates] != 0
        size_counts = np.bincount(is_member.sum(axis=-1).ravel(), minlength=len(sizes))
        deviations.append(
            np.hstack(
                [
                    np.cumsum(size_counts / size_counts.sum() - size_prior),
                    is_member.mean(axis=(0, 1)) - rate,
                    inclusion - (1 - (1 - rate) ** model.n_logits),
                    weights.mean(axis=(0, 1)),
                    np.mean(weights**2 - (weights != 0)),
                    np.mean(intercepts / INTERCEPT_SCALE),
                    np.mean((intercepts / INTERCEPT_SCALE) ** 2) - 1,
                    np.mean(products),
                ]
            )
        )
    # Sizes too rare to be met have no error that the chains could estimate.
    cumulative = np.cumsum(size_prior)
    is_checked = np.ones(len(deviations[0]), dtype=bool)
    is_checked[sizes] = (cumulative > 0.01) & (cumulative < 0.99)
    assert_unbiased(np.array(deviations)[:, is_checked], 0, max_error=0.05)
