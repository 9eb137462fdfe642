"""Group probabilities, draws, tables and ArviZ."""

import pickle
from itertools import product
from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.special import expit
from sklearn.base import clone

from sklearn_bayes_hd import VotingGibbsClassifier
from tests.common.estimators import make_data, quick, short_chains
from tests.monte_carlo import assert_unbiased

pytestmark = short_chains


@pytest.fixture(scope="module", params=[2, 3])
def fitted(request):
    X, y = make_data(60, 14, n_classes=request.param)
    X = pd.DataFrame(X * np.geomspace(0.01, 100, 14) + 5).add_prefix("g")
    X["g3"] = 1.0
    X.iloc[::9, 2] = np.nan  # No other column can fill these.
    y = np.array([*"abc"])[y]
    model = quick(VotingGibbsClassifier, n_draws=150, always_include=["g5"])
    return model.fit(X, y), X, y


def test_group_probabilities_match_enumeration():
    rng = np.random.default_rng(0)
    y = np.arange(20) % 2
    X = rng.normal(size=(20, 3))
    X[:, :2] = (X[:, 0] + y)[:, None] + 0.3 * X[:, 1:]
    design = np.column_stack([stats.zscore(X), np.ones(20)]) * (2 * y - 1)[:, None]
    subsets = np.array(list(product([0, 1], repeat=3)))
    points = stats.qmc.MultivariateNormalQMC(np.zeros(4), seed=0).random(2**14)
    evidence = np.array(
        [expit(points * [*s, 1] @ design.T).prod(axis=1).mean() for s in subsets]
    )
    groups = [[0, 1], [0, 2], [2], [0, 1, 2]]
    exact = [evidence @ subsets[:, g].any(axis=1) / evidence.sum() for g in groups]

    model = quick(VotingGibbsClassifier, subset_prior="bernoulli", n_draws=300)
    model.set_params(coef_scale=1.0, intercept_scale=1.0)
    fits = [clone(model).set_params(random_state=s).fit(X, y) for s in range(16)]
    estimates = [[fit.group_inclusion_probability(g) for g in groups] for fit in fits]
    assert_unbiased(estimates, exact, exact_error=0.001, max_error=0.01)


def test_groups_count_the_draws_of_any_class(fitted):
    model, X, _ = fitted
    names = ["g7", "g2", "g9"]
    expected = (model.coef_draws(names) != 0).any(axis=(2, 3)).mean()
    for group in names, [7, 2, 9, 9], X.columns.isin(names):
        assert model.group_inclusion_probability(group) == expected
    assert model.group_inclusion_probability(["g3"]) == 0
    assert model.group_inclusion_probability([]) == 0
    assert model.group_inclusion_probability("g5") == 1
    with pytest.raises(ValueError, match="features holds 'TP53'"):
        model.group_inclusion_probability(["TP53"])


def test_draws_are_in_the_order_and_units_asked_for(fitted):
    model, _, _ = fitted
    draws = model.coef_draws(["g5", "g3", "g0"])
    assert draws.shape == (2, 150, len(model.coef_), 3)
    means, formula = draws.mean(axis=(0, 1)), model.coef_[:, [5, 3, 0]]
    assert_allclose(means * np.linalg.norm(formula) / np.linalg.norm(means), formula)


def test_the_table_describes_the_draws_that_include_each_weight(fitted):
    model, X, _ = fitted
    table = pd.DataFrame(model.summary(None, level=0.8))
    assert len(table) == model.coef_.size
    assert table["inclusion_probability"].is_monotonic_decreasing
    assert table["forced"].equals(table["feature"] == "g5")
    assert table["forced"][0]
    pd.testing.assert_frame_equal(pd.DataFrame(model.summary(4, 0.8)), table[:4])

    draws, limits = model.coef_draws(X.columns), model.coef_interval(0.8)
    classes = model.classes_[-len(model.coef_) :].tolist()
    for row in table.to_dict("records"):
        k, j = classes.index(row["class"]), X.columns.get_loc(row["feature"])
        assert (
            row["inclusion_probability"] == model.class_inclusion_probabilities_[k, j]
        )
        assert_allclose([row["lower"], row["upper"]], limits[k, j])
        weights = pd.Series(draws[:, :, k, j].ravel()).loc[lambda w: w != 0]
        assert_allclose(row["coef"], weights.mean())
        assert_allclose(row["probability_positive"], (weights > 0).mean())
        if len(classes) == 1:
            assert row["inclusion_error"] == model.inclusion_errors_[j]
        elif 0 < len(weights) < 300:
            assert 0 < row["inclusion_error"] < 0.5


