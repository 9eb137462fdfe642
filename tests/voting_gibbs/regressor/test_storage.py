"""A stored regressor does not give back its training rows."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy import linalg, sparse

from sklearn_bayes_hd import PanelRegressor, VotingGibbsRegressor
from sklearn_bayes_hd.voting_gibbs._gaussian._posterior import Posterior

pytestmark = pytest.mark.filterwarnings("ignore:(The chains disagree|y is wild)")

N_ROWS, N_COLUMNS = 37, 1000


def arrays_in(value):
    value = vars(value) if hasattr(value, "get_params") else value
    if isinstance(value, np.ndarray) and value.dtype.kind in "fiu":
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(item)


def vectors_in(model, length):
    """Return every stored row or column of this length."""
    arrays = list(arrays_in(pickle.loads(pickle.dumps(model))))
    return np.vstack(
        [
            np.moveaxis(array, axis, -1).reshape(-1, length)
            for array in arrays
            for axis in range(array.ndim)
            if array.shape[axis] == length
        ]
    )


def explained(rows, vectors):
    """Return the share of the rows' squares that lies in the vectors' span."""
    return np.sum((rows @ linalg.orth(vectors.T)) ** 2) / np.sum(rows**2)


def study(density=1.0):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(N_ROWS, N_COLUMNS)) * (
        rng.random((N_ROWS, N_COLUMNS)) < density
    )
    X[np.arange(N_COLUMNS) % N_ROWS, np.arange(N_COLUMNS)] += 1
    return X, rng.normal(size=N_ROWS)


def fit(X, y, **params):
    return VotingGibbsRegressor(n_draws=50, random_state=0, **params).fit(X, y)


@pytest.mark.parametrize("dense_scale", [0, "auto"])
@pytest.mark.parametrize("density", [1, 0.05])
def test_no_array_is_as_large_as_x_but_the_dense_draws(density, dense_scale):
    X, y = study(density)
    X = X if density == 1 else sparse.csr_array(X)
    model = fit(X, y, dense_scale=dense_scale, always_include=[0, 1, 2])
    draws = model._training_.pop("dense_draws")
    assert bool(draws) == (dense_scale != 0)
    for array in arrays_in(model):
        # Each is a few numbers for every column or draw, or a vector over the rows.
        assert array.size < 8 * (N_COLUMNS + N_ROWS)
        assert array.ndim == 1 or N_ROWS not in array.shape


@pytest.mark.parametrize("noise_scale", [1e-3, "auto"])
def test_the_dense_draws_do_not_show_the_rows_span(noise_scale):
    """Without noise they do not vary within it at all, which is the worst case."""
    X, y = study()
    rows = (X - X.mean(axis=0)) / X.std(axis=0)
    model = fit(X, y, noise_scale=noise_scale, dense_scale=1.0)
    draws = model._training_["dense_draws"]["coef"][:, 1:].astype(float)
    axes = linalg.svd(draws - draws.mean(axis=0))[2]
    rank = len(draws) - 1
    # So many random directions would hold this share. The rows' own would hold all.
    chance = N_ROWS / N_COLUMNS
    for guess in (axes[:N_ROWS], axes[rank - N_ROWS : rank], axes[-N_ROWS:]):
        assert explained(rows, guess) < 2.5 * chance


@pytest.mark.slow
def test_the_random_numbers_in_the_dense_draws_cannot_be_repeated(monkeypatch):
    """Whoever has a fit has its seeds, and can run them on rows of their own."""
    X, y = study()
    rows = (X - X.mean(axis=0)) / X.std(axis=0)
    params = {"coef_scale": 1e-9, "dense_scale": 1.0, "noise_scale": 1e3}
    own = np.random.default_rng(1).normal(size=X.shape)

    def share_recovered():
        stolen = fit(X, y, outlier_prob=0, **params | {"noise_scale": 0.1})
        repeated = fit(own, y, outlier_prob=0, **params)
        a, b = (m._training_["dense_draws"]["coef"][:, 1:] for m in (stolen, repeated))
        return explained(rows, linalg.svd(a - b, full_matrices=False)[2][:N_ROWS])

    assert share_recovered() < 0.1

    def with_public_seed(self, rows, flat, seed):
        given = self.given(rows, flat, np.arange(128))
        return {"coef": given.draw_coef(np.random.default_rng(seed))[0]}

    monkeypatch.setattr(Posterior, "dense_draws", with_public_seed)
    assert share_recovered() > 0.99


@pytest.mark.parametrize("dense_scale", [0, "auto"])
def test_no_stored_vector_follows_y(dense_scale):
    X, y = study()
    full = VotingGibbsRegressor(dense_scale=dense_scale, n_draws=50, random_state=0)
    vectors = vectors_in(PanelRegressor(full, n_features=2).fit(X, y), N_ROWS)
    assert (
        explained(y - y.mean(), vectors / linalg.norm(vectors, axis=1)[:, None]) < 0.5
    )


@pytest.mark.parametrize("dense_scale", [0, "auto"])
def test_an_outliers_outcome_is_not_stored(dense_scale):
    X, y = study()
    y[5] = 500
    model = fit(X, y, dense_scale=dense_scale)
    shift = 500 / model._posterior.units.scale
    for array in arrays_in(model):
        if array.dtype.kind == "f":
            assert not np.isclose(array, shift, rtol=0.01).any()


OLD = sorted(Path(__file__).parents[2].glob("stored/format_[23]/*Regressor.pickle"))


@pytest.mark.parametrize("path", OLD, ids=lambda path: path.parent.name + path.stem)
def test_an_old_fit_loses_its_rows(path):
    assert b"eigenvalues" in path.read_bytes()
    model = pickle.loads(path.read_bytes())["model"]
    for name in (b"eigenvalues", b"slopes", b"members", b"\x06shifts"):
        assert name not in pickle.dumps(model)


@pytest.mark.parametrize(
    ("old", "explicit"),
    [
        ({}, {"forced_scale": "auto", "outlier_prob": "auto"}),
        ({"coef_scale": 2.0}, {"forced_scale": 2.0, "outlier_prob": "auto"}),
        ({"noise_scale": 2.0}, {"forced_scale": "auto", "outlier_prob": 0}),
        ({"noise_scale": 2.0, "outlier_prob": 0.1}, {"outlier_prob": 0.1}),
    ],
)
def test_an_old_estimator_gets_the_values_that_keep_its_model(old, explicit):
    model = VotingGibbsRegressor(**old)
    assert pickle.loads(pickle.dumps(model)).get_params() == model.get_params()
    del model.forced_scale
    assert explicit.items() <= pickle.loads(pickle.dumps(model)).get_params().items()
