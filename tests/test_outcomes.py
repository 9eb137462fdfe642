"""Each outcome's functions agree with its density, and with one another."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize import approx_fprime
from scipy.special import log_softmax

from sklearn_bayes_hd._outcomes import Classes, Numbers
from tests.poisson.outcome import Counts

Y = np.array([0, 2, 1, 2, 2])
CASES = {
    "two": (Classes.of(Y % 2), lambda s: log_softmax(s, axis=0)[Y % 2, range(5)]),
    "three": (Classes.of(Y), lambda s: log_softmax(s, axis=0)[Y, range(5)]),
    "numbers": (Numbers(1.0 * Y), lambda s: stats.norm.logpdf(Y[:, None], s[0])),
    "counts": (
        Counts(1.0 * Y),
        lambda s: stats.poisson.logpmf(Y[:, None], np.exp(s[0])),
    ),
}


@pytest.mark.parametrize(("outcome", "log_density"), CASES.values(), ids=CASES)
def test_an_outcome(outcome, log_density):
    rng = np.random.default_rng(0)
    draws, mix = rng.normal(size=(outcome.n_outputs, 5, 3)), rng.normal(size=(3, 4))
    found = outcome.log_likelihoods(draws, mix)
    assert_allclose(np.diff(found), np.diff(log_density(draws @ mix)))
    assert_allclose(found, outcome.log_likelihoods(draws @ mix))
    means = outcome.means(draws).mean(axis=2)
    assert_allclose(outcome.means(outcome.average(draws)), means)
    assert_allclose(outcome.means(outcome.normalized(outcome.link(means))), means)
    assert_allclose(outcome.means(outcome.null_scores()), outcome.targets.mean(axis=1))

    def loss(flat):
        return outcome.divergence(flat.reshape(means.shape), outcome.targets)

    flat = draws[..., 0].ravel()
    assert_allclose(loss(flat)[0], -outcome.log_likelihoods(draws)[:, 0].sum())
    slopes = approx_fprime(flat, lambda point: loss(point)[0])
    assert_allclose(loss(flat)[1].ravel(), slopes, atol=1e-5)
    curvatures = approx_fprime(flat, lambda point: loss(point)[1].ravel()).diagonal()
    assert_allclose(outcome.variances(draws[..., 0]).ravel(), curvatures, atol=1e-5)
