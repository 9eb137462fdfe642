"""Fits stored by this and earlier releases still load and predict."""

import pickle

import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

from ..common.estimators import ALL, SAMPLED
from .write import CURRENT, as_frame

FILES = sorted(CURRENT.parent.glob("format_*/*.pickle"))


@pytest.mark.xfail(reason="format 2 is not final")
def test_the_current_format_has_a_fit_of_each_estimator():
    names = {path.stem for path in CURRENT.glob("*.pickle")}
    assert names == {Estimator.__name__ for Estimator in ALL}


@pytest.mark.parametrize("path", FILES, ids=lambda p: f"{p.parent.name}-{p.stem}")
def test_a_stored_fit_predicts_as_it_did(path):
    stored = pickle.loads(path.read_bytes())
    model, X = stored["model"], as_frame(stored["X"])
    # The last digits depend on the processor and the compiler.
    assert_allclose(model.predict_proba(X), stored["proba"], rtol=1e-9)
    assert clone(model).get_params() == model.get_params()
    if type(model) in SAMPLED:
        assert model.predict_interval(X).shape == (*stored["proba"].shape, 2)
