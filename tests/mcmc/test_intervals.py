"""What `predict_interval` does for every sampled estimator."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError

from ..common.estimators import (
    SAMPLED_CLASSIFIERS,
    for_each,
    make_data,
    quick,
    short_chains,
)

pytestmark = short_chains

X, y = make_data()


@for_each(SAMPLED_CLASSIFIERS)
def test_intervals_are_nested_and_mirror_each_other(Estimator):
    model = quick(Estimator).fit(X, y)
    narrow, wide = model.predict_interval(X, 0.5), model.predict_interval(X)
    assert wide.shape == (len(X), 2, 2)
    ordered = np.stack([wide[..., 0], narrow[..., 0], narrow[..., 1], wide[..., 1]])
    assert np.all(np.diff(ordered, axis=0) >= 0)  # Limits can tie at 1.
    assert np.all(np.diff(wide) > np.diff(narrow))
    assert_allclose(wide[:, 0], 1 - wide[:, 1, ::-1], atol=1e-12)


@for_each(SAMPLED_CLASSIFIERS)
def test_batches_do_not_change_the_intervals(Estimator, monkeypatch):
    model = quick(Estimator).fit(X, y)
    at_once = model.predict_interval(X)
    monkeypatch.setattr("sklearn_bayes_hd._memory.BATCH_VALUES", 600)
    assert_allclose(model.predict_interval(X), at_once, rtol=0, atol=1e-12)


@for_each(SAMPLED_CLASSIFIERS)
def test_an_interval_needs_a_fit_and_a_level_below_one(Estimator):
    model = quick(Estimator)
    with pytest.raises(NotFittedError):
        model.predict_interval(X)
    with pytest.raises(ValueError, match=r"level must be a number in \(0, 1\)"):
        model.fit(X, y).predict_interval(X, 90)
