"""Copies of rows, and folds that keep them together."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from sklearn_bayes_hd import BiasCorrectedGaussianNB
from sklearn_bayes_hd._input import row_groups
from sklearn_bayes_hd._rows import stratified_folds


@pytest.mark.parametrize(
    "container", [np.array, np.asfortranarray, sparse.csr_array, sparse.csc_array]
)
@pytest.mark.parametrize("density", [1, 0.1])
def test_each_copy_points_to_its_first_row(container, density):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20, 300)) * (rng.random((20, 300)) < density)
    X[1] = X[0]
    X[1, 7] += 1
    X[2, 5] = np.nan
    rows = np.r_[0:20, 2, 2, 19]
    assert_array_equal(row_groups(container(X[rows])), rows)


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_rows_that_agree_by_chance_are_no_copies(container):
    X = np.random.default_rng(0).random((100, 200)) < 0.003
    X[:, :20] = True
    assert len(np.unique(X, axis=0)) < 70
    assert_array_equal(row_groups(container(X * 1.0)), np.arange(100))
    BiasCorrectedGaussianNB().fit(container(X), np.arange(100) % 2)


@pytest.mark.parametrize(
    "rng", [None, np.random.default_rng(0)], ids=["in order", "shuffled"]
)
def test_folds_share_out_each_class_and_keep_groups_whole(rng):
    groups = np.tile(np.arange(30), 2)
    y = (groups < 10).astype(np.intp)
    folds = stratified_folds(y, groups, 5, rng)
    assert_array_equal(folds[:30], folds[30:])
    assert np.bincount(folds[y == 1]).tolist() == [4] * 5
    assert np.bincount(folds[y == 0]).tolist() == [8] * 5
