"""The short chain that a pool runs."""

import numpy as np
import pytest

from sklearn_bayes_hd import VotingGibbsClassifier
from sklearn_bayes_hd._base import Training
from sklearn_bayes_hd._outcomes import Classes
from sklearn_bayes_hd._rows import Rows
from sklearn_bayes_hd.voting_gibbs import SparseMember


@pytest.mark.parametrize(("n_causes", "n_draws"), [(2, 32), (60, 8)])
def test_large_subsets_get_fewer_draws(n_causes, n_draws):
    X = np.random.default_rng(0).normal(size=(600, 60))
    rows = Rows(X, Classes.of(X[:, :n_causes].sum(axis=1) > 0))
    state = SparseMember(VotingGibbsClassifier).fit(Training(rows, 0, False, 600))
    assert len(state["draws"]["sizes"]) == n_draws
    assert state["inclusion"][:n_causes].mean() > 0.9
