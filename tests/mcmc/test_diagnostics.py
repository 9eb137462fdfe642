"""R-hat, the effective sample size, the warning and the export to ArviZ."""

import sys

import numpy as np
import pytest
from arviz_stats.base import array_stats
from numpy.testing import assert_array_equal
from scipy.signal import lfilter
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from sklearn_bayes_hd import VotingGibbsClassifier
from sklearn_bayes_hd._mcmc import diagnose, warn_if_unmixed

from ..common.estimators import (
    SAMPLED,
    fit_to,
    for_each,
    make_data,
    quick,
    short_chains,
)

# ArviZ announces its next version on import, once a day.
arviz_notice = pytest.mark.filterwarnings(r"ignore:\s*ArviZ is:FutureWarning")


def noise(n_chains, n_draws):
    return np.random.default_rng(0).normal(size=(n_chains, n_draws))


@pytest.mark.parametrize("n_chains", [1, 4])
@pytest.mark.parametrize("correlation", [0, 0.8])
def test_an_autoregression_has_its_known_sample_size(n_chains, correlation):
    trace = lfilter([1], [1, -correlation], noise(n_chains, 40_000 // n_chains))
    result = diagnose(trace)
    exact = trace.size * (1 - correlation) / (1 + correlation)
    # The estimate's standard error is at most 5%.
    assert result["ess"] == pytest.approx(exact, rel=0.2)
    assert result["r_hat"] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    "trace",
    [
        noise(4, 200) + np.array([[0], [0], [0], [3]]),
        noise(4, 200) * np.array([[1], [1], [1], [20]]),
        noise(1, 201) + np.linspace(0, 5, 201),
        np.repeat([[1.0], [2.0]], 50, axis=1),
    ],
    ids=["one chain apart", "one chain wider", "a lone chain drifts", "all stuck"],
)
def test_unconverged_chains_are_noticed(trace):
    with pytest.warns(ConvergenceWarning, match="raise n_warmup and n_draws"):
        warn_if_unmixed([diagnose(trace)], "the trace")


@pytest.mark.parametrize("digits", [0, 9])
@pytest.mark.parametrize("n_draws", [4, 51])
def test_the_statistics_are_arvizs_rank_normalized_ones(n_draws, digits):
    trace = (noise(3, n_draws) * [[1], [2], [6]]).round(digits)
    theirs = {"r_hat": array_stats.rhat(trace), "ess": array_stats.ess(trace)}
    assert diagnose(trace) == pytest.approx({k: float(v) for k, v in theirs.items()})


@pytest.mark.parametrize("value", [0.0, -3.7])
def test_a_constant_has_converged(value):
    trace = value * (1 + 1e-15 * noise(4, 50))
    assert diagnose(trace) == {"r_hat": 1, "ess": 200}


@pytest.mark.parametrize(
    "trace", [noise(4, 3), np.where(noise(4, 50) > 2, -np.inf, noise(4, 50))]
)
def test_too_few_or_infinite_values_get_no_verdict(trace):
    assert np.isnan(list(diagnose(trace).values())).all()


@arviz_notice
@short_chains
@for_each(SAMPLED)
def test_arviz_finds_the_same_diagnostics(Estimator):
    import arviz

    model = fit_to(quick(Estimator, n_chains=3), *make_data())
    traces = model.to_arviz()
    assert {*model.diagnostics_} - {*traces.posterior.data_vars} == {"chains"}
    assert traces.posterior["log_likelihood"].sizes == {"chain": 3, "draw": 20}
    for key, statistic in {"r_hat": arviz.rhat, "ess": arviz.ess}.items():
        theirs = statistic(traces, var_names="log_likelihood")["log_likelihood"]
        assert model.diagnostics_["log_likelihood"][key] == pytest.approx(float(theirs))


@arviz_notice
@short_chains
def test_arviz_gets_a_copy():
    model = quick(VotingGibbsClassifier).fit(*make_data())
    exported = model.to_arviz().posterior["model_size"].values
    before = exported.copy()
    exported[:] = -1
    assert_array_equal(model.to_arviz().posterior["model_size"], before)


@short_chains
def test_to_arviz_says_what_it_lacks(monkeypatch):
    model = quick(VotingGibbsClassifier)
    with pytest.raises(NotFittedError):
        model.to_arviz()
    monkeypatch.setitem(sys.modules, "arviz", None)
    with pytest.raises(ImportError, match=r"to_arviz needs arviz.*'arviz' extra"):
        model.fit(*make_data()).to_arviz()
