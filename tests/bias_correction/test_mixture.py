"""The mixture as an estimator."""

import pickle
import signal
import warnings

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.special import beta, logit
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV

from sklearn_bayes_hd import BiasCorrectedMixture, BiasCorrectedNaiveBayes
from sklearn_bayes_hd.bias_correction._binary._lattice import Lattice
from sklearn_bayes_hd.bias_correction._components._sampler import _chain, _problem
from sklearn_bayes_hd.bias_correction._components._sampler._search import Mode
from sklearn_bayes_hd.datasets import make_mixture
from tests.bias_correction.test_prevalidation import (
    excess_loss,
    held_out_loss,
    noise,
    rare_words,
)
from tests.common.test_interrupts import assert_interruptible
from tests.monte_carlo import assert_unbiased
from tests.reference.naive_bayes import column_probabilities

# Most chains here are too short to agree, and what is tested does not need them to.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def quick(**parameters):
    defaults = {"k": 20, "n_chains": 2, "n_warmup": 20, "n_draws": 40}
    return BiasCorrectedMixture(**defaults | parameters, random_state=0)


@pytest.fixture(scope="module")
def data():
    X, y = make_mixture(360, 400, alpha=15, random_state=0)
    return X[:60], y[:60], X[60:], y[60:]


def assert_same_fit(first, second, X):
    np.testing.assert_equal(first._traces_, second._traces_)
    np.testing.assert_array_equal(first.memberships_, second.memberships_)
    np.testing.assert_array_equal(first.predict_proba(X), second.predict_proba(X))
    np.testing.assert_array_equal(first.predict_interval(X), second.predict_interval(X))


def test_screening_first_equals_passing_every_column(data):
    X, y, X_new, _ = data
    whole = quick(temperature=1).fit(X, y)
    passed = np.flatnonzero(whole.scores_ >= np.sort(whole.scores_)[-60])
    part = quick(temperature=1, n_discarded=X.shape[1] - passed.size)
    part.fit(X[:, passed], y)
    expected = whole.predict_proba(X_new)
    np.testing.assert_array_equal(part.predict_proba(X_new[:, passed]), expected)
    hidden = quick(temperature=1).fit(X[:, passed], y).predict_proba(X_new[:, passed])
    assert np.abs(hidden - expected).max() > 0.05


@pytest.mark.slow
def test_grid_search_finds_that_too_few_features_do_not_suffice(data):
    X, y, *_ = data
    grid = {"k": [1, 100], "gamma": [0.2, 0.95]}
    search = GridSearchCV(quick(), grid, cv=3, scoring="neg_log_loss").fit(X, y)
    assert search.best_params_ == {"k": 100, "gamma": 0.2}


# The last total is past what a chain stores, so it has to thin the earlier draws.
@pytest.mark.parametrize(
    ("totals", "correct_bias"),
    [((7, 7, 30), True), ((7, 7, 30), False), ((100, 140), True)],
)
@pytest.mark.slow
def test_warm_start_equals_one_longer_run(data, totals, correct_bias):
    X, y, X_new, _ = data
    model = quick(k=390, correct_bias=correct_bias, warm_start=True)
    for n_draws in totals:
        model = pickle.loads(pickle.dumps(model)).set_params(n_draws=n_draws).fit(X, y)
    assert_same_fit(model, clone(model).fit(X, y), X_new[:5])


def test_threads_and_sparse_input_change_nothing(data):
    X, y, X_new, _ = data
    model = quick().fit(X, y)
    assert_same_fit(model, quick(n_jobs=2).fit(X, y), X_new)
    other, rows = quick().fit(sparse.csr_array(X), y), sparse.csr_array(X_new)
    np.testing.assert_allclose(other.predict_proba(rows), model.predict_proba(X_new))
    limits = model.predict_interval(X_new)
    np.testing.assert_allclose(other.predict_interval(rows), limits)


