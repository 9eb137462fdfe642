"""What users of the two naive Bayes classifiers rely on, beyond exact numbers."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV

from sklearn_bayes_hd import BiasCorrectedGaussianNB, BiasCorrectedNaiveBayes
from sklearn_bayes_hd.datasets import make_naive_bayes
from sklearn_bayes_hd.metrics import expected_error_rate


@pytest.fixture(params=[BiasCorrectedNaiveBayes, BiasCorrectedGaussianNB])
def Model(request):
    return request.param


@pytest.fixture(scope="module")
def data():
    X, y = make_naive_bayes(90, 400, alpha=30, random_state=0)
    varies = X[:50].std(axis=0) > 0
    return X[:50, varies], y[:50], X[50:, varies]


def posterior(fit, suffix=""):
    name = "g" if isinstance(fit, BiasCorrectedGaussianNB) else "alpha"
    return [getattr(fit, f"{name}_{part}_{suffix}") for part in ("grid", "posterior")]


@pytest.mark.slow
def test_grid_search_over_gamma_and_k(Model, data):
    X, y, _ = data
    grid = {"gamma": [None, 0.2, 1.0], "k": [1, 50]}
    search = GridSearchCV(Model(), grid, scoring="neg_log_loss", cv=3).fit(X, y)
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()
    assert search.best_params_["k"] == 50
    assert search.best_params_["gamma"] != 1


@pytest.mark.parametrize("params", [{"k": 20}, {"gamma": 0.3}], ids=str)
def test_screening_first_with_n_discarded(Model, data, params):
    X, y, X_new = data
    selector, params = SelectKBest(k=120).fit(X, y), params | {"temperature": 1}
    full = Model(**params).fit(X, y)
    part = Model(**params, n_discarded=X.shape[1] - 120).fit(selector.transform(X), y)
    assert part.scores_.min() < part.gamma_
    assert_allclose(
        part.predict_proba(selector.transform(X_new)), full.predict_proba(X_new)
    )


def test_uncorrected_posterior_is_that_of_an_uncorrected_fit(Model, data):
    X, y, _ = data
    with pytest.raises(NotFittedError):
        posterior(Model(), "uncorrected_")
    corrected, uncorrected = (
        Model(10, correct_bias=b).fit(X, y) for b in (True, False)
    )
    assert_array_equal(posterior(corrected, "uncorrected_"), posterior(uncorrected))
    assert_allclose(posterior(corrected)[1].sum(), 1)


@pytest.mark.filterwarnings("ignore:The new rows|X holds the stray")
def test_parameters_take_effect_at_fit(data):
    X, y, X_new = data
    fit = BiasCorrectedNaiveBayes().fit(X, y)
    proba, masses = fit.predict_proba(2 * X_new), fit.alpha_posterior_uncorrected_
    fit.set_params(k=1, binarize=None, alpha_scale=1, temperature=9, class_prior=[1, 0])
    assert_array_equal(fit.predict_proba(2 * X_new), proba)
    assert_array_equal(fit.alpha_posterior_uncorrected_, masses)


def test_noise_is_recognised_only_with_the_correction(Model):
    X = np.random.default_rng(0).normal(size=(300, 10_000))
    if Model is BiasCorrectedNaiveBayes:
        X = np.linspace(-2, 2, X.shape[1]) < X
    fits = (
        Model(correct_bias=b).fit(X[:100], np.arange(100) % 2) for b in (True, False)
    )
    corrected, uncorrected = (
        expected_error_rate(f.predict_proba(X[100:])) for f in fits
    )
    assert corrected > 0.45
    assert uncorrected < 0.2


def test_keeping_nothing_predicts_the_class_prior(Model, data):
    X, y, X_new = data
    prior = (np.bincount(y) + 1) / (y.size + 2)
    for container in (np.asarray, sparse.csr_array):
        fit = Model(gamma=0.99).fit(container(X), y)
        assert not fit.get_support().any()
        assert_allclose(fit.predict_proba(container(X_new)), [prior] * len(X_new))


def test_class_prior_shifts_the_log_odds_untempered(Model, data):
    X, y, X_new = data
    even, skewed = (
        np.diff(Model(class_prior=p, temperature=3).fit(X, y).predict_log_proba(X_new))
        for p in ([0.5, 0.5], [0.2, 0.8])
    )
    assert_allclose(skewed - even, np.log(4))


@pytest.mark.parametrize("prior", [[1], [0.5, 0.6], [-1, 2], [np.nan, 1], "even", 0.5])
def test_bad_class_prior(Model, data, prior):
    with pytest.raises((TypeError, ValueError), match="class_prior must be"):
        Model(class_prior=prior).fit(*data[:2])


def test_class_prior_goes_by_label_and_may_rule_a_class_out(Model, data):
    X, y, X_new = data
    fit = Model(class_prior={"b": 0, "a": 1}).fit(X, np.where(y, "b", "a"))
    assert_array_equal(fit.predict_proba(X_new), [[1, 0]] * len(X_new))


def test_a_temperature_that_would_overflow_is_refused(Model, data):
    with pytest.raises(ValueError, match="temperature must be a number in"):
        Model(temperature=1e-320).fit(*data[:2])


def test_copies_of_a_feature_count_once_in_the_temperature(Model, data):
    X, y, _ = data
    fit = Model(correct_bias=False).fit(np.tile(X[:, :1], 7), y)
    assert_allclose(fit.temperature_, 7)


@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize("k", [37, "all"])
def test_sparse_counts_give_the_dense_model(Model, container, k):
    rng = np.random.default_rng(0)
    X = rng.integers(-2, 3, (30, 2500)) * (rng.random((30, 2500)) < rng.random(2500))
    y = np.arange(20) % 2
    dense, other = Model(k).fit(X[:20], y), Model(k).fit(container(X[:20]), y)
    assert_array_equal(other.get_support(), dense.get_support())
    assert_allclose(other.predict_proba(container(X)), dense.predict_proba(X))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [(bool, 0, 1), ("u1", 0, 1), ("u1", 0, 255), ("i1", -128, 127), ("i8", -2, 2)],
)
def test_integers_give_the_model_of_sparse_floats(Model, dtype, low, high, order):
    rng = np.random.default_rng(0)
    X = rng.integers(low, high + 1, (600, 530)).astype(dtype, order=order)
    y = rng.random(600) < 0.9
    X[y, :3] = high
    floats = sparse.csr_array(X.astype(float))
    fit, expected = Model(20).fit(X, y), Model(20).fit(floats, y)
    assert_allclose(fit.scores_, expected.scores_, atol=1e-12)
    assert_allclose(
        fit.predict_log_proba(X), expected.predict_log_proba(floats), atol=1e-9
    )


def test_one_late_value_that_is_not_binary():
    X = np.random.default_rng(0).integers(2, size=(300, 600)).astype(float)
    y = np.arange(300) % 2
    X[-1, -1] = -0.5
    with pytest.raises(ValueError, match=r"only 0 and 1, but it holds -0\.5"):
        BiasCorrectedNaiveBayes(binarize=None).fit(X, y)


@pytest.mark.parametrize(
    ("scale", "offset"), [(1e-8, 0), (1e8, 0), (1, 1e9), (1, -1e9)]
)
def test_units_do_not_matter(Model, scale, offset):
    X = np.random.default_rng(0).normal(size=(60, 50))
    y = np.arange(40) % 2
    X[:40, :10] += y[:, None]
    X[:, 20:] += X[:, :1]
    plain, moved = (
        Model(30).fit(Z[:40], y).predict_proba(Z[40:]) for Z in (X, X * scale + offset)
    )
    assert_allclose(moved, plain, atol=1e-5)


def test_copies_of_the_label_in_many_rows(Model):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=3000)
    X = np.column_stack([0.1 * y, 0.1 * y, rng.integers(2, size=(3000, 50))])
    fit = Model(1).fit(X, y)
    assert_array_equal(fit.get_support(indices=True), [0])
    assert fit.predict_proba(X).max(axis=1).min() > 0.999
    assert np.isfinite(fit.predict_log_proba(X)).all()
    assert_array_equal(fit.predict(X), y)


@pytest.mark.parametrize("extreme", [1e-300, 1e-6, 1e6, 1e300])
@pytest.mark.parametrize("name", ["alpha_shape", "alpha_scale"])
def test_extreme_priors_on_alpha(data, name, extreme):
    X, y, X_new = data
    fit = BiasCorrectedNaiveBayes(**{name: extreme}).fit(X, y)
    assert np.isfinite(fit.predict_log_proba(X_new)).all()
    assert_allclose(fit.alpha_posterior_.sum(), 1)


def test_gaussian_ignores_constant_columns(data):
    X, y, X_new = data
    padded = np.pad(X, [(0, 0), (0, 500)], constant_values=0.1)
    for k in (10, "all"):
        fit = BiasCorrectedGaussianNB(k).fit(padded, y)
        assert not fit.get_support()[-500:].any()
        assert_allclose(
            fit.predict_proba(np.pad(X_new, [(0, 0), (0, 500)])),
            BiasCorrectedGaussianNB(k).fit(X, y).predict_proba(X_new),
        )


def test_gaussian_discards_a_score_equal_to_gamma():
    X, y = np.array([[1, 0, 0, 0, 0, 0, 1, 1, 1, 1]]).T, np.repeat([0, 1], 5)
    for scale in (0.1, 1, 3, 7):
        assert not BiasCorrectedGaussianNB(gamma=0.6).fit(scale * X, y).get_support()


def test_gaussian_with_one_case_in_each_class():
    X = np.random.default_rng(0).normal(size=(3, 200))
    assert_array_equal(
        BiasCorrectedGaussianNB().fit(X, [0, 1, 2]).predict(X), [0, 1, 2]
    )


@pytest.mark.filterwarnings("ignore:The new rows")
@pytest.mark.filterwarnings("ignore:X holds the stray value")
def test_gaussian_far_from_the_training_data(data):
    # Far out, Student's t forgets its centre: the odds tend to a limit. The nearest
    # row takes one log for all the features and the others overflow that product.
    X, y, _ = data
    fit = BiasCorrectedGaussianNB(10).fit(X, y)
    proba = fit.predict_proba(np.outer([1e12, 1e50, 1e300], np.ones(X.shape[1])))
    assert_allclose(proba, proba[[0, 0, 0]], atol=1e-8)


@pytest.mark.parametrize(("unit", "size"), [(1e200, "large"), (1e-200, "small")])
def test_gaussian_refuses_values_whose_squares_are_out_of_range(unit, size):
    with pytest.raises(ValueError, match=f"Column 1 of X holds values too {size}"):
        BiasCorrectedGaussianNB().fit([[0, unit], [1, -unit], [2, 0]], [0, 1, 1])


@pytest.mark.slow
def test_gaussian_prediction_with_many_classes_takes_little_memory():
    X = np.random.default_rng(0).normal(size=(1000, 3))
    fit = BiasCorrectedGaussianNB().fit(X, np.arange(1000) % 400)
    tracemalloc.start()
    fit.predict_proba(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 100e6
