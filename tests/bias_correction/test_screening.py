from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin

from sklearn_bayes_hd.bias_correction._binary._scores import (
    binary_scores,
    compare_scores,
    squared_scores,
)
from sklearn_bayes_hd.bias_correction._binary._screening import BinaryScreeningMixin
from sklearn_bayes_hd.bias_correction._shared import _columns
from tests.reference import screening as reference


class Screener(BinaryScreeningMixin, ClassifierMixin, BaseEstimator):
    correct_bias = True

    def __init__(self, k="auto", gamma=None, n_discarded=0, binarize="auto"):
        self.k, self.gamma = k, gamma
        self.n_discarded, self.binarize = n_discarded, binarize

    def fit(self, X, y):
        self.ones_, self.discards_ = self._screen(X, y)
        return self


def test_scores_match_the_table_in_the_slides():
    # The lattice for 8 and 14 cases: rows are ones1, columns ones0.
    rows = {
        14: [1.00, 0.90, 0.81, 0.72, 0.62, 0.53, 0.42, 0.29, 0.00],
        11: [0.76, 0.64, 0.52, 0.41, 0.30, 0.17, 0.04, 0.11, 0.30],
        7: [0.52, 0.38, 0.24, 0.12, 0.00, 0.12, 0.24, 0.37, 0.52],
        1: [0.16, 0.09, 0.25, 0.38, 0.49, 0.60, 0.70, 0.80, 0.91],
    }
    for ones1, expected in rows.items():
        scores = np.sqrt(squared_scores(np.arange(9), ones1, 8, 14))
        assert_allclose(scores, expected, atol=0.005)


@given(
    seed=st.integers(0, 2**32 - 1),
    n=st.integers(3, 12),
    k=st.none() | st.integers(1, 45),
    gamma=st.sampled_from([None, 0, 0.2, 0.5, 0.6, 1]),
    n_discarded=st.sampled_from([0, 7]),
)
def test_selection_matches_exact_fractions(seed, n, k, gamma, n_discarded):
    rng = np.random.default_rng(seed)
    X = rng.integers(2, size=(n, rng.integers(1, 40))).astype(float)
    y = np.arange(n) % 3 // 2
    fit = Screener(k or "all", gamma, n_discarded).fit(X, y)

    squared = [reference.squared_correlation(column, y) for column in X.T]
    kept, discards = reference.screen(squared, k, gamma, n_discarded)
    assert_array_equal(fit.get_support(indices=True), kept)
    assert fit.discards_ == discards
    assert_allclose(fit.scores_**2, np.array(squared, dtype=float))
    assert_array_equal(fit.feature_importances_, fit.scores_ * fit.get_support())


def test_gamma_is_read_as_its_decimal():
    y = np.repeat([0, 1], 5)
    X = np.array([[1.0, 0, 0, 0, 0, 0, 1, 1, 1, 1]]).T  # a score of exactly 3/5
    assert Fraction(0.6) < Fraction(3, 5)
    for gamma in (0.6, np.float32(0.6), np.float64(0.6)):
        assert not Screener(gamma=gamma).fit(X, y).get_support().any()
    assert Screener(gamma=0.5999999999999999).fit(X, y).get_support().all()


def test_comparisons_stay_exact_beyond_floats_and_64_bits():
    n0, n1, ones0, ones1 = 3_000_001, 5_000_003, 1_234_567, 4_000_001
    n, ones = n0 + n1, ones0 + ones1
    exact = Fraction((n0 * ones1 - n1 * ones0) ** 2, n0 * n1 * ones * (n - ones))
    counts = np.array([[ones0, n0 - ones0], [ones1, n1 - ones1]])
    for step in (-1, 0, 1):
        threshold = exact + Fraction(step, 10**40)
        assert_array_equal(compare_scores(*counts, n0, n1, threshold), -step)
    assert binary_scores(counts, n0, n1).at_rank(1) == exact


@pytest.mark.parametrize(
    ("params", "n_kept"), [({}, 100), ({"gamma": 0}, 300), ({"k": 7, "gamma": 0}, 7)]
)
def test_auto_k(params, n_kept):
    y = np.repeat([0, 1], 3)
    X = np.tile(y[:, None], 300).astype(float)
    kept = Screener(**params).fit(X, y).get_support(indices=True)
    assert_array_equal(kept, np.arange(n_kept))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize("binarize", ["auto", 0, -1.5, 1])
@pytest.mark.parametrize("n", [8, 9])
def test_binarizing_matches_the_rule_column_by_column(
    container, binarize, n, monkeypatch
):
    monkeypatch.setattr(_columns, "CACHED_VALUES", 16)
    rng = np.random.default_rng(0)
    ranges = [(0, 2), (-3, 0), (-2, 3), (1, 4), (1, 2), (5, 6)] * 40
    X = np.column_stack([rng.integers(*limits, size=n) for limits in ranges])
    X = X * (rng.random(X.shape) < rng.uniform(0, 1.5, len(ranges))).astype(float)
    y = np.arange(n) % 2
    fit = Screener("all", binarize=binarize).fit(container(X), y)

    thresholds = np.array(
        [reference.threshold(x) if binarize == "auto" else binarize for x in X.T]
    )
    assert_array_equal(fit.bin_thresholds_, thresholds)
    expected = (thresholds < X) ^ (thresholds < 0)
    kept = fit._kept_columns(container(X))
    assert sparse.issparse(kept) == (container is not np.asarray)
    assert_array_equal(sparse.csr_array(kept).toarray(), expected)
    assert_array_equal(fit.ones_, [expected[y == c].sum(axis=0) for c in (0, 1)])


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_binarize_none_refuses_other_values(container):
    X, y = np.eye(4), np.array([0, 0, 1, 1])
    fit = Screener(binarize=None).fit(container(X), y)
    with pytest.raises(ValueError, match=r"only 0 and 1, but it holds 2\.0"):
        fit._kept_columns(container(2 * X))
    with pytest.raises(ValueError, match="only 0 and 1"):
        fit.fit(container(2 * X), y)
