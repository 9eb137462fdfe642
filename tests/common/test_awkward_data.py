"""Degenerate and extreme data get the right answer, with no warning."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_bayes_hd import (
    CompressedInteractionLogistic,
    VotingGibbsClassifier,
    VotingGibbsRegressor,
)

from ..monte_carlo import assert_unbiased
from .estimators import (
    ALL,
    CLASSIFIERS,
    SAMPLED,
    SAMPLED_CLASSIFIERS,
    SCREENED,
    VOTING_GIBBS,
    accuracy,
    fit_to,
    fitted_predictions,
    for_each,
    in_turn,
    make_data,
    predictions,
    quick,
    short_chains,
)

OF_VOTING_GIBBS = "coef_ intercept_ inclusion_probabilities_ inclusion_errors_"
OF_SCREENING = "scores_ feature_importances_ temperature_"
NUMERIC_RESULTS = {
    "AutoBayesClassifier": "feature_importances_ cv_proba_",
    "AutoBayesSurvival": "feature_importances_ cv_risk_",
    "BiasCorrectedGaussianNB": f"{OF_SCREENING} class_prior_",
    "BiasCorrectedMixture": f"{OF_SCREENING} memberships_ alpha_posterior_",
    "BiasCorrectedNaiveBayes": f"{OF_SCREENING} class_prior_ alpha_posterior_",
    "CompressedInteractionLogistic": "scales_ prior_scales_",
    "PanelClassifier": "",
    "PanelRegressor": "",
    "PanelSurvival": "coef_ intercept_ baseline_survival_",
    "VotingGibbsClassifier": OF_VOTING_GIBBS,
    "VotingGibbsRegressor": OF_VOTING_GIBBS,
    "VotingGibbsSurvival": OF_VOTING_GIBBS,
}


def assert_finite_fit(model, X):
    if type(model) in CLASSIFIERS:
        assert np.isfinite(model.predict_log_proba(X)).all()
        assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert np.isfinite(model.predict(X)).all()
    for name in NUMERIC_RESULTS[type(model).__name__].split():
        assert np.isfinite(getattr(model, name)).all(), name


def with_default_chains(Estimator):
    is_random = "random_state" in Estimator().get_params()
    return Estimator(random_state=0) if is_random else Estimator()


@for_each(ALL)
def test_ordinary_data_raise_no_warning(Estimator):
    X, y = make_data(60, 8)
    X_new, y_new = make_data(200, 8, seed=1)
    assert accuracy(fit_to(with_default_chains(Estimator), X, y), X_new, y_new) > 0.8


@for_each(ALL)
def test_constant_and_nearly_empty_columns(Estimator):
    X, y = make_data()
    X[:, 2:] = 0, 0.1, 0
    X[7, 4] = 1
    model = fit_to(with_default_chains(Estimator), X, y)
    assert_finite_fit(model, X)
    assert accuracy(model, X, y) > 0.8


@in_turn("value", [0, 0.1], ALL, always=SCREENED[:2])
def test_all_columns_constant(Estimator, value):
    X, y = np.full((80, 3), value), np.arange(80) < 20
    proba = predictions(fit_to(with_default_chains(Estimator), X, y), X[:1])
    # The posterior's own standard deviation is 0.05.
    assert_allclose(proba.flat[-1], 0.25, atol=0.05)


@short_chains
@for_each(VOTING_GIBBS)
def test_identical_columns_are_included_equally(Estimator):
    X, y = make_data(100)
    X[:, 1] = X[:, 0]
    sparse_only = {"dense_scale": 0} if Estimator is VotingGibbsRegressor else {}
    fits = [
        fit_to(quick(Estimator, **sparse_only, n_draws=200, random_state=seed), X, y)
        for seed in range(10)
    ]
    first, second = np.transpose([fit.inclusion_probabilities_[:2] for fit in fits])
    assert first.mean() > 0.5
    assert_unbiased(first - second, 0, max_error=0.03)


@short_chains
@for_each(SCREENED)
def test_identical_columns_score_equally(Estimator):
    X, y = make_data()
    X[:, 4] = X[:, 0]
    scores = quick(Estimator).fit(X, y).scores_
    assert scores[0] == scores[4] > 0


@short_chains
@pytest.mark.parametrize(("unit", "offset"), [(1e-8, 0), (1e8, 0), (1, 1e9)])
@for_each(ALL)
@pytest.mark.slow
def test_units_and_offsets_do_not_matter(Estimator, unit, offset):
    X, y = make_data()
    X_new, _ = make_data(10, seed=1)
    X_new += 1 / 512  # Off the bins' edges, where rounding would decide.
    column = np.arange(5) % 2 == 0

    def difference(**parameters):
        plain, moved = (
            predictions(
                fit_to(quick(Estimator, **parameters), X * scale + shift, y),
                X_new * scale + shift,
            )
            for scale, shift in [(1, 0), (unit**column, offset * column)]
        )
        return moved - plain

    if Estimator in SAMPLED:
        differences = [difference(n_draws=100, random_state=seed) for seed in range(6)]
        # Floats near 1e9 are 1e-7 apart, which limits even identical chains.
        assert_unbiased(differences, 0, max_error=0.025, exact_error=1e-7)
    else:
        assert_allclose(difference(), 0, atol=1e-6)


@short_chains
@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.filterwarnings("ignore:Column 'x0' of X is the")
@for_each(ALL)
def test_a_column_that_separates_the_classes(Estimator, noise):
    X, y = make_data()
    X[:, 0] = y + noise * X[:, 2]
    model = fit_to(quick(Estimator), X, y)
    assert_finite_fit(model, X)
    assert accuracy(model, X, y) >= 0.95


@short_chains
def test_a_unanimous_hard_vote_has_log_probability_minus_infinity():
    X, y = make_data()
    X[:, 0] = y
    model = quick(VotingGibbsClassifier, voting="hard").fit(X, y)
    assert model.predict_log_proba([[100, 0, 0, 0, 0]]).tolist() == [[-np.inf, 0]]


@short_chains
@for_each(ALL)
@pytest.mark.filterwarnings("ignore:In the new rows")
def test_a_row_far_from_the_training_data(Estimator):
    X, y = make_data()
    model = fit_to(quick(Estimator), X, y)
    far = 1e6 * np.vstack([np.eye(5), -np.eye(5), np.ones(5)])
    assert_finite_fit(model, far)
    if Estimator in SAMPLED_CLASSIFIERS:
        limits = model.predict_interval(far)
        assert np.all((limits >= 0) & (limits <= 1))


@short_chains
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(("unit", "offset"), [(1e-8, 0), (1e8, 0), (1, 1e9)])
def test_unscaled_features(unit, offset, n_classes):
    X, y = make_data(n_classes=n_classes)
    X[:, 0] = y
    X = X * unit + offset
    assert_finite_fit(quick(VotingGibbsClassifier, standardize=False).fit(X, y), X)


@short_chains
@for_each(ALL)
@pytest.mark.slow
def test_labels_unrelated_to_ten_thousand_features(Estimator):
    rng = np.random.default_rng(0)
    X, X_new = rng.normal(size=(100, 10_000)), rng.normal(size=(30, 10_000))
    y = np.arange(100) < 30
    model = quick(Estimator)
    if Estimator is CompressedInteractionLogistic:
        X, X_new = X > 0, X_new > 0
        model.set_params(order=1, n_chains=1)
    elif Estimator in SAMPLED:
        model.set_params(n_warmup=50, n_draws=100)
    proba = predictions(fit_to(model, X, y), X_new).reshape(30, -1)[:, -1]
    # Screening without the correction is off by about 0.3.
    assert np.abs(proba - 0.3).mean() < 0.15
    if Estimator in VOTING_GIBBS:
        assert not model.get_support().any()


@short_chains
@pytest.mark.parametrize(
    ("y", "n_features"),
    [([0] * 19 + [1], 5), ([0, 0, 1], 5), ([0, 1] * 10, 1)],
    ids=["class of one", "three rows", "one feature"],
)
@for_each(ALL)
def test_smallest_problems(Estimator, y, n_features):
    X, _ = make_data(len(y), n_features)
    model = fit_to(quick(Estimator), X, y)
    assert_finite_fit(model, X)
    assert_allclose(predictions(model, X[:1]), predictions(model, X)[:1], atol=1e-12)


@short_chains
@for_each(SCREENED)
def test_k_above_the_number_of_features_keeps_all(Estimator):
    X, y = make_data()
    model = quick(Estimator, k=1000).fit(X, y)
    assert model.get_support().all()
    assert_array_equal(
        predictions(model, X), fitted_predictions(Estimator, X, y, k="all")
    )


@short_chains
@for_each(SCREENED)
def test_gamma_above_every_score_keeps_none(Estimator):
    X, y = make_data()
    model = quick(Estimator, gamma=0.99).fit(X, y)
    assert not model.get_support().any()
    assert_allclose(predictions(model, X), 0.5, atol=0.05)


@short_chains
def test_an_unseen_level_is_less_certain_than_a_seen_one():
    X = np.repeat([["a"], ["b"]], 50, axis=0)
    y = np.arange(100) % 50 < np.repeat([5, 45], 50)
    model = quick(CompressedInteractionLogistic, n_draws=200).fit(X, y)
    a, new, b = predictions(model, [["a"], ["new"], ["b"]])[:, 1]
    assert a < new < b
    widths = np.diff(model.predict_interval([["a"], ["new"], ["b"]])[:, 1]).ravel()
    assert widths[1] > 2 * widths[[0, 2]].max()
