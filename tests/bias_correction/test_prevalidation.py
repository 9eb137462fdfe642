"""The automatic temperature, on data that mislead the models."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn.metrics import log_loss

from sklearn_bayes_hd import BiasCorrectedGaussianNB, BiasCorrectedNaiveBayes
from sklearn_bayes_hd._input import row_groups
from sklearn_bayes_hd.bias_correction._gaussian._scores import column_moments
from sklearn_bayes_hd.bias_correction._shared._prevalidation import (
    Relatives,
    inner_folds,
    learn_temperature,
    tempered_softmax,
)
from sklearn_bayes_hd.datasets import make_naive_bayes

BINARY, GAUSSIAN = BiasCorrectedNaiveBayes, BiasCorrectedGaussianNB
LAWS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "lognormal": lambda rng, shape: rng.lognormal(size=shape),
    "counts": lambda rng, shape: rng.poisson(0.1, shape),
    "rare": lambda rng, shape: rng.random(shape) < 0.02,
    "coins": lambda rng, shape: rng.random(shape) < 0.5,
}


def noise(law, n_rows, seed=0):
    return LAWS[law](np.random.default_rng(seed), (n_rows, 10_000))


def excess_loss(model, law, sizes):
    """Return the log loss on noise less that of the class frequencies, over seeds."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    losses = []
    for seed in range(4):
        X = noise(law, y.size + 40, seed)
        proba = model.fit(X[: y.size], y).predict_proba(X[y.size :])
        losses.append(stats.entropy([sizes], proba, axis=1).mean())
    return np.mean(losses)


def held_out_loss(model, X, y, n):
    return log_loss(y[n:], model.fit(X[:n], y[:n]).predict_proba(X[n:]))


def rare_words(seed=0):
    """Return 1,200 texts in which 50 words tell the class, among 15,000 rare ones."""
    rng, y = np.random.default_rng(seed), np.arange(1200) % 2
    telling = rng.random((y.size, 50)) < np.where(y, 0.2, 0.05)[:, None]
    others = sparse.random_array((y.size, 14_950), density=0.002, random_state=rng) > 0
    return sparse.csr_array(sparse.hstack([sparse.csr_array(telling), others])), y


@pytest.mark.parametrize(
    ("Model", "k", "law", "sizes"),
    [
        (BINARY, 100, "normal", (6, 6)),
        (BINARY, 100, "coins", (6, 6)),
        (BINARY, 100, "normal", (10, 10)),
        (BINARY, 100, "rare", (54, 6)),
        (GAUSSIAN, 100, "coins", (10, 10)),
        (GAUSSIAN, 100, "lognormal", (48, 6, 6)),
        (GAUSSIAN, 100, "rare", (58, 2)),
        (GAUSSIAN, 100, "rare", (54, 6)),
        (GAUSSIAN, 1000, "rare", (54, 6)),
    ],
)
def test_noise_gives_the_class_frequencies(Model, k, law, sizes):
    assert excess_loss(Model(k), law, sizes) < 0.05
    assert excess_loss(Model(k, temperature=1), law, sizes) > 0.05


@pytest.mark.parametrize("Model", [BINARY, GAUSSIAN])
def test_rare_words_keep_their_signal(Model):
    X, y = rare_words()
    model = Model()
    loss = held_out_loss(model, X, y, 600)
    assert loss < held_out_loss(Model(correct_bias=False), X, y, 600) + 0.05
    assert held_out_loss(Model(temperature=1), X, y, 600) > 0.65
    same = Model(correct_bias=model.correct_bias_, temperature=model.temperature_)
    assert held_out_loss(same, X, y, 600) == loss


@pytest.mark.parametrize("Model", [BINARY, GAUSSIAN])
def test_three_strong_markers_survive(Model):
    X, y = noise("normal", 400), np.arange(400) % 2
    X[:, :3] += 3 * y[:, None]
    told = held_out_loss(Model("all", temperature=1), X[:, :3], y, 100)
    assert held_out_loss(Model(3), X, y, 100) < told + 0.05
    # Among 97 lucky columns, the model alone shrinks them too much.
    uncorrected = held_out_loss(Model(correct_bias=False), X, y, 100)
    assert held_out_loss(Model(), X, y, 100) < uncorrected + 0.05


@pytest.mark.parametrize("n_discarded", [0, 1])
def test_one_bad_array_does_not_decide_the_temperature(n_discarded):
    X, y = noise("normal", 480)[:, :1000], np.arange(480) % 2
    X[:, :40] += np.where(y, 0.4, -0.4)[:, None]
    plain = GAUSSIAN(temperature=1)
    for row in range(4):
        spoiled = X.copy()
        spoiled[row] *= 5
        loss = held_out_loss(GAUSSIAN(n_discarded=n_discarded), spoiled, y, 80)
        assert loss < held_out_loss(plain, spoiled, y, 80) + 0.05


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("rows", [[7], [4, 7, 30]])
def test_arrays_that_hide_the_signal_are_named(rows, container):
    X, y = noise("normal", 80)[:, :1000] + 10, np.arange(80) % 2
    X[:, :40] += 0.7 * y[:, None]
    GAUSSIAN().fit(container(X), y)
    X[rows] *= 5
    with pytest.warns(UserWarning, match="lie so far out") as caught:
        GAUSSIAN().fit(container(X), y)
    assert f"positions {rows} " in str(caught[0].message)


