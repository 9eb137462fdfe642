"""Forced columns, the linear formula, and parameters that keep to themselves."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_bayes_hd import VotingGibbsClassifier, VotingGibbsSurvival
from sklearn_bayes_hd._rows import Rows
from tests.common.estimators import make_data, quick, short_chains

pytestmark = short_chains
for_both = pytest.mark.parametrize(
    "Model", [VotingGibbsClassifier, VotingGibbsSurvival]
)
ONE_CHAIN = {"n_chains": 1, "n_warmup": 60, "n_draws": 100}


def outcome(Model, scores, rng):
    if Model is VotingGibbsClassifier:
        return scores > rng.logistic(size=len(scores))
    return np.c_[np.ones(len(scores), bool), rng.exponential(np.exp(-scores))]


@for_both
@pytest.mark.slow
def test_many_forced_columns_neither_inflate_an_effect_nor_let_noise_in(Model):
    rng, results = np.random.default_rng(0), []
    for X in rng.normal(size=(20, 150, 500)):
        model = Model(always_include=range(20), random_state=0, **ONE_CHAIN)
        genes = model.fit(X, outcome(Model, X[:, 0], rng)).inclusion_probabilities_[20:]
        results.append([model.coef_draws([0]).mean(), genes.sum()])
    effect, n_genes = np.mean(results, axis=0)
    assert abs(effect - 1) < 0.25
    assert n_genes < 8


@for_both
@pytest.mark.filterwarnings("ignore:Column 'x0' of X is the")
def test_a_rare_level_that_separates_the_rows_has_a_bounded_effect(Model):
    rng = np.random.default_rng(0)
    X = np.c_[np.arange(150) < 3, rng.normal(size=150)]
    model = Model(always_include=[0], random_state=0, n_draws=300)
    y = outcome(Model, -30 * X[:, 0], rng)
    if Model is VotingGibbsSurvival:
        y[:3, 0] = False
    assert -6 < model.fit(X, y).coef_draws([0]).mean() < -0.5


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_linear_formula_is_as_sure_as_the_vote_on_new_rows(n_classes):
    rng = np.random.default_rng(0)
    y = np.arange(460) % n_classes
    X = rng.normal(size=(460, 90)) + 1.2 * (np.arange(90) % 6 == y[:, None])
    prior = np.arange(1, n_classes + 1) / sum(range(n_classes + 1))
    model = VotingGibbsClassifier(class_prior=prior, random_state=0, n_draws=100)
    model.fit(X[:60] + 5, y[:60])
    voted = np.diff(model.predict_log_proba(X[60:] + 5))
    linear = (X[60:] + 5) @ model.coef_.T + model.intercept_
    linear = linear if n_classes == 2 else np.diff(linear)
    assert_allclose(np.polyfit(linear.ravel(), voted.ravel(), 1)[0], 1, atol=0.15)
    assert_allclose(linear.mean(axis=0), voted.mean(axis=0), atol=0.25)


@pytest.mark.parametrize("name", ["coef_scale", "signal_scale", "forced_scale"])
def test_a_number_for_one_scale_changes_no_other_prior(name):
    X, y = np.random.default_rng(0).normal(size=(9, 4)), np.arange(9) % 3

    def priors(**given):
        estimator = VotingGibbsClassifier(always_include=[0], **given)
        estimator.n_features_in_, estimator.classes_ = 4, np.arange(3)
        model = estimator._build_model(Rows(X, estimator._outcome.of(y)))[1]
        scales = model.scales
        others = (scales.forced, scales.student_scales)
        if name == "forced_scale":
            others = scales.signal, scales.spreads, scales.is_total
        return model.subset_prior.size_log_odds, model.holder_log_odds, *others

    np.testing.assert_equal(priors(**{name: 0.7}), priors())


@for_both
@pytest.mark.parametrize(
    ("given", "explicit"),
    [
        ({}, (2.5, "auto")),
        ({"coef_scale": 0.7}, (0.7, "sparse")),
        ({"signal_scale": 1}, (2.5, "sparse")),
        ({"coef_scale": 5, "subset_prior": "uniform"}, (5, "uniform")),
    ],
)
def test_an_estimator_stored_without_forced_scale_keeps_its_model(
    Model, given, explicit
):
    old = Model(**given)
    del old.forced_scale
    loaded = pickle.loads(pickle.dumps(old))
    assert (loaded.forced_scale, loaded.subset_prior) == explicit
    assert pickle.loads(pickle.dumps(Model(**given))).forced_scale == "auto"


def test_one_inclusion_prob_that_the_prior_ignores_is_warned_of():
    with pytest.warns(UserWarning, match="inclusion_prob is ignored"):
        quick(VotingGibbsClassifier, inclusion_prob=0.01).fit(*make_data())
