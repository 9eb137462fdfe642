"""What the default prior and the automatic lengths promise."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from sklearn_bayes_hd import VotingGibbsClassifier, _memory
from sklearn_bayes_hd.datasets import make_sparse_logistic

SHORT = {"n_chains": 2, "n_warmup": 20, "n_draws": 60, "random_state": 0}
may_warn = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@may_warn
@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_a_pair_is_found_beside_a_strong_feature(convert):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2000))
    X[:, 1700] = 0.9 * X[:, 31] + np.sqrt(0.19) * X[:, 1700]
    logits = 4 * (X[:, 31] - X[:, 1700]) / np.sqrt(0.2) + 3 * X[:, 5]
    y = logits > rng.logistic(size=200)
    estimator = VotingGibbsClassifier(**SHORT).fit(convert(X), y)
    assert estimator.inclusion_probabilities_[[5, 31, 1700]].min() > 0.95


@may_warn
def test_inclusion_errors_match_the_spread_over_seeds():
    X, y = make_sparse_logistic(40, 300, coef_scale=1, random_state=0)
    fits = [
        VotingGibbsClassifier(n_warmup=20, n_draws=50, random_state=seed).fit(X, y)
        for seed in range(12)
    ]
    inclusion = np.array([fit.inclusion_probabilities_ for fit in fits])
    variances = np.mean([fit.inclusion_errors_**2 for fit in fits], axis=0)
    order = np.argsort(-inclusion.mean(axis=0))
    for features in (order[:10], order[10:]):
        spread = inclusion[:, features].var(axis=0, ddof=1).sum()
        assert 1 / 1.5 < np.sqrt(variances[features].sum() / spread) < 1.5


def test_short_chains_warn_of_the_inclusion_probabilities_and_automatic_ones_settle():
    rng = np.random.default_rng(0)
    y = np.arange(40) % 2
    X = rng.normal(size=(40, 500))
    X[:, :4] += 4 * y[:, None]
    with pytest.warns(ConvergenceWarning, match="on the predictions"):
        short = VotingGibbsClassifier(n_warmup=0, n_draws=2, random_state=0).fit(X, y)
    for read in (
        lambda: short.inclusion_probabilities_,
        lambda: short.class_inclusion_probabilities_,
        lambda: short.feature_importances_,
        lambda: short.credible_sets(X),
        lambda: short.group_inclusion_probability([0, 1]),
        short.get_support,
        short.summary,
    ):
        with pytest.warns(ConvergenceWarning, match="inclusion probabilities"):
            read()
    short.predict_proba(X), short.coef_draws([0]), short._repr_html_()
    estimator = VotingGibbsClassifier(random_state=0).fit(X, y)
    assert estimator.inclusion_errors_.max() < 0.075
    acceptance = estimator.diagnostics_["chains"]["acceptance"]
    assert all(0 < acceptance[move] < 1 for move in ("birth", "death", "swap"))


def test_errors_allow_for_chains_that_differ_in_the_size_of_their_subsets():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 3))
    X[:, 1] = X[:, 0]
    estimator = VotingGibbsClassifier(random_state=0).fit(X, rng.logistic(X[:, 0]) > 0)
    assert estimator._mean_inclusion()[1].max() < 0.05
    estimator._traces_["model_size"][:2] += 50
    assert estimator._mean_inclusion()[1].max() > 0.1


def test_automatic_chains_are_long_enough_for_the_votes():
    X, y = make_sparse_logistic(20, 3, random_state=0)
    estimator = VotingGibbsClassifier(n_votes=4000, random_state=0).fit(X, y)
    assert sum(1 for _ in estimator.staged_predict_proba(X[:1])) == 4000


@may_warn
def test_subsets_that_the_data_make_large_are_not_stored_without_bound(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 40))
    estimator = VotingGibbsClassifier(subset_prior="uniform", **SHORT)
    monkeypatch.setattr(_memory, "MAX_BYTES", 80_000)
    estimator.fit(X, X[:, 0] > 0)
    with pytest.raises(ValueError, match=r"coefficients in a draw.*Lower n_draws"):
        estimator.fit(X, X.sum(axis=1) > 0)


@may_warn
@pytest.mark.parametrize("n_classes", [2, 3])
def test_log_odds_stay_accurate_far_from_the_data(n_classes):
    X, y = make_sparse_logistic(
        60, 1, n_informative=1, n_classes=n_classes, random_state=0
    )
    y = np.argsort(np.argsort(X[:, 0])) * n_classes // 60
    estimator = VotingGibbsClassifier(1, always_include=[0], **SHORT).fit(X, y)
    far = np.array([[1e3], [1e4], [1e6]])
    log_proba = estimator.predict_log_proba(far)
    # One voter's log odds are linear in x.
    slopes = np.diff(log_proba[:, -1] - log_proba[:, 0]) / np.diff(far[:, 0])
    assert slopes[0] > 1
    assert_allclose(slopes[1], slopes[0], rtol=1e-9)


@may_warn
def test_class_probabilities_of_inclusion_bracket_that_of_any_class():
    X, y = make_sparse_logistic(60, 30, n_classes=3, random_state=0)
    estimator = VotingGibbsClassifier(always_include=[4], **SHORT).fit(X, y)
    by_class = estimator.class_inclusion_probabilities_
    assert_array_equal(by_class[:, 4], 1)
    assert np.all(by_class.max(axis=0) <= estimator.inclusion_probabilities_)
    assert np.all(by_class.sum(axis=0) >= estimator.inclusion_probabilities_ - 1e-12)


@may_warn
def test_inclusion_prob_goes_by_name_and_warns_where_it_is_ignored():
    pd = pytest.importorskip("pandas")
    X, y = make_sparse_logistic(30, 3, random_state=0)
    X = pd.DataFrame(X, columns=["a", "b", "c"])
    rates = pd.Series({"c": 1.0, "a": 0.0, "b": 0.5})
    estimator = VotingGibbsClassifier(inclusion_prob=rates, **SHORT)
    with pytest.warns(UserWarning, match="inclusion_prob is ignored"):
        estimator.fit(X, y)
    estimator.set_params(subset_prior="bernoulli").fit(X, y)
    assert_array_equal(estimator.inclusion_probabilities_[[0, 2]], [0, 1])
