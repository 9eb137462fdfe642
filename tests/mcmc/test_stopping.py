"""Automatic lengths, with a chain whose Monte Carlo error is known."""

import itertools
import logging
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.signal import lfilter
from sklearn.exceptions import ConvergenceWarning

from sklearn_bayes_hd import AutoBayesClassifier
from sklearn_bayes_hd._base import BaseRegressor
from sklearn_bayes_hd._mcmc import (
    Assessment,
    Budget,
    SampledModel,
    SavedChain,
    checked_on_reading,
    standard_errors,
    standardized_proba,
    warn_if_unsettled,
)
from sklearn_bayes_hd._tasks import _progress

from ..common.estimators import assert_same_state, make_data

X, y = np.eye(3), np.arange(3.0)
N_SERIES, FIRST_DRAWS, FINDING_DRAWS, MOST_DRAWS = 30, 50, 800, 3000


class Autoregression:
    """Standard normal series; the first, as the log-likelihood, may start far away."""

    def __init__(self, correlation, origin, schedule, bit_generator, saved):
        self.correlation, self.schedule = correlation, schedule
        self.rng = np.random.Generator(bit_generator)
        if saved is None:
            self.x, self.draws = self.rng.normal(size=N_SERIES), []
            self.x[0] += origin
        else:
            self.x, self.draws = saved.state["x"], list(saved.draws["x"])

    def advance(self, start, stop):
        noise = self.rng.normal(size=(stop - start, N_SERIES))
        rho = self.correlation
        path, _ = lfilter([np.sqrt(1 - rho**2)], [1, -rho], noise, 0, [rho * self.x])
        self.x = path[-1]
        self.draws.extend(path[max(self.schedule.n_warmup - start, 0) :])
        return path[:, :1]

    def save(self):
        moves = {"step": np.array([1, 4]) * len(self.draws), "unused": np.zeros(2)}
        return SavedChain({"x": self.x, "moves": moves}, {"x": np.array(self.draws)})


class Toy(SampledModel, BaseRegressor):
    """Its `finding` has a probability, and the error that one draw would leave."""

    def __init__(
        self,
        correlation=0.8,
        origin=0,
        finding=(1.0, 0.0),
        n_chains=4,
        n_warmup="auto",
        n_draws="auto",
        warm_start=False,
        n_jobs=None,
        random_state=0,
        verbose=0,
    ):
        vars(self).update({k: v for k, v in locals().items() if k != "self"})

    def _fit(self, rows):
        self._sample(
            partial(Autoregression, self.correlation, self.origin),
            trace_names=["log_likelihood"],
            data=[rows.X, rows.y],
            budget=Budget(10, FIRST_DRAWS, FINDING_DRAWS, MOST_DRAWS, 500),
            assess=self._assess,
        )
        self.chance_ = self.finding[0]

    def _assess(self):
        chance, error = np.array(self.finding)[:, None]
        findings = {"chance": (chance, error / np.sqrt(self.n_draws_))}
        return Assessment(np.vstack(self.x).T, findings)

    @checked_on_reading
    def chance_(self):
        warn_if_unsettled(self, "chance")

    @property
    def x(self):
        return np.array([chain["x"] for chain in self._draws_])


def true_error(correlation, n_draws_in_all):
    return np.sqrt((1 + correlation) / (1 - correlation) / n_draws_in_all)


@pytest.mark.parametrize("n_chains", [1, 4])
@pytest.mark.parametrize("correlation", [0, 0.9])
def test_standard_errors_are_near_the_truth_and_not_below(n_chains, correlation):
    noise = np.random.default_rng(0).normal(size=(n_chains, 2000, 200))
    draws = lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], noise, axis=1)
    found = np.sqrt(np.mean(standard_errors(draws) ** 2))
    assert 0.9 < found / true_error(correlation, 2000 * n_chains) < 1.25


def test_half_the_squared_error_is_what_the_log_loss_gains():
    rng = np.random.default_rng(0)
    truth = rng.dirichlet([2, 2, 2], size=2000)
    draws = rng.gamma(10 * truth[..., None], size=(2000, 3, 400))
    draws /= draws.sum(axis=1, keepdims=True)
    gain = np.sum(truth * np.log(truth / draws.mean(axis=2)), axis=1).mean()
    summary = Assessment(standardized_proba(draws), {}).summary(n_chains=1)
    assert summary["errors"]["predictions"] ** 2 / 2 == pytest.approx(gain, rel=0.1)


@pytest.mark.parametrize(
    ("correlation", "least", "most"),
    [(0, 0.07, 0.09), (0.5, 0.07, 0.11), (0.85, 0.09, 0.14), (0.98, 0.09, 0.15)],
)
def test_slower_chains_stop_at_a_larger_error(correlation, least, most):
    model = Toy(correlation).fit(X, y)
    assert least < true_error(correlation, 4 * model.n_draws_) < most
    assert model.diagnostics_["chains"]["settled"]
    assert model.diagnostics_["chains"]["acceptance"] == {"step": 0.25}


@pytest.mark.parametrize(
    ("model", "lengths"),
    [(Toy(0.9999), (500, MOST_DRAWS)), (Toy(0.95, n_warmup=10, n_draws=30), (10, 30))],
    ids=str,
)
def test_unsettled_predictions_warn_the_caller(model, lengths):
    with pytest.warns(ConvergenceWarning, match="on the predictions") as caught:
        model.fit(X, y)
    assert caught[0].filename == __file__
    assert (model.n_warmup_, model.n_draws_) == lengths
    assert not model.diagnostics_["chains"]["settled"]


