"""Continued chains equal chains that never stopped."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from sklearn_bayes_hd import (
    BiasCorrectedMixture,
    CompressedInteractionLogistic,
    VotingGibbsClassifier,
    VotingGibbsRegressor,
    VotingGibbsSurvival,
)
from sklearn_bayes_hd._mcmc._resume import checksum

from ..common.estimators import (
    SAMPLED,
    assert_same_state,
    fit_to,
    for_each,
    make_data,
    predictions,
    quick,
    short_chains,
)

pytestmark = short_chains

X, y = make_data()


@pytest.mark.parametrize(
    ("Estimator", "parameters"),
    [
        (VotingGibbsClassifier, {}),
        (VotingGibbsRegressor, {}),
        (BiasCorrectedMixture, {"k": 3}),
        (CompressedInteractionLogistic, {"order": 1}),
    ],
)
@pytest.mark.slow
def test_500_more_draws_after_a_pickle_equal_one_run_of_1000(Estimator, parameters):
    model = quick(Estimator, n_draws=500, warm_start=True, **parameters).fit(X, y)
    model = pickle.loads(pickle.dumps(model)).set_params(n_draws=1000).fit(X, y)
    assert_same_state(model, quick(Estimator, n_draws=1000, **parameters).fit(X, y))


@for_each(SAMPLED)
def test_any_steps_to_the_same_total_give_the_same_fit(Estimator):
    X, y = make_data(n_classes=2 if Estimator is BiasCorrectedMixture else 3)
    model = fit_to(quick(Estimator, n_draws=1), X, y)
    for n_draws, n_jobs in [(2, None), (7, 2), (7, None), (20, 2)]:
        fit_to(model.set_params(warm_start=True, n_draws=n_draws, n_jobs=n_jobs), X, y)
    assert_same_state(model, fit_to(quick(Estimator), X, y))


@pytest.mark.parametrize("seeded", [np.random.default_rng, np.random.RandomState])
@for_each(SAMPLED)
def test_chains_are_continued_and_not_run_again(Estimator, seeded):
    # A generator has moved on by the second fit, so new chains would differ.
    model = quick(Estimator, n_draws=10, warm_start=True, random_state=seeded(0))
    fit_to(fit_to(model, X, y).set_params(n_draws=20), X, y)
    one_run = fit_to(quick(Estimator, random_state=seeded(0)), X, y)
    assert_same_state(model, one_run)
    second_run = fit_to(one_run, X, y)
    assert np.any(predictions(model, X) != predictions(second_run, X))


def test_the_vote_may_change():
    changes = {"voting": "hard", "n_votes": 7}
    model = quick(VotingGibbsClassifier, warm_start=True).fit(X, y)
    model.set_params(**changes).fit(X, y)
    assert_same_state(model, quick(VotingGibbsClassifier, **changes).fit(X, y))


@for_each(SAMPLED)
def test_equal_values_of_other_types_are_the_same_run(Estimator):
    model = fit_to(quick(Estimator, n_draws=10, warm_start=True), X, y)
    model.set_params(n_draws=20, n_chains=np.int64(2))
    fit_to(model, np.asfortranarray(X, dtype=np.float32), y.tolist())
    expected = predictions(fit_to(quick(Estimator), X, y), X)
    assert_array_equal(predictions(model, X), expected)


OTHER_MODEL = {
    VotingGibbsClassifier: {"coef_scale": 1.0},
    VotingGibbsRegressor: {"coef_scale": 1.0},
    VotingGibbsSurvival: {"coef_scale": 1.0},
    BiasCorrectedMixture: {"alpha_scale": 1.0},
    CompressedInteractionLogistic: {"coef_prior": "gaussian"},
}


@for_each(SAMPLED)
def test_another_run_is_refused_and_the_fit_is_kept(Estimator):
    model = fit_to(quick(Estimator, warm_start=True), X, y)
    parameters = model.get_params()
    for changes, data, message in [
        ({}, (X[:, ::-1], y), "X or y is not the data"),
        ({}, (X, 1 - y), "X or y is not the data"),
        ({}, (X[1:], y[1:]), "X or y is not the data"),
        (OTHER_MODEL[Estimator], (X, y), f"{next(iter(OTHER_MODEL[Estimator]))} chan"),
        ({"n_chains": 3, "n_warmup": 5}, (X, y), "n_chains, n_warmup changed"),
        ({"random_state": 1}, (X, y), "random_state changed"),
        ({"n_draws": 19}, (X, y), "must be at least 20; got 19"),
    ]:
        with pytest.raises(ValueError, match=message):
            fit_to(model.set_params(**parameters | changes), *data)
    assert_same_state(model, fit_to(quick(Estimator), X, y))


def test_chains_of_another_release_are_run_anew(monkeypatch):
    model = quick(VotingGibbsClassifier, warm_start=True).fit(X, y)
    monkeypatch.setattr("sklearn_bayes_hd._mcmc._resume.RESUME_VERSION", -1)
    model._resume_["states"] = None
    model.set_params(n_draws=30).fit(X, y)
    assert_same_state(model, quick(VotingGibbsClassifier, n_draws=30).fit(X, y))


@pytest.mark.parametrize("container", [np.array, sparse.csr_array, sparse.csc_array])
def test_the_checksum_sees_the_last_value_and_the_shape(container):
    large = np.ones((3, 2**17))
    changed = large.copy()
    changed[-1, -1] += 1e-15
    tables = [large, large.copy(), changed, large.reshape(6, -1)]
    checksums = [checksum(container(table)) for table in tables]
    assert checksums[0] == checksums[1]
    assert len(set(checksums)) == 3