@pytest.mark.parametrize("convert", [pd.DataFrame, sparse.csr_array])
@pytest.mark.parametrize("standardize", [True, False])
def test_pointwise_log_likelihoods_sum_to_the_samplers(fitted, convert, standardize):
    model, X, y = fitted
    shares = np.arange(1, 1 + len(model.classes_))
    model = clone(model).set_params(
        standardize=standardize, class_prior=shares / shares.sum(), always_include=[2]
    )
    draws = model.fit(convert(X), y).to_arviz(convert(X), y)
    total = draws.log_likelihood["y"].sum("row")
    assert_allclose(total, draws.posterior["log_likelihood"], atol=1e-3)


@pytest.mark.filterwarnings("ignore::FutureWarning:arviz.*")
@pytest.mark.filterwarnings("ignore:Estimated shape parameter of Pareto")
def test_arviz_cross_validates_and_draws_a_forest(fitted):
    model, X, y = fitted
    draws = model.to_arviz(X, y, features=["g5", "g0"])
    assert_array_equal(draws.posterior["feature"], ["g5", "g0"])
    assert_array_equal(draws.posterior["coef"], model.coef_draws([5, 0]).squeeze())
    loo = az.loo(draws)
    elpd = loo.elpd_loo if az.__version__.startswith("0.") else loo.elpd
    assert -len(y) * np.log(len(model.classes_)) < elpd < 0
    az.plot_forest(draws, var_names=["coef"], combined=True)
    assert pyplot.get_fignums()
    pyplot.close("all")


def test_arviz_gets_the_leading_features_and_checks_the_data(fitted):
    model, X, y = fitted
    features = model.to_arviz().posterior["feature"].values.tolist()
    assert (features[0], len(features)) == ("g5", 11)
    with pytest.raises(ValueError, match="both X and y"):
        model.to_arviz(X)
    with pytest.raises(ValueError, match="inconsistent numbers"):
        model.to_arviz(X, y[1:])
    with pytest.raises(ValueError, match="y holds 'z'"):
        model.to_arviz(X, np.append(y[1:], "z"))


def test_what_an_older_fit_lacks_is_derived_from_its_draws(fitted):
    model, X, y = fitted
    model = clone(model).set_params(always_include=["g3", "g5"]).fit(X, y)
    model.set_params(always_include=None)._derive_inclusion()
    assert_array_equal(np.flatnonzero(model._is_forced_), [3, 5])
    shares = (model.coef_draws(X.columns) != 0).mean(axis=(0, 1))
    is_uncertain = (shares.max(axis=0) > 0) & (shares.sum(axis=0) < 1)
    assert np.all(model.inclusion_errors_[is_uncertain] > 0)
    assert_array_equal(model.inclusion_errors_[[3, 5]], 0)
    if len(shares) > 1:
        assert_array_equal(model.class_inclusion_probabilities_[:, 4:], shares[:, 4:])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_fit_of_the_first_release_can_be_read():
    path = Path(__file__).parents[1] / "stored/format_1/VotingGibbsClassifier.pickle"
    model = pickle.loads(path.read_bytes())["model"]
    X, y = make_data(30, 4, n_classes=3)
    X, y = pd.DataFrame(X).add_prefix("gene"), model.classes_[y]
    sets = model.credible_sets(X, level=0.5)
    assert sets
    for found in sets:
        assert model.group_inclusion_probability(found["names"]) >= found["probability"]
    assert model.summary()["inclusion_probability"][0] == (
        model.class_inclusion_probabilities_.max()
    )
    draws = model.to_arviz(X, y)
    total = draws.log_likelihood["y"].sum("row")
    assert_allclose(total, draws.posterior["log_likelihood"], atol=1e-3)
