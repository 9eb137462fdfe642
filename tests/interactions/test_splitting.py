"""A part of a sum, against its distribution."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

from sklearn_bayes_hd.interactions._prediction._splitting import split_sums
from tests.monte_carlo import assert_distributed_as
from tests.reference.interactions import cauchy_split_cdf

CASES = [(1, 1, 1), (-8, 0.3, 1), (0, 2, 0.1), (1e4, 1, 3), (1e-3, 1e-6, 1e-4)]


def split(total, spread, rest, cauchy):
    arrays = [np.full(50_000, float(value)) for value in (total, spread, rest)]
    parts = np.empty(50_000)
    split_sums(*arrays, cauchy, np.random.SFC64(0), parts)
    return parts


@pytest.mark.parametrize(("total", "scale1", "scale2"), CASES)
def test_cauchy_split_matches_its_cdf(total, scale1, scale2):
    cdf = partial(cauchy_split_cdf, s=total, scale1=scale1, scale2=scale2)
    assert_distributed_as(split(total, scale1, scale2, cauchy=True), cdf)


def test_cauchy_split_of_zero_into_equal_scales_is_students_t():
    cdf = stats.t(3, scale=2 / np.sqrt(3)).cdf
    assert_distributed_as(split(0, 2, 2, cauchy=True), cdf)


@pytest.mark.parametrize(("total", "scale1", "scale2"), CASES)
def test_gaussian_split_matches_its_cdf(total, scale1, scale2):
    share = scale1**2 / (scale1**2 + scale2**2)
    cdf = stats.norm(total * share, scale1 * np.sqrt(1 - share)).cdf
    assert_distributed_as(split(total, scale1**2, scale2**2, cauchy=False), cdf)
