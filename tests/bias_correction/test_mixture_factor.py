"""The mixture's adjustment factor, against enumeration, simulation and naive Bayes."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sklearn_bayes_hd.bias_correction._binary._lattice import AdjustmentFactor, Lattice
from sklearn_bayes_hd.bias_correction._components._factor._tables import exact_factor
from sklearn_bayes_hd.bias_correction._shared._screening import Discards
from tests.monte_carlo import FALSE_ALARM
from tests.reference.mixture import LOG_ALPHA, log_factor_of_labels
from tests.reference.screening import squared_correlation


@st.composite
def labelled_cases(draw):
    """Classes, labels, and a column whose score is the threshold."""
    n = draw(st.integers(2, 9))
    n1 = draw(st.integers(1, n - 1))
    bits = st.lists(st.integers(0, 1), min_size=n, max_size=n).map(np.array)
    return np.repeat([0, 1], [n - n1, n1]), draw(bits), draw(bits)


@given(labelled_cases(), st.sampled_from([(0, 0, 50), (50, 0, 0), (40, 3, 7)]))
def test_matches_the_sum_over_all_columns(cases, exponents):
    y, z, column = cases
    cut = squared_correlation(column, y)
    if cut == 0:
        exponents = (0, *exponents[1:])
    factor = exact_factor(Lattice(*np.bincount(y).tolist()), Discards(cut, *exponents))
    table = z @ (1 - y), z @ y
    values = [factor(*table, alpha) for alpha in np.exp(LOG_ALPHA[:120:10])]
    exact = log_factor_of_labels(y, cut, exponents)(z)[:120:10]
    np.testing.assert_allclose(values, exact, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(
    ("sizes", "table", "alpha", "cell"),
    [
        ((100, 100), (15, 80), 100.0, (44, 56)),
        ((170, 30), (60, 25), 3.0, (90, 22)),
        ((700, 500), (400, 180), 0.5, (330, 270)),
        ((900, 1100), (100, 900), 300.0, (430, 580)),
    ],
)
@pytest.mark.slow
def test_matches_simulated_features(sizes, table, alpha, cell):
    rng = np.random.default_rng(0)
    n_features, (n0, n1) = 400_000, sizes
    theta = rng.random(n_features)
    phi = rng.beta(alpha * theta, alpha * (1 - theta), size=(2, n_features))
    ones0, ones1 = (
        rng.binomial(size - inside, phi[0]) + rng.binomial(inside, phi[1])
        for size, inside in zip(sizes, table, strict=True)
    )
    y = np.repeat([0, 1], sizes)
    column = np.repeat([1, 0, 1, 0], [cell[0], n0 - cell[0], cell[1], n1 - cell[1]])
    cut, total = squared_correlation(column, y), ones0 + ones1
    # Python's integers, which do not overflow.
    excess = (n0 * ones1 - n1 * ones0).astype(object) ** 2 * cut.denominator - (
        n0 * n1 * total * (n0 + n1 - total)
    ).astype(object) * cut.numerator
    varies = (total > 0) & (total < n0 + n1)
    tied = np.sum((excess == 0) & varies)
    below = np.sum((excess < 0) | ~varies)

    for count, exponents in [
        (below, (1, 0, 0)),
        (tied, (0, 1, 0)),
        (below + tied, (0, 0, 1)),
    ]:
        factor = exact_factor(Lattice(*sizes), Discards(cut, *exponents))
        chance = np.exp(factor(*table, alpha))
        assert stats.binomtest(count, n_features, chance).pvalue > FALSE_ALARM / 12


@pytest.mark.parametrize("sizes", [(100, 100), (37, 250), (600, 900)])
@pytest.mark.parametrize("alpha", [0.01, 5.0, 300.0, 1e7])
def test_labels_equal_to_the_classes_give_the_naive_bayes_factor(sizes, alpha):
    lattice = Lattice(*sizes)
    discards = Discards(Fraction(1, 100), n_at_most=10_000)
    expected = AdjustmentFactor(lattice, discards).log(alpha)
    factor = exact_factor(lattice, discards)
    assert factor(0, sizes[1], alpha) == pytest.approx(expected, rel=1e-8, abs=1e-6)
    assert factor(sizes[0], 0, alpha) == pytest.approx(expected, rel=1e-8, abs=1e-6)
