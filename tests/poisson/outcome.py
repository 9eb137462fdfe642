"""Counts: an outcome that the package lacks, and three estimators of it."""

from typing import ClassVar

import numpy as np
from sklearn.base import RegressorMixin

from sklearn_bayes_hd._outcomes import Outcome
from sklearn_bayes_hd.ensemble._panel import PanelModel
from sklearn_bayes_hd.ensemble._ridges import Ridge, WeightedRidge
from sklearn_bayes_hd.ensemble._stacked_model import StackedModel
from sklearn_bayes_hd.voting_gibbs import JumpModel, SparseMember

from .kernel import Poisson


class Counts(Outcome):
    means = variances = staticmethod(np.exp)

    @staticmethod
    def log_partition(scores):
        return np.exp(scores[0])

    @staticmethod
    def link(means):
        return np.log(means.clip(1e-7))

    def likelihood(self, weights):
        return Poisson(self.y, weights)


class VotingGibbsPoisson(RegressorMixin, JumpModel):
    _outcome = Counts

    def __init__(
        self,
        subset_prior="auto",
        inclusion_prob=0.5,
        coef_scale="auto",
        signal_scale="auto",
        forced_scale="auto",
        intercept_scale=2.5,
        standardize=True,
        always_include=None,
        n_chains=4,
        n_warmup="auto",
        n_draws="auto",
        warm_start=False,
        n_jobs=None,
        random_state=None,
        verbose=0,
    ):
        vars(self).update({k: v for k, v in locals().items() if k != "self"})

    def _signal_prior(self):
        return 0.7, 0.5, 0.5

    def predict(self, X):
        X = self._check_new_rows(X)
        return np.exp(self._mean_scores(self._all_draws(), self._sources, X)[0])


class AutoBayesPoisson(RegressorMixin, StackedModel):
    _outcome = Counts
    _kinds: ClassVar = {
        "voting_gibbs": SparseMember(VotingGibbsPoisson),
        "ridge": Ridge(),
        "weighted_ridge": WeightedRidge(),
        "rank_ridge": Ridge(sees_ranks=True),
    }

    def predict(self, X):
        return np.exp(self._mean_scores(self._check_new_rows(X))[0])


class PanelPoisson(RegressorMixin, PanelModel):
    _outcome = Counts

    def _full_estimator(self):
        return self.estimator or VotingGibbsPoisson(always_include=self.always_include)

    def predict(self, X):
        return np.exp(self._scores(self._check_new_rows(X))[:, 0])