def test_an_interval_depends_on_its_row_alone_and_holds_the_prediction(data):
    X, y, X_new, _ = data
    model = quick(n_draws=200).fit(X, y)
    limits, proba = model.predict_interval(X_new), model.predict_proba(X_new)
    np.testing.assert_allclose(model.predict_interval(X_new[7:8]), limits[7:8], 1e-12)
    assert np.all((limits[..., 0] < proba) & (proba < limits[..., 1]))


def test_a_fit_does_not_carry_the_features():
    sizes = []
    for n in (100, 1000):
        X, y = make_mixture(n, 200, alpha=10, random_state=0)
        model = quick(k="all", n_chains=1, n_warmup=0, n_draws=4).fit(X, y)
        sizes.append(len(pickle.dumps(model)))
    # A row has its memberships and labels, but not even two bits for each feature.
    assert (sizes[1] - sizes[0]) / 900 < 200 / 4


@pytest.mark.slow
def test_temperature_discounts_copies_of_features(data):
    X, y, X_new, y_new = data
    assert quick(correct_bias=False).fit(X, y).temperature_ == 1  # no factor for luck
    assert quick().fit(X, y).temperature_ < 1.3
    X, X_new = np.repeat(X, 5, axis=1), np.repeat(X_new, 5, axis=1)
    tempered, plain = (quick(k=100, temperature=t).fit(X, y) for t in ("auto", 1))
    assert 3.5 < tempered.temperature_ < 6.5
    losses = [log_loss(y_new, fit.predict_proba(X_new)) for fit in (tempered, plain)]
    assert losses[0] < losses[1]


@pytest.mark.slow
def test_median_splits_of_noise_give_the_class_frequencies():
    sizes = (20, 20)
    assert excess_loss(quick(k=100), "normal", sizes) < 0.03
    assert excess_loss(quick(k=100, temperature=1), "normal", sizes) > 0.05


@pytest.mark.slow
def test_rare_words_keep_their_signal():
    X, y = rare_words()
    model = quick(k=100, n_warmup=40)
    assert held_out_loss(model, X, y, 600) < 0.25
    assert not model.correct_bias_


@pytest.mark.slow
def test_held_out_rows_temper_what_the_formula_misses():
    assert excess_loss(quick(k=100), "coins", (6, 6)) < 0.02


@pytest.mark.slow
def test_class_prior_shifts_each_draw(data):
    X, y, X_new, _ = data
    plain, shifted = (quick(class_prior=p).fit(X, y) for p in (None, [0.9, 0.1]))
    shift = np.log(0.1 / 0.9) - logit(y.mean())
    before, after = (
        logit(fit._proba_drawer()(X_new)[:, 1]) for fit in (plain, shifted)
    )
    np.testing.assert_allclose(after - before, shift)
    np.testing.assert_array_equal(shifted.memberships_, plain.memberships_)
    # With one draw, averaging cannot blur the shift.
    before, after = (
        quick(class_prior=p, n_chains=1, n_draws=1).fit(X, y).decision_function(X_new)
        for p in (None, [0.9, 0.1])
    )
    np.testing.assert_allclose(after - before, shift)


@pytest.mark.slow
def test_automatic_lengths_give_the_fit_of_those_numbers(data):
    X, y, X_new, _ = data
    auto = quick(n_warmup="auto", n_draws="auto").fit(X, y)
    chains = auto.diagnostics_["chains"]
    assert chains["errors"]["predictions"] <= 0.08
    assert {"exact_factor", "swap", "theta"} <= set(chains["acceptance"])
    assert all(0 < chains["acceptance"][move] < 1 for move in ("swap", "theta"))
    fixed = quick(n_warmup=auto.n_warmup_, n_draws=auto.n_draws_).fit(X, y)
    assert_same_fit(auto, fixed, X_new)
    assert fixed.diagnostics_["chains"] == chains


@pytest.mark.slow
def test_the_reported_error_is_about_the_spread_over_seeds(data):
    X, y, X_new, _ = data
    fits = [
        quick(temperature=1).set_params(random_state=s).fit(X, y) for s in range(12)
    ]
    proba = np.array([fit.predict_proba(X_new) for fit in fits])
    squares = np.sum(proba.var(axis=0, ddof=1) / proba.mean(axis=0), axis=1)
    errors = [fit.diagnostics_["chains"]["errors"]["predictions"] for fit in fits]
    assert 0.5 < np.mean(errors) / np.sqrt(np.mean(squares)) < 2


