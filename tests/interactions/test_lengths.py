"""When the chains stop, what they store, and what warns that they have not mixed."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from sklearn_bayes_hd import CompressedInteractionLogistic
from sklearn_bayes_hd.datasets import make_interactions
from sklearn_bayes_hd.interactions._sampler import _storage, _work
from sklearn_bayes_hd.plotting import InteractionScalesDisplay
from tests.monte_carlo import assert_unbiased

X, y = make_interactions(120, 4, n_classes=3, coef_prior="gaussian", random_state=0)
X_NEW = make_interactions(200, 4, random_state=1)[0]


def fit(random_state=0, **parameters):
    model = CompressedInteractionLogistic(**parameters, random_state=random_state)
    return model.fit(X, y)


@pytest.mark.slow
def test_the_reported_error_is_the_distance_from_a_long_run(monkeypatch):
    monkeypatch.setattr(_work, "_SUMS_PER_CHAIN", 0)
    reference = fit(n_draws=1_500, random_state=99).predict_proba(X_NEW)
    fits = [fit(seed) for seed in range(4)]
    errors = [model.diagnostics_["chains"]["errors"]["predictions"] for model in fits]
    squares = [(m.predict_proba(X_NEW) - reference) ** 2 / reference for m in fits]
    actual = np.sqrt(np.mean(np.sum(squares, axis=2)))
    assert max(errors) < 0.14
    assert 0.5 < actual / np.mean(errors) < 1.5


def test_chains_that_are_too_short_warn():
    with pytest.warns(ConvergenceWarning, match="disagree on the predictions"):
        model = fit(n_warmup=0, n_draws=4, n_chains=2)
    assert not model.diagnostics_["chains"]["settled"]
    with pytest.warns(ConvergenceWarning, match="disagree on the largest effects"):
        model.top_patterns()


def test_only_reading_what_has_not_mixed_warns():
    model = fit(n_draws=200)
    reports = {
        "the scales": lambda: model.scales_,
        "the scales:": lambda: InteractionScalesDisplay.from_estimator(model),
        "this effect": lambda: model.pattern_effect({0: X[0, 0]}),
    }
    for report in reports.values():
        report()
    assert model.top_patterns(2)["r_hat"].max() < 1.1
    model.diagnostics_["log_scale_2"]["r_hat"] = 1.3
    model._draws_[0]["sums"] += 100
    for subject, report in reports.items():
        with pytest.warns(ConvergenceWarning, match=f"disagree on {subject}"):
            report()
    assert model.top_patterns(2)["r_hat"].min() > 1.1
    assert "scales_" in dir(pickle.loads(pickle.dumps(model._sealed())))
    assert "Compressed" in repr(model) + model._repr_html_()
    assert not hasattr(CompressedInteractionLogistic(), "scales_")


@pytest.mark.parametrize("capacity", [1, 5, 16, 29])
def test_stored_draws_fill_their_room_and_span_the_run(capacity):
    kept = np.arange(0)
    for n_draws in range(1, 300):
        kept = _storage.spread_out(np.r_[kept, n_draws - 1], capacity)
        assert_array_equal(kept, _storage.spread_out(np.arange(n_draws), capacity))
        assert len(kept) == min(n_draws, capacity)
        assert np.diff([-1, *kept, n_draws - 1]).max() <= max(1, 2 * n_draws / capacity)


@pytest.mark.slow
def test_only_automatic_lengths_store_less(monkeypatch):
    monkeypatch.setattr(_storage, "AUTOMATIC_BYTES", 1)
    model = fit(warm_start=True)
    assert model.pattern_effect({}).shape == (64, 3)
    model.set_params(n_draws=model.n_draws_ + 100).fit(X, y)
    assert model.pattern_effect({}).shape == (64 + 400, 3)


@pytest.mark.parametrize("coef_prior", ["cauchy", "gaussian"])
@pytest.mark.slow
def test_repeating_unseen_patterns_cuts_the_error_and_adds_no_bias(coef_prior):
    model = fit(coef_prior=coef_prior, n_draws=100)
    unseen, replicates = [[9, 9, X[0, 2], X[0, 3]]], {1: [], 8: []}
    for model._n_repeats_, proba in replicates.items():
        for model._prediction_seed_ in range(60):
            proba.append(model.predict_proba(unseen)[0])
    assert_unbiased(np.subtract(replicates[1], replicates[8]), 0, max_error=0.003)
    ratio = np.var(replicates[8], axis=0).sum() / np.var(replicates[1], axis=0).sum()
    assert ratio < 1 / 20, "independent repeats would give 1 / 8"
