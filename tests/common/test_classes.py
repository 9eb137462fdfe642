"""What every classifier does with labels, class priors and log odds."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import logit
from sklearn.metrics import get_scorer

from sklearn_bayes_hd import CompressedInteractionLogistic

from .estimators import (
    CLASSIFIERS,
    TWO_CLASS,
    fitted_predictions,
    for_each,
    in_turn,
    make_data,
    quick,
    short_chains,
)

pytestmark = short_chains

X, y = make_data()
WORDS = np.array(["normal", "tumor"], dtype=object)[y]
MULTICLASS = [E for E in CLASSIFIERS if E not in TWO_CLASS]


@in_turn("misspelt", ["tumor ", "Tumor", "\uff54umor"], CLASSIFIERS)
def test_two_spellings_of_a_label_are_shown(Estimator, misspelt):
    labels = WORDS.copy()
    labels[np.flatnonzero(y)[:5]] = misspelt
    both = f"'tumor' and {misspelt!r}|{misspelt!r} and 'tumor'"
    refused = pytest.raises(ValueError, match=f"3 classes.*{misspelt!r}")
    outcome = refused if Estimator in TWO_CLASS else nullcontext()
    with pytest.warns(UserWarning, match=both), outcome:
        quick(Estimator).fit(X, labels)


def test_an_accent_in_two_forms_is_spelt_out():
    X, y = make_data(n_classes=3)
    labels = np.array(["sain", "l\xe9sion", "le\u0301sion"])[y]
    with pytest.warns(UserWarning, match=r"'le\\u0301sion' and 'l\\xe9sion'"):
        quick(MULTICLASS[0]).fit(X, labels)


@for_each(MULTICLASS)
def test_genotypes_are_not_misspellings(Estimator):
    X, y = make_data(n_classes=3)
    model = quick(Estimator).fit(X, np.array(["AA", "Aa", "aa"])[y])
    assert model.classes_.tolist() == ["AA", "Aa", "aa"]


@in_turn(
    "container",
    [np.array, sparse.csr_array],
    [E for E in CLASSIFIERS if E is not CompressedInteractionLogistic],
)
def test_oversampling_points_to_class_prior(Estimator, container):
    X, y = make_data(30, 100)
    rows = np.r_[0:30, np.flatnonzero(y)]
    with pytest.warns(UserWarning, match="15 of the 45 rows are copies.*class_prior"):
        quick(Estimator).fit(container(X[rows]), y[rows])


@for_each(CLASSIFIERS)
def test_a_class_prior_goes_by_name_and_moves_the_odds(Estimator):
    def fitted(class_prior):
        return fitted_predictions(Estimator, X, WORDS, class_prior=class_prior)

    by_name = {"tumor": 0.01, "normal": 0.99}
    rare = fitted([0.99, 0.01])
    assert_array_equal(fitted(by_name), rare)
    assert_array_equal(fitted(pd.Series(by_name)), rare)
    assert rare[:, 1].mean() < fitted(None)[:, 1].mean() - 0.05
    assert_allclose(fitted([0.5, 0.5]), fitted(None), atol=1e-9)
    with pytest.raises(ValueError, match=r"class_prior.*no entry for 'tumor'"):
        fitted({"tumour": 0.01, "normal": 0.99})


@for_each(CLASSIFIERS)
def test_the_decision_function_is_the_log_odds(Estimator):
    X, y = make_data(n_classes=2 if Estimator in TWO_CLASS else 3)
    X = X + np.random.default_rng(0).normal(size=X.shape)
    model = quick(Estimator).fit(X, y)
    expected = logit(model.predict_proba(X))
    expected = expected[:, 1] if Estimator in TWO_CLASS else expected
    is_exact = expected < 15  # Beyond that, it is the probability that has lost digits.
    assert_allclose(model.decision_function(X)[is_exact], expected[is_exact], atol=1e-6)


@for_each([E for E in MULTICLASS if E is not CompressedInteractionLogistic])
def test_a_shifted_batch_keeps_its_ranking(Estimator):
    y = np.arange(200) % 2
    X, X_new = np.random.default_rng(0).normal(size=(2, 200, 20)) + 2 * y[:, None]
    model = quick(Estimator).fit(X, y)
    with pytest.warns(UserWarning, match="unlike the training rows"):
        assert get_scorer("roc_auc")(model, X_new + 6, y) > 0.9
