"""The adjustment factors, against simulation and at sizes where floats run out."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, special, stats
from sklearn.feature_selection import f_classif

from sklearn_bayes_hd.bias_correction._binary._lattice import (
    AdjustmentFactor,
    ColumnLikelihood,
    Lattice,
    upper_edge,
)
from sklearn_bayes_hd.bias_correction._binary._scores import compare_scores
from sklearn_bayes_hd.bias_correction._gaussian._g_prior import (
    Features,
    GaussianModel,
    _log_beta_cdf,
)
from sklearn_bayes_hd.bias_correction._shared._screening import Discards
from tests.monte_carlo import assert_unbiased

EXPONENTS = ("n_below", "n_tied", "n_at_most")


def chances(n0, n1, alpha, threshold):
    """P(score < c), P(score = c) and P(score <= c), each as a factor of its own."""
    discards = [Discards(threshold, **{name: 1}) for name in EXPONENTS]
    return np.exp([AdjustmentFactor(Lattice(n0, n1), d).log(alpha) for d in discards])


@pytest.mark.parametrize("alpha", [0.3, 10, 300])
@pytest.mark.parametrize(
    ("n0", "n1", "threshold"),  # scores that occur, so that there are ties
    [(8, 14, Fraction(27, 280)), (100, 100, Fraction(1, 100))],
)
def test_binary_factor_matches_simulation(n0, n1, threshold, alpha):
    rng = np.random.default_rng(0)
    theta = rng.random(200_000)
    phi = rng.beta(alpha * theta, alpha * (1 - theta), size=(2, theta.size))
    side = compare_scores(*rng.binomial([[n0], [n1]], phi), n0, n1, threshold)
    outcomes = np.column_stack([side < 0, side == 0, side <= 0])
    assert_unbiased(outcomes, chances(n0, n1, alpha, threshold), max_error=0.002)


@pytest.mark.parametrize("g", [0.01, 1, 30])
@pytest.mark.parametrize("sizes", [(4, 11), (2, 5, 9)])
def test_gaussian_factor_matches_simulation(sizes, g):
    rng, sizes = np.random.default_rng(0), np.array(sizes)
    y = np.repeat(np.arange(sizes.size), sizes)
    effects = rng.normal(size=(sizes.size, 100_000)) * np.sqrt(g / sizes)[:, None]
    statistic, _ = f_classif(rng.normal(effects[y]), y)
    squared = 1 / (1 + (y.size - sizes.size) / (sizes.size - 1) / statistic)

    model = GaussianModel(
        sizes, Features(*np.empty((5, 0))), Discards(Fraction(1, 4), n_at_most=1)
    )
    chance = np.exp(model.log_factor(np.array([g])))
    assert_unbiased(squared <= 0.25, chance, max_error=0.002)


@given(
    n0=st.integers(1, 60),
    n1=st.integers(1, 60),
    threshold=st.fractions(0, 1, max_denominator=25),
)
def test_edge_matches_the_whole_lattice(n0, n1, threshold):
    ones0, ones1 = np.indices((n0 + 1, n1 + 1))
    side = compare_scores(ones0, ones1, n0, n1, threshold)
    positive = n0 * ones1 > n1 * ones0
    edge, ties = upper_edge(n0, n1, threshold)
    assert_array_equal(ones1 >= edge[:, None], positive & (side > 0))
    assert_array_equal(ties, np.nonzero(positive & (side == 0)))


@pytest.mark.parametrize("alpha", [1e-20, 0.5, 50, 1e4])
def test_large_lattice_matches_exact_quadrature(alpha):
    n0, n1, threshold = 150, 450, Fraction(1, 50)
    nodes, weights = special.roots_legendre((n0 + n1) // 2 + 2)
    a, b = alpha * (1 + nodes) / 2, alpha * (1 - nodes) / 2

    def log_column(n):
        ones = np.arange(n + 1)[:, None]
        return special.betaln(a + ones, b + (n - ones)) - special.betaln(a, b)

    columns = (np.exp(log_column(n0)) * weights / 2) @ np.exp(log_column(n1)).T
    ones = np.indices(columns.shape)
    masses = columns * special.comb(n0, ones[0]) * special.comb(n1, ones[1])
    side = compare_scores(*ones, n0, n1, threshold)
    assert_allclose(
        1 - chances(n0, n1, alpha, threshold)[2], masses[side > 0].sum(), rtol=1e-7
    )
    some = ones[:, ::15, ::45].reshape(2, -1)
    log_proba, _ = ColumnLikelihood(Lattice(n0, n1), some)(alpha)
    assert_allclose(log_proba, np.log(columns[*some]), atol=1e-6)


def test_a_tie_too_rare_for_a_float():
    # With no difference between classes, the column y and its flip each have
    # probability B(n0 + 1, n1 + 1).
    factor = AdjustmentFactor(Lattice(2000, 3000), Discards(Fraction(1), n_tied=1))
    assert_allclose(factor.log(1e16), np.log(2) + special.betaln(2001, 3001))


@pytest.mark.parametrize("x", [1e-12, 1e-7, 0.1])
def test_beta_cdf_below_float_range(x):
    a, b = 49.5, 100
    scaled, _ = integrate.quad(
        lambda t: t ** (a - 1) * (1 - x * t) ** (b - 1), 0, 1, epsabs=0
    )
    expected = a * np.log(x) + np.log(scaled) - special.betaln(a, b)
    assert_allclose(_log_beta_cdf(a, b, np.array([x])), expected)


def test_beta_cdf_near_one():
    expected = -stats.beta.sf(0.6, 0.5, 99)
    assert_allclose(_log_beta_cdf(0.5, 99, np.array([0.6])), expected)
