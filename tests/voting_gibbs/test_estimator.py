import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

from sklearn_bayes_hd import VotingGibbsClassifier
from sklearn_bayes_hd.datasets import make_sparse_logistic
from tests.monte_carlo import assert_unbiased
from tests.reference.voting_gibbs import class_probabilities

# These runs are too short to settle, and are judged by their results.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
SHORT = {"n_chains": 1, "n_warmup": 30, "n_draws": 150, "random_state": 0}


def test_cross_validation_of_a_pipeline_on_real_data():
    X, y = (part[::5] for part in load_breast_cancer(return_X_y=True))
    X[0, 0] = np.nan
    pipeline = make_pipeline(SimpleImputer(), VotingGibbsClassifier(**SHORT))
    loss, blind_loss = (
        -cross_val_score(estimator, X, y, scoring="neg_log_loss").mean()
        for estimator in (pipeline, DummyClassifier())
    )
    assert loss < blind_loss / 2


@pytest.mark.slow
def test_grid_search_prefers_many_votes():
    X, y = make_sparse_logistic(150, 20, coef_scale=1, random_state=0)
    search = GridSearchCV(
        VotingGibbsClassifier(voting="hard", **SHORT),
        {"n_votes": [1, 3, 101]},
        scoring="neg_brier_score",
    )
    assert search.fit(X, y).best_params_ == {"n_votes": 101}


def error_in_the_papers_setting(X, y, **parameters):
    estimator = VotingGibbsClassifier(
        15, coef_scale=5, intercept_scale=0.5, standardize=False, **SHORT
    )
    estimator.set_params(**parameters).fit(X[:100], y[:100])
    return 1 - estimator.score(X[100:], y[100:])


@pytest.mark.slow
def test_good_prior_finds_one_feature_in_a_thousand_and_the_naive_prior_does_not():
    """Ng and Jordan's figure 1, at its right-hand end."""
    errors = []
    for trial in range(20):
        X, y, truth = make_sparse_logistic(
            600,
            1000,
            n_informative=1,
            coef_scale=5,
            return_params=True,
            random_state=trial,
        )
        errors.append(
            [
                error_in_the_papers_setting(X[:, truth.support], y, always_include=[0]),
                error_in_the_papers_setting(X, y, subset_prior="uniform"),
                error_in_the_papers_setting(
                    X, y, subset_prior="bernoulli", n_warmup=5, n_draws=15
                ),
            ]
        )
    told, good, naive = np.mean(errors, axis=0)
    assert good < told + 0.03
    assert naive > 0.4


@pytest.mark.slow
def test_intervals_cover_data_from_the_prior():
    rng = np.random.default_rng(0)
    estimator = VotingGibbsClassifier(
        subset_prior="bernoulli", coef_scale=1.0, standardize=False, **SHORT
    )
    is_proba_covered, is_coef_covered = [], []
    for seed in range(300):
        X = rng.normal(scale=2, size=(16, 3))
        coef = rng.normal(size=3) * (rng.random(3) < 0.5)
        proba = class_probabilities((X @ coef + rng.normal(scale=2.5))[:, None])[:, 1]
        y = rng.random(15) < proba[1:]
        if y.all() or not y.any():
            continue  # Coverage holds given any data, so given two classes too.
        estimator.set_params(random_state=seed).fit(X[1:], y)
        low, high = estimator.predict_interval(X[:1], level=0.8)[0, 1]
        is_proba_covered.append(low <= proba[0] <= high)
        low, high = estimator.coef_interval(level=0.8)[0].T
        is_coef_covered.extend(((low <= coef) & (coef <= high))[coef != 0])
    assert_unbiased(is_proba_covered, 0.8, max_error=0.03)
    assert_unbiased(is_coef_covered, 0.8, max_error=0.03)


def test_coef_interval_is_in_the_units_of_x_and_nan_where_never_included():
    X, y = make_sparse_logistic(60, 4, n_classes=3, random_state=0)
    X[:, 3] = 0
    plain, scaled = (VotingGibbsClassifier(**SHORT).fit(X * s, y) for s in (1, 8))
    limits = plain.coef_interval()
    assert limits.shape == (3, 4, 2)
    assert np.isnan(limits[:, 3]).all()
    for k, j in np.ndindex(3, 3):
        draws = plain.coef_draws([j])[:, :, k].ravel()
        assert_allclose(limits[k, j], np.quantile(draws[draws != 0], [0.05, 0.95]))
    assert_array_equal(8 * scaled.coef_interval(), limits)


def test_unscaled_values_that_would_overflow_are_refused():
    X, y = make_sparse_logistic(20, 4, random_state=0)
    with pytest.raises(ValueError, match="standardize=False, X must stay below"):
        VotingGibbsClassifier(standardize=False).fit(1e120 * X, y)


@pytest.mark.parametrize("outlier", [1e3, 1e5, 1e7])
@pytest.mark.slow
def test_one_wild_value_does_not_keep_an_unscaled_feature_out(outlier):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(160, 6))
    y = X[:, 0] + 0.5 * rng.normal(size=160) > 0.3
    X[np.flatnonzero(y)[0], 0] = outlier
    estimator = VotingGibbsClassifier(standardize=False, random_state=0).fit(X, y)
    assert_array_equal(estimator.get_support(indices=True), [0])


def test_unsigned_counts_give_the_same_fit():
    X, y = make_sparse_logistic(30, 500, random_state=0)
    counts = {"n_votes": 9, "n_chains": 2, "n_warmup": 50, "n_draws": 200}
    plain, unsigned = (
        VotingGibbsClassifier(
            **{name: kind(count) for name, count in counts.items()}, random_state=0
        ).fit(X, y)
        for kind in (int, np.uint8)
    )
    assert_array_equal(
        unsigned.inclusion_probabilities_, plain.inclusion_probabilities_
    )
    assert_array_equal(unsigned.predict_proba(X), plain.predict_proba(X))
