"""What a line and its block remember of the log-likelihood."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import log_expit

from sklearn_bayes_hd._outcomes import Classes
from sklearn_bayes_hd._rows import standardization_of
from sklearn_bayes_hd.voting_gibbs._design import prepare
from tests.kernels.moves import resample_in_turn


@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_cached_values_stay_true_among_rare_columns(is_weighted):
    rng = np.random.default_rng(0)
    is_rare = np.array([True, False, True, True, False, False, True])
    X = rng.normal(size=(45, len(is_rare)))
    X[rng.permuted(np.outer(np.arange(45) > 3, is_rare), axis=0)] = 0
    y, weights = np.arange(45) % 2, rng.uniform(0.5, 2, 45) if is_weighted else None
    design = prepare(sparse.csc_array(X), standardization_of(X), standardize=True)
    likelihood = Classes.of(y).likelihood(weights)
    steps = resample_in_turn(design, likelihood, rng.bit_generator)
    predictors, cached, changes = map(np.array, zip(*steps, strict=True))

    terms = log_expit(np.vstack([np.zeros(45), predictors]) * (2 * y - 1))
    exact = terms @ weights if is_weighted else terms.sum(axis=1)
    assert_allclose(changes, np.diff(exact), atol=1e-4)
    is_known = ~np.isnan(cached)
    assert is_known[1:][~is_rare].all()
    assert_allclose(cached[is_known], exact[1:][is_known], rtol=1e-6)
