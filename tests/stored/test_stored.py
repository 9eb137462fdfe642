"""Fits stored by this and earlier releases still load, answer, print and refit."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.base import clone
from sklearn.utils import estimator_html_repr

from sklearn_bayes_hd import BiasCorrectedGaussianNB
from sklearn_bayes_hd._mcmc._resume import RESUME_VERSION

from ..common.estimators import (
    SAMPLED,
    assert_same_state,
    predictions,
    short_chains,
)
from .answers import answers_of
from .write import CURRENT, STORED, as_frame, training_data, write

pytestmark = short_chains

FILES = sorted(CURRENT.parent.glob("format_*/*.pickle"))


def label(path):
    return f"{path.parent.name}-{path.stem}"


for_each_file = pytest.mark.parametrize("path", FILES, ids=label)


def load(path):
    stored = pickle.loads(path.read_bytes())
    if "answers" not in stored:  # Format 1 has them, from its own release, beside it.
        with np.load(path.with_name("answers.npz")) as arrays:
            prefix = f"{path.stem}."
            stored["answers"] = {
                name.removeprefix(prefix): arrays[name]
                for name in arrays
                if name.startswith(prefix)
            } | {"predict_proba": stored["proba"]}
    return stored["model"], as_frame(stored["X"]), stored["answers"]


def test_the_current_format_has_a_fit_of_each_estimator():
    names = {path.stem for path in CURRENT.glob("*.pickle")}
    assert names == {Estimator.__name__ for Estimator in STORED}


SAMPLED_FILES = [p for p in FILES if p.stem in {E.__name__ for E in SAMPLED}]


LOST_THEIR_ROWS = {f"format_{version}-VotingGibbsRegressor" for version in (2, 3)}


def redrawn_limits_tolerance(model, X):
    """Return four standard errors of a 5% quantile that draws of the mean now give."""
    (errors,) = model._posterior.errors(X.to_numpy())
    spreads, n_draws = np.sqrt(errors.noise), len(errors.noise)
    z = (errors.limits(0.05)[:, :1] - errors.means) / spreads
    density = np.mean(stats.norm.pdf(z) / spreads, axis=1)
    error = stats.norm.cdf(z).std(axis=1) / np.sqrt(n_draws) / density
    return 4 * model._posterior.units.scale * error.max()


@for_each_file
def test_a_stored_fit_answers_as_it_did(path):
    model, X, expected = load(path)
    for loaded in (model, pickle.loads(pickle.dumps(model))):
        answers = answers_of(loaded, X)
        for name, values in expected.items():
            # The last digits depend on the processor and the compiler.
            atol = 1e-12
            if name == "predict_interval" and label(path) in LOST_THEIR_ROWS:
                atol = redrawn_limits_tolerance(loaded, X)
            assert_allclose(answers[name], values, rtol=1e-9, atol=atol, err_msg=name)


@for_each_file
def test_a_stored_fit_prints_clones_and_refits(path):
    model, _, _ = load(path)
    assert repr(model) == repr(clone(model))
    assert path.stem in estimator_html_repr(model)
    assert clone(model).get_params(deep=False).keys() <= vars(model).keys()
    X, y = training_data(type(model))
    expected = predictions(clone(model).fit(X, y), X)
    assert_allclose(predictions(model.fit(X, y), X), expected)


@pytest.mark.parametrize("path", SAMPLED_FILES, ids=label)
def test_stored_chains_are_continued_or_run_anew(path):
    model, _, _ = load(path)
    X, y = training_data(type(model))
    earlier = model._traces_["log_likelihood"]
    is_current = model._resume_["run"]["version"] == RESUME_VERSION
    model.set_params(warm_start=True, n_draws=9).fit(X, y)
    assert model.n_draws_ == 9
    if is_current:  # Another machine drew these, so a new run may round otherwise.
        kept = model._traces_["log_likelihood"][:, : earlier.shape[1]]
        assert np.array_equal(kept, earlier)
    else:
        assert_allclose(predictions(model, X), predictions(clone(model).fit(X, y), X))


@pytest.mark.parametrize("path", SAMPLED_FILES, ids=label)
def test_a_stored_fit_refuses_other_data_for_a_warm_start(path):
    model, _, _ = load(path)
    X, y = training_data(type(model))
    with pytest.raises(ValueError, match="not the data"):
        model.set_params(warm_start=True).fit(X[1:], y[1:])
    assert_same_state(model, load(path)[0])


def test_a_stored_fit_is_never_overwritten(tmp_path):
    released = tmp_path / "BiasCorrectedGaussianNB.pickle"
    released.write_bytes(b"released")
    with pytest.raises(FileExistsError):
        write(BiasCorrectedGaussianNB, tmp_path)
    assert released.read_bytes() == b"released"