@pytest.mark.slow
def test_chains_in_different_modes_are_reported(monkeypatch):
    # Two unrelated splits explain the features equally well, and no search joins them.
    monkeypatch.setattr(_chain, "_LEAST_RESTARTS", 1)
    rng, u, v = np.random.default_rng(0), np.arange(80) % 2, np.arange(80) // 40
    X = np.repeat([u, v], 30, axis=0).T ^ (rng.random((80, 60)) < 0.05)
    outcomes = []
    for seed in range(6):
        model = quick(k="all", n_chains=4, n_warmup=5, n_draws=20, temperature=1)
        model.set_params(random_state=seed).fit(X, u & v)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            is_split = np.mean(np.abs(model.memberships_ - 0.5) < 0.4) > 0.2
        assert any("memberships" in str(w.message) for w in caught) == is_split
        outcomes.append(is_split)
    assert any(outcomes)


def test_an_unmixed_alpha_warns_when_it_is_read(data):
    model = quick(temperature=1).fit(*data[:2])
    model.diagnostics_["log_alpha"]["r_hat"] = 1.5
    with pytest.warns(ConvergenceWarning, match="posterior of alpha: R-hat is 1.50"):
        _ = model.alpha_posterior_
    assert "alpha_posterior_" in dir(model)


@pytest.mark.slow
def test_tall_data_get_the_same_posterior_from_a_cruder_surrogate(data, monkeypatch):
    X, y, *_ = data

    def replicates():
        models = (quick(temperature=1).set_params(random_state=s) for s in range(10))
        return np.array([m.fit(X, y)._traces_["log_alpha"].mean() for m in models])

    usual = replicates()
    monkeypatch.setattr(_problem, "_MANY_ROWS", 0)
    error = usual.std(ddof=1) / np.sqrt(usual.size)
    assert_unbiased(replicates(), usual.mean(), max_error=0.1, exact_error=error)


def test_the_factor_for_luck_is_that_of_naive_bayes():
    # One feature has no other to be correlated with, so only luck is left.
    X, y = noise("counts", 60), np.arange(60) < 6
    parameters = {"k": 1, "alpha_shape": 2, "alpha_scale": 30, "n_discarded": 1}
    expected = BiasCorrectedNaiveBayes(**parameters).fit(X, y).temperature_
    assert expected > 1.1
    assert quick(**parameters).fit(X, y).temperature_ == pytest.approx(expected)
    assert quick(**parameters, correct_bias=False).fit(X, y).temperature_ == 1


@pytest.mark.slow
def test_the_correction_moves_alpha_up_to_the_truth():
    X, y = make_mixture(100, 3000, alpha=60, random_state=0)
    model = quick(k=50, n_draws=200).fit(X, y)
    assert 0.01 < model.alpha_posterior_[model.alpha_grid_ < 60].sum() < 0.99
    assert model.alpha_grid_uncorrected_.max() < 60
    assert model.alpha_posterior_uncorrected_.sum() == pytest.approx(1)


def test_with_nothing_discarded_both_posteriors_are_one(data):
    model = quick(k="all").fit(*data[:2])
    np.testing.assert_array_equal(model.alpha_grid_, model.alpha_grid_uncorrected_)


@pytest.mark.slow
def test_a_steep_factor_gets_a_finer_surrogate_that_warm_start_keeps():
    # Far fewer features score high here than uniform thetas would lead one to expect.
    X, y = (
        sparse.random_array(
            (120, 20_000), density=0.01, random_state=np.random.default_rng(0)
        ),
        np.arange(120) % 2,
    )
    model = quick(n_warmup=60, n_draws=20, warm_start=True).fit(X, y)
    assert all(state["refined"] for state in model._resume_["states"])
    model.set_params(n_draws=60).fit(X, y)
    assert np.mean(np.diff(model._traces_["log_alpha"]) != 0) > 0.5
    assert_same_fit(model, clone(model).fit(X, y), X.tocsr()[:5])