@pytest.mark.parametrize(
    ("finding", "least", "most"),
    [
        ((0.6, 0.3), FIRST_DRAWS, FIRST_DRAWS),
        ((0.1, 1.0), FIRST_DRAWS, FIRST_DRAWS),
        ((0.6, 1.0), 277, 416),
        ((0.6, 2.5), FINDING_DRAWS, FINDING_DRAWS),
    ],
    ids=["precise", "not to be reported", "in doubt", "just within the budget"],
)
def test_chains_go_on_for_a_finding_that_is_in_doubt(finding, least, most):
    model = Toy(0, finding=finding).fit(X, y)
    assert least <= model.n_draws_ <= most
    assert model.chance_ == finding[0]


def test_a_finding_beyond_the_budget_costs_no_draws_and_warns_when_read():
    model = Toy(0, finding=(0.6, 3.0)).fit(X, y)
    assert model.n_draws_ == FIRST_DRAWS
    assert not model.diagnostics_["chains"]["settled"]
    assert "chance_" in dir(model)
    with pytest.warns(ConvergenceWarning, match="on the chance") as caught:
        assert model.chance_ == 0.6
    assert caught[0].filename == __file__


def test_a_warm_up_that_was_too_short_is_repeated_unless_it_was_given():
    model = Toy(0.9, origin=1000).fit(X, y)
    bias_of_the_mean = 1000 * 0.9**model.n_warmup_ / (1 - 0.9) / model.n_draws_
    assert bias_of_the_mean < 0.09, "the first goal"
    assert Toy(0.9).fit(X, y).n_warmup_ == 10
    assert Toy(0.9, origin=100, n_warmup=5).fit(X, y).n_warmup_ == 5


@pytest.mark.parametrize("origin", [0, 1000])
def test_the_lengths_as_integers_give_the_same_draws(origin):
    model = Toy(origin=origin).fit(X, y)
    lengths = {"n_warmup": model.n_warmup_, "n_draws": model.n_draws_}
    assert_array_equal(Toy(origin=origin, **lengths).fit(X, y).x, model.x)
    assert_same_state(Toy(origin=origin, n_jobs=2).fit(X, y), model)


@pytest.mark.parametrize("n_warmup", ["auto", 10, 300])
@pytest.mark.parametrize("n_draws", [100, 1000])
def test_a_warm_start_reaches_any_total_after_an_automatic_fit(n_draws, n_warmup):
    model = Toy().fit(X, y)
    assert 100 < model.n_draws_ < 1000
    lengths = {"n_warmup": n_warmup, "n_draws": n_draws}
    model.set_params(warm_start=True, **lengths).fit(X, y)
    assert_array_equal(model.x, Toy(**lengths).fit(X, y).x)


def test_an_automatic_warm_start_adds_only_the_draws_that_are_lacking():
    model = Toy(n_draws=80, warm_start=True).fit(X, y)
    earlier = model.x
    n_settled = model.set_params(n_draws="auto").fit(X, y).n_draws_
    assert_array_equal(model.x[:, :80], earlier)
    assert model.fit(X, y).n_draws_ == n_settled > 80


def use_fake_clock(monkeypatch, caplog, seconds_of_step):
    """Let only steps pass time. `noticed_at` lists when those after a notice began."""
    clock, advance = SimpleNamespace(now=0.0, noticed_at=[]), Autoregression.advance

    def slowly(self, start, stop):
        if caplog.records:
            clock.noticed_at.append(clock.now)
        clock.now += sum(map(seconds_of_step, range(start, stop)))
        return advance(self, start, stop)

    monkeypatch.setattr(Autoregression, "advance", slowly)
    monkeypatch.setattr(_progress, "perf_counter", lambda: clock.now)
    return clock


@pytest.mark.parametrize(
    ("seconds_per_step", "n_draws", "notice"),
    [
        (0.01, 1000, None),
        (0.1, 1490, "about 10 minutes or more. To shorten it, raise n_jobs or lower"),
        (1.01, "auto", "about 4 minutes or more"),
    ],
)
def test_a_long_fit_says_so_early_and_once(
    seconds_per_step, n_draws, notice, monkeypatch, caplog
):
    expected = Toy(n_draws=n_draws).fit(X, y)
    clock = use_fake_clock(monkeypatch, caplog, lambda _: 1.0001 * seconds_per_step)
    with caplog.at_level(logging.WARNING, "sklearn_bayes_hd"):
        assert_same_state(Toy(n_draws=n_draws).fit(X, y), expected)
    assert len(caplog.messages) == (notice is not None)
    if notice is not None:
        assert f"Fitting Toy will take {notice}" in caplog.messages[0]
        assert clock.noticed_at[0] < clock.now / 2


@pytest.mark.parametrize(("correlation", "is_long"), [(0, False), (0.9, True)])
def test_chains_that_may_run_on_speak_only_if_they_do(
    correlation, is_long, monkeypatch, caplog
):
    # The first round takes 36 seconds.
    clock = use_fake_clock(monkeypatch, caplog, lambda _: 0.15)
    Toy(correlation).fit(X, y)
    assert (clock.now > 120) == is_long
    assert len(caplog.messages) == is_long


def test_an_unknown_error_is_not_a_settled_one():
    assert not Toy(n_chains=1, n_draws=1).fit(X, y).diagnostics_["chains"]["settled"]


def test_an_ensemble_speaks_once_for_its_members(monkeypatch, caplog):
    clock = itertools.count(step=30.0)
    monkeypatch.setattr(_progress, "perf_counter", lambda: next(clock))
    AutoBayesClassifier(cv=2, random_state=0).fit(*make_data())
    assert len(caplog.messages) == 1
    assert caplog.messages[0].startswith("Fitting AutoBayesClassifier will take")
