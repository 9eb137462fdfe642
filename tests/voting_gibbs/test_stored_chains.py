"""A damaged fit must raise ValueError, and never reach a kernel."""

import pickle
from copy import deepcopy

import numpy as np
import pytest

from sklearn_bayes_hd import VotingGibbsClassifier
from sklearn_bayes_hd.datasets import make_sparse_logistic

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
X, Y = make_sparse_logistic(30, 12, n_classes=3, random_state=0)
STATE = ("_resume_", "states", 0)
INDICES = [
    ("_voters_",),
    ("_columns_", "source"),
    ("_draws_", 0, "sizes"),
    ("_draws_", 0, "features"),
    (*STATE, "sizes"),
    (*STATE, "features"),
    (*STATE, "tuning", "inclusion"),
]
ARRAYS = [
    *INDICES[1:],
    *(("_columns_", name) for name in ("center", "scale", "fill")),
    ("_draws_", 0, "weights"),
    (*STATE, "coefficients"),
    (*STATE, "scale"),
    (*STATE, "tuning", "curvature"),
    (*STATE, "tally", "open"),
    (*STATE, "tally", "closed"),
]


@pytest.fixture(scope="module")
def fitted():
    return VotingGibbsClassifier(
        always_include=[3], n_chains=2, n_warmup=10, n_draws=10, random_state=0
    ).fit(X, Y)


def reload_with(estimator, path, change):
    estimator = deepcopy(estimator)
    holder = vars(estimator)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = change(holder[path[-1]])
    return pickle.loads(pickle.dumps(estimator))


@pytest.mark.parametrize("index", [-2, 10**6])
@pytest.mark.parametrize("path", INDICES, ids=str)
def test_an_index_out_of_range(fitted, path, index):
    def change(array):
        array.flat[1] = index
        return array

    with pytest.raises(ValueError, match="damaged"):
        reload_with(fitted, path, change)


@pytest.mark.parametrize("path", ARRAYS, ids=str)
def test_an_array_cut_short(fitted, path):
    with pytest.raises(ValueError, match="damaged"):
        reload_with(fitted, path, lambda array: array[:-1].copy())


def test_tuning_for_other_rows_is_not_resumed(fitted):
    path = (*STATE, "tuning", "curvature")
    loaded = reload_with(fitted, path, lambda array: array[:, :8].copy())
    with pytest.raises(ValueError, match="damaged"):
        loaded.set_params(warm_start=True, n_draws=20).fit(X, Y)


def test_a_fit_without_column_means_refuses_nan(fitted):
    loaded = reload_with(fitted, ("_columns_", "fill"), lambda fill: fill + np.nan)
    assert np.array_equal(loaded.predict_proba(X), fitted.predict_proba(X))
    with pytest.raises(ValueError, match="lacks the column means"):
        loaded.predict(np.full((1, 12), np.nan))
