"""One kernel and one outcome give a sampler, its findings, a pool and a panel."""

import pickle
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import poisson, qmc
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import d2_tweedie_score

from sklearn_bayes_hd._rows import Rows
from tests.common.estimators import short_chains
from tests.monte_carlo import assert_unbiased
from tests.reference.voting_gibbs import coefficient_scales, prior_of_subsets

from .outcome import AutoBayesPoisson, Counts, PanelPoisson, VotingGibbsPoisson

pytestmark = short_chains


def enumerate_subsets(model, X, y, weights, seed):
    """Return the inclusion probabilities, standardized coefficients and means."""
    means = np.average(X, axis=0, weights=weights)
    Z = (X - means) / np.sqrt(np.average((X - means) ** 2, axis=0, weights=weights))
    normals = qmc.MultivariateNormalQMC(np.zeros(1 + X.shape[1]), seed=seed).random(
        2**14
    )
    evidence, totals, is_free = 0, 0, np.ones(X.shape[1], dtype=bool)
    for subset in map(np.array, product([False, True], repeat=X.shape[1])):
        scales = coefficient_scales(model, subset[None], is_free, model.signal_scale)
        coef = normals[:, 1:] * scales
        rates = np.exp(model.intercept_scale * normals[:, :1] + coef @ Z.T)
        mass = np.exp(poisson.logpmf(y, rates) @ weights)
        mass *= prior_of_subsets(subset[None], model)
        evidence += mass.sum()
        totals += np.r_[mass.sum() * subset, mass @ coef, mass @ rates[:, :2]]
    return totals / evidence


@pytest.mark.parametrize(
    ("prior", "convert", "is_weighted"),
    [
        ({"coef_scale": 0.5}, np.asarray, False),
        ({"signal_scale": 0.6, "subset_prior": "uniform"}, sparse.csr_array, False),
        ({"coef_scale": 0.5}, sparse.csr_array, True),
    ],
)
def test_the_sampler_matches_enumeration(prior, convert, is_weighted):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(17, 3))
    X[:, 1] += X[:, 0]
    X[2:, 2] = 0
    y = 1.0 * rng.poisson(np.exp(0.4 * X[:, 0]))
    weights = rng.uniform(0.2, 2, len(y)) if is_weighted else None
    rows, estimates = Rows(convert(X), Counts(y), weights), []
    for seed in range(16):
        model = VotingGibbsPoisson(intercept_scale=0.5, n_chains=1, random_state=seed)
        model.set_params(n_warmup=20, n_draws=500, **prior)._fit_checked(rows)
        coef = model.coef_[0] * rows.standardization.sds
        estimates.append(
            [*model.inclusion_probabilities_, *coef, *model.predict(X[:2])]
        )
    weights = weights if is_weighted else np.ones(len(y))
    exact = [enumerate_subsets(model, X, y, weights, seed) for seed in range(6)]
    error = np.std(exact, axis=0, ddof=1) / np.sqrt(len(exact))
    assert_unbiased(
        estimates, np.mean(exact, axis=0), exact_error=error, max_error=0.02
    )


@pytest.fixture(scope="module")
def study():
    """Return 120 training rows and their counts, then new rows and their means."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(620, 200))
    means = np.exp(1 + 0.6 * X[:, 7] - 0.5 * X[:, 42])
    return X[:120], rng.poisson(means[:120]), X[120:], means[120:]


def explained(model, X, means):
    return d2_tweedie_score(means, model.predict(X), power=1)


@pytest.mark.slow
def test_the_findings_name_the_causes(study):
    X, y, *new = study
    model = VotingGibbsPoisson(random_state=0).fit(X, y)
    assert sorted(found["names"] for found in model.credible_sets(X)) == [
        ["x42"],
        ["x7"],
    ]
    peer = PoissonRegressor(alpha=0).fit(X[:, [7, 42]], y)
    assert_allclose(model.coef_[0, [7, 42]], peer.coef_, atol=0.02)
    assert explained(model, *new) > 0.95


@pytest.mark.slow
def test_the_pool_trusts_the_member_that_suits(study):
    X, y, *new = study
    model = pickle.loads(pickle.dumps(AutoBayesPoisson(random_state=0).fit(X, y)))
    assert model.member_weights_["voting_gibbs"] > 0.7
    assert explained(model, *new) > 0.95


@pytest.mark.slow
def test_the_pool_takes_covariates_and_blocks(study):
    X, y, *new = study
    model = AutoBayesPoisson(cv=3, random_state=0)
    model.always_include, model.blocks = [7], {"near": range(40, 45)}
    assert explained(model.fit(X, y), *new) > 0.9
    assert model.member_weights_["covariates"] > 0.3
    assert model.block_weights_["near"] > 0.9


@pytest.mark.slow
def test_on_noise_the_pool_predicts_the_mean(study):
    X, y, X_new, _ = study
    model = AutoBayesPoisson(random_state=0)
    model.fit(X, np.random.default_rng(0).poisson(3, len(y)))
    assert np.log(model.predict(X_new)).std() < 0.1


@pytest.mark.parametrize("full", [None, AutoBayesPoisson(cv=3)])
@pytest.mark.slow
def test_the_panel_keeps_what_the_full_model_knows(study, full):
    X, y, *new = study
    model = PanelPoisson(full, 2, random_state=0).fit(X, y)
    assert_array_equal(model.get_support(indices=True), [7, 42])
    assert model.path_["share"][-1] > 0.95
    assert explained(model, *new) > 0.95
