"""The vectorized functions against NumPy's and SciPy's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp, softmax

from tests.kernels import vector_math as ours

# Lengths on both sides of a whole number of vector registers.
lengths = pytest.mark.parametrize("n", [1, 7, 8, 9, 10_001])


def spread(*shape):
    """Return numbers of both signs, from about 1e-3 to 300."""
    rng = np.random.default_rng(shape)
    return rng.normal(size=shape) * 10 ** rng.uniform(-3, 2, size=shape)


@lengths
def test_exp(n):
    x = np.r_[np.linspace(-708, 708, n), spread(n), 0, 1]
    assert_allclose(ours.vector_exp(x), np.exp(x), rtol=1e-15)


def test_exp_is_never_zero_or_infinite():
    found = ours.vector_exp([-np.inf, -1e9, 1e9, np.inf])
    assert_allclose(found, np.exp([-708, -708, 708, 708]), rtol=1e-15)


@lengths
def test_log(n):
    near_one = 1 + np.geomspace(1e-15, 0.9, n) * (-1) ** np.arange(n)
    x = np.r_[np.geomspace(1e-307, 1e308, n), near_one, 1, np.sqrt([0.5, 2])]
    assert_allclose(ours.vector_log(x), np.log(x), rtol=1e-15)


@lengths
def test_log_add_exp(n):
    first, second = spread(2, n)
    expected = np.logaddexp(first, -1.5 * second)
    found = ours.vector_log_add_exp(first, -1.5, second)
    assert_allclose(found, expected, rtol=1e-15, atol=1e-15)


@lengths
@pytest.mark.parametrize("n_classes", [2, 3, 10])
def test_softmax(n_classes, n):
    logits = spread(n_classes, n)
    assert_allclose(ours.vector_softmax(logits), softmax(logits, axis=0), rtol=1e-14)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_rivals_are_the_new_earlier_classes_and_the_old_later_ones(n_classes):
    before, after = spread(2, n_classes, 9)
    expected = [
        logsumexp(np.vstack([after[:c], before[c + 1 :]]), axis=0)
        for c in range(n_classes)
    ]
    found = ours.rivals_in_a_sweep(before, after)
    assert_allclose(found, expected, rtol=1e-14, atol=1e-14)


def test_importing_the_kernels_leaves_subnormal_numbers_alone():
    assert np.float64(1e-310) / 2 > 0
