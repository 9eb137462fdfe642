"""The screened classifiers know their error when patients have several rows."""

import numpy as np
import pytest

from sklearn_bayes_hd.metrics import expected_error_rate

from ..common.estimators import SCREENED, for_each, quick, short_chains

pytestmark = short_chains


def errors(Estimator, effect, seed, *, is_told):
    rng = np.random.default_rng(seed)
    patients = np.append(np.arange(120) // 3, 40 + np.arange(300))
    y = patients % 2
    X = rng.normal(rng.normal(size=(340, 500))[patients], 0.5)
    X[:, :20] += effect * y[:, None]
    model = quick(Estimator).fit(
        X[:120], y[:120], groups=patients[:120] if is_told else None
    )
    proba = model.predict_proba(X[120:])
    made = np.mean(proba.argmax(axis=1) != y[120:]) if effect else 0.5
    return expected_error_rate(proba), made


@pytest.mark.parametrize(("effect", "is_told"), [(0, True), (0.9, True), (0, False)])
@for_each([*SCREENED[:2], pytest.param(SCREENED[2], marks=pytest.mark.slow)])
def test_the_expected_error_is_the_one_made(Estimator, effect, is_told):
    expected, made = np.mean(
        [errors(Estimator, effect, s, is_told=is_told) for s in range(5)], 0
    )
    assert abs(expected - made) < 0.05
