"""The regressor on data as studies have them: covariates, outliers, weights, copies."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

from sklearn_bayes_hd.voting_gibbs import VotingGibbsRegressor

from ...monte_carlo import assert_unbiased

short_chains = pytest.mark.filterwarnings("ignore:The chains disagree")
either_model = pytest.mark.parametrize("dense_scale", [0, "auto"])


def fit(X, y, weights=None, groups=None, **params):
    model = VotingGibbsRegressor(**{"random_state": 0} | params)
    return model.fit(X, y, sample_weight=weights, groups=groups)


def sets_of(model, X):
    return sorted(
        sorted(found["features"].tolist()) for found in model.credible_sets(X)
    )


def one_cause(n_rows=150, n_columns=200):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_columns))
    return X, X[:, 0] + rng.normal(size=n_rows)


@either_model
def test_forced_noise_leaves_the_findings_alone(dense_scale):
    X, y = one_cause(200, 330)
    model = fit(X, y, always_include=np.arange(300, 330), dense_scale=dense_scale)
    assert sets_of(model, X) == [[0]]
    assert model.inclusion_probabilities_[:300].sum() < 1.5


@either_model
def test_forced_effects_are_those_of_least_squares(dense_scale):
    X, y = one_cause(200, 141)
    model = fit(
        X, y, always_include=np.arange(41), dense_scale=dense_scale, n_draws=400
    )
    F = np.column_stack([X[:, :41], np.ones(200)])
    estimates, squares = np.linalg.lstsq(F, y)[:2]
    errors = np.sqrt(squares / 158 * np.diag(np.linalg.inv(F.T @ F)))
    limits = estimates[:, None] + np.outer(errors, stats.t.ppf([0.05, 0.95], 158))
    assert_allclose(model.coef_[:41], estimates[:41], atol=errors.min() / 4)
    assert_allclose(model.coef_interval()[:41], limits[:41], atol=errors.min() / 3)


def test_a_forced_effect_of_any_size_changes_nothing_else():
    X, y = one_cause()
    plain, raised = (fit(X, y + k * X[:, 9], always_include=[9]) for k in (0, 300))
    assert_allclose(
        raised.inclusion_probabilities_, plain.inclusion_probabilities_, atol=0.02
    )
    assert_allclose(raised.coef_ - plain.coef_, 300 * (np.arange(200) == 9), atol=0.01)


def test_every_level_of_a_factor_may_be_forced():
    X, y = one_cause()
    X[:, 1:4] = np.arange(150)[:, None] % 3 == np.arange(3)
    model = fit(X, y + 2 * X[:, 1], always_include=[1, 2, 3])
    first, second = model.coef_draws([1, 2]).reshape(-1, 2).T
    assert abs(np.mean(first - second) - 2) < 3 * np.std(first - second) < 1
    assert first.std() > 5
    assert model.predict(X, return_std=True)[1].max() < 1.5


def test_more_forced_columns_than_half_the_rows_leave_the_findings_alone():
    X, y = one_cause(100, 400)
    model = fit(X, y + X[:, 0], always_include=np.arange(340, 400))
    assert sets_of(model, X) == [[0]]
    assert model.inclusion_probabilities_[:340].sum() < 1.5


@either_model
@pytest.mark.parametrize("error", [20, -1e4, 1e200])
@pytest.mark.slow
def test_a_wild_outcome_is_named_and_set_aside(error, dense_scale):
    X, y = one_cause()
    without = fit(np.delete(X, 7, 0), np.delete(y, 7), dense_scale=dense_scale)
    y[7] += error
    with pytest.warns(UserWarning, match=r"wild in row 7 \("):
        model = fit(X, y, dense_scale=dense_scale)
    assert_array_equal(np.flatnonzero(model.outlier_probabilities_ > 0.5), [7])
    assert sets_of(model, X) == [[0]]
    assert np.std(model.predict(X) - without.predict(X)) < 0.05


@pytest.mark.parametrize(("n_rows", "n_columns"), [(150, 200), (2000, 20)])
def test_a_code_for_missing_outcomes_is_named_and_set_aside(n_rows, n_columns):
    X, y = one_cause(n_rows, n_columns)
    y += 25
    y[::10] = -9
    with pytest.warns(UserWarning, match="y is -9 in rows 0, 10, 20, "):
        model = fit(X, y)
    assert sets_of(model, X) == [[0]]
    assert_allclose(model.intercept_, 25, atol=0.3)


def test_a_code_in_too_many_rows_for_outliers_is_named():
    X, y = one_cause(60, 5)
    with pytest.warns(UserWarning, match="y is 999 in rows 0, 2, "):
        fit(X, np.where(np.arange(60) % 2, y, 999))


def rare_variants():
    rng = np.random.default_rng(0)
    return sparse.csr_array(1.0 * (rng.random((300, 600)) < 0.012)), rng


@short_chains
@pytest.mark.slow
def test_a_skewed_outcome_warns_and_gives_no_set():
    X, rng = rare_variants()
    with pytest.warns(UserWarning, match="skewed .* Transform y"):
        model = fit(X, rng.lognormal(size=300), dense_scale=0, n_draws=500)
    assert sets_of(model, X) == []


@pytest.mark.parametrize("effect", [8, 1e4])
def test_the_carriers_of_a_rare_variant_are_no_outliers(effect):
    X, rng = rare_variants()
    cause = int(np.flatnonzero(X.sum(axis=0) == 4)[-1])
    y = effect * X[:, [cause]].toarray()[:, 0] + rng.normal(size=300)
    model = fit(X, y, dense_scale=0)
    assert sets_of(model, X) == [[cause]]
    assert model.outlier_probabilities_.max() < 0.5


def test_limits_allow_for_new_outliers():
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(400, 3)), rng.normal(size=400)
    noise[:60] += 2 * rng.standard_cauchy(60)
    with pytest.warns(UserWarning, match="wild"):
        model = fit(X, noise, outlier_prob=0.15)
    spread = model.predict(X[:1], return_std=True)[1]
    scale = 3 * model._posterior.units.scale
    shifts = scale * rng.standard_cauchy(10**6) * (rng.random(10**6) < 0.15)
    expected = np.quantile(spread * rng.normal(size=10**6) + shifts, 0.99)
    assert_allclose(np.ptp(model.predict_interval(X[:1], 0.98)) / 2, expected, 0.03)


@short_chains
@pytest.mark.filterwarnings("ignore:y is (so skewed|wild)")
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.slow
def test_predictions_have_the_mean_of_a_skewed_y_but_not_of_a_typing_error(sign):
    X, y = one_cause(300, 20)
    y = sign * np.exp(y)
    mean = fit(X, y, n_draws=100).predict(X).mean()
    assert_allclose(mean, y.mean(), rtol=0.15)
    y[7] = 1000 * y.mean()
    assert_allclose(fit(X, y, n_draws=100).predict(X).mean(), mean, rtol=0.03)


def test_no_outliers_if_most_outcomes_are_the_same():
    model = fit(one_cause(40, 4)[0], np.arange(40) % 10 == 0)
    assert not model.outlier_probabilities_.any()


@pytest.mark.parametrize("outlier_prob", [-0.1, 0.25, "all", None])
def test_bad_outlier_prob(outlier_prob):
    with pytest.raises((ValueError, TypeError), match="outlier_prob must be"):
        fit(*one_cause(), outlier_prob=outlier_prob)


@short_chains
@either_model
def test_covariates_that_were_regressed_out_warn(dense_scale):
    X, y = one_cause(30, 300)
    basis = np.linalg.qr(np.c_[np.ones(30), X[:, -10:]])[0]
    X, y = (values - basis @ basis.T @ values for values in (X[:, :-10], y))
    with pytest.warns(UserWarning, match="exactly.* always_include"):
        fit(X, y, dense_scale=dense_scale, n_draws=200)


@pytest.mark.slow
def test_a_dense_part_does_not_hide_copies_of_the_cause():
    X, y = one_cause(200, 500)
    X = np.hstack([np.tile(X[:, :1], 999), X])
    assert sets_of(fit(X, y), X) == [list(range(1000))]


@pytest.mark.parametrize("dense_scale", ["auto", 1.0])
@pytest.mark.slow
def test_a_dense_part_does_not_hide_near_copies_of_the_cause(dense_scale):
    X, y = one_cause(200, 501)
    copies = X[:, :1] + np.random.default_rng(1).normal(0, 0.1, (200, 300))
    X = np.hstack([copies, X[:, 1:]])
    (found,) = sets_of(fit(X, y, dense_scale=dense_scale), X)
    assert max(found) < 300


@short_chains
@pytest.mark.parametrize("seed", range(4))
def test_hopeless_scales_give_an_error(seed):
    X = np.random.default_rng(seed).normal(size=(17, 131))
    model = VotingGibbsRegressor(
        coef_scale=1e4,
        forced_scale=1e4,
        outlier_prob=0,
        noise_scale=1e-6,
        dense_scale=0,
        n_warmup=0,
        n_draws=200,
        standardize=False,
        always_include=np.arange(5),
        random_state=0,
    )
    with pytest.raises(ValueError, match="Raise noise_scale"):
        model.fit(X[:, 1:], X[:, 0])


@pytest.mark.filterwarnings("ignore:.* are copies of other rows")
@pytest.mark.parametrize("outlier_prob", [0, "auto"])
@pytest.mark.slow
def test_whole_weights_are_repeated_rows(outlier_prob):
    X, y = one_cause(30, 8)
    weights = np.arange(30) % 4
    rows = np.repeat(np.arange(30), weights)
    params = {"outlier_prob": outlier_prob, "always_include": [5]}
    params |= {"n_chains": 1, "n_draws": 1000}

    def answers(model):
        return np.hstack([model.inclusion_probabilities_, *model.predict(X[:3], True)])

    gaps = [
        answers(fit(X, y, weights, random_state=seed, **params))
        - answers(fit(X[rows], y[rows], random_state=10 + seed, **params))
        for seed in range(16)
    ]
    assert_unbiased(gaps, 0, max_error=0.02)


def test_outliers_keep_their_places_among_weighted_rows():
    X, y = one_cause(60, 8)
    y[[4, 7]] = 1e6, 50
    with pytest.warns(UserWarning, match=r"wild in row 7 \("):
        model = fit(X, y, np.arange(60) % 4)
    assert_array_equal(np.flatnonzero(model.outlier_probabilities_ > 0.5), [7])
    assert len(model.outlier_probabilities_) == 60


def test_a_heavy_row_is_no_outlier():
    X, y = one_cause(100, 2)
    model = fit(X, y, np.where(np.arange(100) < 50, 20.5, 1))
    assert model.outlier_probabilities_.max() < 0.5


@either_model
def test_groups_keep_a_patients_noise_from_becoming_findings(dense_scale):
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(40), 3)
    X = rng.normal(size=(40, 500))[patient] + 0.65 * rng.normal(size=(120, 500))
    model = fit(X, rng.normal(size=40)[patient], None, patient, dense_scale=dense_scale)
    assert model.inclusion_probabilities_.max() < 0.5