@pytest.mark.filterwarnings("error")
def test_markers_of_a_rare_class_are_no_bad_arrays():
    X, y = noise("normal", 80)[:, :100] / 100, np.arange(80) < 3
    X[y] += 5 + 100 * X[y]
    assert GAUSSIAN().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("k", [10, 1000])
def test_data_from_the_model_are_hardly_tempered(k):
    data = (make_naive_bayes(200, 10_000, alpha=300, random_state=s) for s in range(5))
    fits = [BINARY(k).fit(X, y) for X, y in data]
    assert 0.8 < np.median([fit.temperature_ for fit in fits]) < 1.3
    assert all(fit.correct_bias_ for fit in fits)


def test_a_class_of_one_does_not_stop_the_others_from_being_checked():
    X, y = rare_words()
    y[0] = 2
    proba = GAUSSIAN().fit(X[:600], y[:600]).predict_proba(X[600:])
    assert log_loss(y[600:], proba, labels=[0, 1, 2]) < 0.25


@pytest.mark.parametrize("Model", [BINARY, GAUSSIAN])
def test_copies_of_rows_are_not_taken_for_signal(Model):
    X, y = noise("normal", 100), np.arange(30) % 2
    with pytest.warns(UserWarning, match="copies"):
        fit = Model().fit(np.tile(X[:30], (3, 1)), np.tile(y, 3))
    assert stats.entropy([[1, 1]], fit.predict_proba(X[30:]), axis=1).mean() < 0.1


@pytest.mark.parametrize("Model", [BINARY, GAUSSIAN])
def test_it_does_not_depend_on_how_the_data_are_given(Model):
    X, y = noise("counts", 62), np.arange(62) < 31
    X[:, :50] += noise("counts", 62, seed=1)[:, :50] * y[:, None]
    rows = np.random.default_rng(0).permutation(62)
    expected = Model().fit(X, y).temperature_
    for other in (
        Model().fit(X[rows], y[rows]),
        Model().fit(X, ~y),
        Model().fit(sparse.csr_array(X), y),
        Model().fit(sparse.csc_array(X), y),
        Model().fit(3 * X + 7, y),
        Model(class_prior=[0.1, 0.9]).fit(X, y),
    ):
        assert_allclose(other.temperature_, expected, rtol=1e-6)


@pytest.mark.parametrize("true", [1e-4, 0.3, 1, 40])
def test_many_rows_overrule_the_prior(true):
    rng = np.random.default_rng(0)
    prior, logits = np.array([1.0, 2, 5]), rng.normal(size=(5000, 3))
    y = np.argmax(logits + np.log(prior) + rng.gumbel(size=logits.shape), axis=1)
    proba = tempered_softmax(true * logits, prior)
    # The log slope's standard error is about 0.025.
    assert_allclose(learn_temperature(proba, y, 1.0, 1.0).temperature, true, rtol=0.1)


def test_folds_keep_copies_together_and_never_take_a_whole_class():
    X = np.tile(noise("normal", 21)[:, :50], (2, 1))
    y = np.tile(np.repeat([0, 1, 2], [18, 2, 1]), 2)
    folds = inner_folds(y, Relatives(row_groups(X), 1.0), X[:, 0], 50)
    assert_array_equal(np.sort(folds.rows), np.flatnonzero(y < 2))
    for rows in folds.held_out:
        assert_array_equal(rows[rows < 21] + 21, rows[rows >= 21])
    assert inner_folds(y // 2, Relatives(row_groups(X), 1.0), X[:, 0], 50) is None


@pytest.mark.parametrize("missing", [0, 0.4])
def test_moments_by_subtraction_are_those_of_the_other_rows(missing):
    rng, y = np.random.default_rng(0), np.arange(15) % 3
    X = rng.normal(size=(15, 300)) * (rng.random((15, 300)) < 0.2) + 1000
    X[rng.random(X.shape) < missing] = np.nan
    rest = column_moments(X, y, 3).without(column_moments(X[:2], y[:2], 3))
    expected = column_moments(X[2:], y[2:], 3)
    assert_array_equal(rest.counts, expected.counts)
    assert_array_equal(rest.totals == 0, expected.totals == 0)
    for found, exact in zip(rest[1:], expected[1:], strict=True):
        assert_allclose(found, exact, atol=1e-9)