@pytest.mark.slow
def test_chains_agree_on_columns_with_a_single_one():
    X = np.eye(60)[:, np.random.default_rng(0).integers(60, size=500)]
    model = quick(k=100, n_chains=4, n_draws=100).fit(X, np.arange(60) % 2)
    assert model.diagnostics_["log_likelihood"]["r_hat"] < 1.1


@pytest.mark.parametrize("n_warmup", [0, 100])
@pytest.mark.slow
def test_any_warm_up_finds_the_far_higher_mode_that_ties_make(n_warmup, monkeypatch):
    rng, y = np.random.default_rng(9), np.arange(48) < 31
    factors = np.column_stack([y, rng.normal(size=(48, 3))])
    X = factors @ rng.normal(scale=0.5, size=(4, 4000)) + rng.normal(size=(48, 4000))
    model = quick(k=100, n_chains=4, n_warmup=n_warmup, temperature=1)
    searched = model.fit(X, y)._traces_["log_likelihood"]
    # The first run of a search starts from the classes, and stays in the nearest mode.
    monkeypatch.setattr(_chain, "_LEAST_RESTARTS", 1)
    nearest = model.set_params(n_warmup=0).fit(X, y)._traces_["log_likelihood"]
    assert searched.min() > nearest.max() + 50


def test_the_search_ranks_labellings_by_their_posterior():
    X, y = make_mixture(9, 6, alpha=3, random_state=0)
    rows, heights, exact = np.column_stack([X, y]).astype(np.intp), [], []
    for z, log_alphas in [(y, [-1.0, 2.0]), (np.arange(9) % 2, [3.0, 0.0])]:
        sizes, ones = np.bincount(z), np.array([1 - z, z]) @ rows
        peak = Mode({"log_alphas": np.array(log_alphas)}, Lattice(*sizes), ones)
        heights.append(peak.log_density((2.0, 4.0)))
        features, response = column_probabilities(*sizes, peak.alphas)
        prior = stats.invgamma(2, scale=4).pdf(peak.alphas) * peak.alphas
        likelihood = features[*ones[:, :-1]].prod() * response[*ones[:, -1]]
        exact.append(np.log(beta(*sizes + 1) * prior.prod() * likelihood))
    np.testing.assert_allclose(np.diff(heights), np.diff(exact))


@pytest.mark.slow
def test_the_search_does_not_leave_weak_features_in_one_component():
    X, y, truth = make_mixture(100, 4000, alpha=100, return_params=True, random_state=0)
    model = quick(k="all", n_warmup=10, n_draws=10).fit(X, y)
    assert np.mean(model.memberships_.argmax(axis=1) == truth.z) > 0.9


@pytest.mark.slow
def test_chains_agree_on_data_with_many_clusters():
    X, y = load_digits(return_X_y=True)
    model = quick(k="all", n_chains=8, n_warmup=100).fit(X[:400], y[:400] < 5)
    assert model.diagnostics_["log_likelihood"]["r_hat"] < 1.1


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a CPU timer")
def test_ctrl_c_is_heard_within_a_first_step_that_takes_seconds():
    X, y = make_mixture(4000, 40, random_state=0)
    assert_interruptible(quick().fit, X, y)


@pytest.mark.slow
def test_too_many_rows_for_the_correction_are_refused():
    X, y = make_mixture(20_001, 2, random_state=0)
    with pytest.raises(ValueError, match=r"limited to 20000 rows.*correct_bias=False"):
        BiasCorrectedMixture(k=1).fit(X, y)


def test_too_many_kept_features_are_refused():
    X = sparse.random_array(
        (2000, 500_000),
        density=1e-5,
        format="csc",
        random_state=np.random.default_rng(0),
    )
    with pytest.raises(ValueError, match=r"limit of 4 GiB. Set k to at most \d+"):
        BiasCorrectedMixture(k="all").fit(X, np.arange(2000) % 2)
