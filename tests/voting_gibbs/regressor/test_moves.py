"""The sampler's moves, under tunings that small problems would never get."""

from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtr

from sklearn_bayes_hd._rows import standardization_of
from sklearn_bayes_hd.voting_gibbs._design import prepare
from sklearn_bayes_hd.voting_gibbs._gaussian._chain import Position, Tallies
from sklearn_bayes_hd.voting_gibbs._gaussian._outliers import OutlierRate
from sklearn_bayes_hd.voting_gibbs._gaussian._problem import (
    Model,
    ScalePrior,
    dense_pull,
)
from sklearn_bayes_hd.voting_gibbs._gaussian._rows import gram_of, independent_rows
from sklearn_bayes_hd.voting_gibbs._gaussian._sampler import MOVES, SHIFT_SCALE, Sampler
from sklearn_bayes_hd.voting_gibbs._gaussian._table import Table
from sklearn_bayes_hd.voting_gibbs._gaussian._tuning import Rates, Tuning
from sklearn_bayes_hd.voting_gibbs._pairs import Pairs
from sklearn_bayes_hd.voting_gibbs._subset_prior import subset_prior

from ...monte_carlo import assert_unbiased, batch_means
from ...reference.regressor import (
    dense_shares,
    log_scale_density,
    log_subset_prior,
    posterior,
    shift_grid,
)

N_ROWS, N_CANDIDATES, N_COLUMNS = 9, 5, 6
RATES = np.array([1, 0.3, 0.6, 1, 0.15, 0.5])
OUTLIER_RATE = OutlierRate(1.5, 4)
PAIRS = Pairs(np.array([[0, 3]], dtype=np.int32), np.ones(1))
TUNINGS = {
    "flips": Tuning(Rates.of(RATES), Rates.of(RATES), 2, 1, most_free=1e-3),
    "jumps": Tuning(Rates.of(RATES), Rates.of(RATES), 0, 2),
    "held": Tuning(Rates.of(RATES[::-1]), Rates.of(RATES), 0, 2, most_free=3),
    "full": Tuning(Rates.of(RATES[::-1]), Rates.of(RATES), 1, 2, 4, capacity=3),
}


def make_columns(rng):
    X = rng.normal(size=(N_ROWS, N_COLUMNS))
    X[:, 1:4] = X[:, :1] + 0.7 * X[:, 1:4]
    return (X - X.mean(axis=0)) / X.std(axis=0)


def make_model(X, y, scale_priors, n_suspects=0):
    n_dense = N_CANDIDATES * (scale_priors[1].value != 0)
    ones = np.ones(N_ROWS)
    shares = dense_shares(X[:, :n_dense], ones) if n_dense else np.empty(0)
    design, suspects = (
        prepare(X, standardization_of(X), standardize=True),
        np.arange(n_suspects),
    )
    rows, flat = independent_rows(
        Table(design, ones[None], y, ones, suspects), N_ROWS, shares
    )
    return Model(
        rows,
        flat,
        shares,
        dense_pull(rows, flat, shares),
        subset_prior("uniform", np.zeros(N_CANDIDATES)),
        OUTLIER_RATE.shift_prior(ones, suspects),
        scale_priors,
        PAIRS,
        None if n_dense else gram_of(rows),
        np.zeros(N_COLUMNS + n_suspects),
    )


def run(model, position, tuning, bit_generator, n_steps):
    """Move `position`, and return the tallies."""
    n_columns = model.n_columns
    tallies = Tallies(*np.zeros((2, n_columns)), np.zeros((len(MOVES), 2), np.int64))
    n_entries = (n_steps + 1) * (n_columns + 1)
    buffers = np.empty(n_entries, dtype=np.int32), np.empty(n_entries)
    flips, jumps = (
        Rates.of(np.resize(rates.chances, n_columns)) for rates in tuning[:2]
    )
    tuning = tuning._replace(flips=flips, jumps=jumps)
    sampler = Sampler(model, position, tuning, tallies, bit_generator)
    assert sampler.run(np.empty((n_steps, 5)), *buffers)[0] == n_steps
    return tallies


@pytest.mark.parametrize("dense_scale", [0.0, 0.6])
@pytest.mark.parametrize("name", TUNINGS)
def test_each_tuning_matches_enumeration(name, dense_scale):
    rng = np.random.default_rng(0)
    X = make_columns(rng)
    y = 1.5 * (X[:, 0] - X[:, 3]) + 0.7 * rng.normal(size=N_ROWS)
    scales = np.array([1.2, dense_scale, 0.7, 0.5])
    exact = posterior(
        X,
        y,
        X[:1],
        [(0, *scales)],
        subset_prior="uniform",
        always_include=[5],
        forced_scale=1,
    )
    model = make_model(X, y, tuple(ScalePrior(x, 1, 1, 1) for x in scales))
    position = Position(np.arange(N_COLUMNS) == 5, np.zeros(N_COLUMNS), scales)
    runs = [
        run(model, position, TUNINGS[name], rng.bit_generator, 2000) for _ in range(25)
    ][1:]
    assert_unbiased(
        [tallies.inclusion[:N_CANDIDATES] / 2000 for tallies in runs],
        exact.mean_of(exact.subsets)[:N_CANDIDATES],
        max_error=0.008,
    )
    n_accepted = dict(zip(MOVES, runs[0].moves[:, 0], strict=True))
    assert all(n_accepted[move] for move in MOVES[1:-1] if name == "jumps")


@pytest.mark.parametrize(
    ("name", "dense_scale"),
    [("flips", 0.6), ("jumps", 0.0), ("held", 0.6), ("full", 0.0)],
)
@pytest.mark.slow
def test_each_tuning_weighs_shifts_against_features(name, dense_scale):
    """Column 4 is nearly the indicator of row 0, so either may explain that outlier."""
    rng = np.random.default_rng(0)
    X = make_columns(rng)
    X[0, 4] = 12
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    y = X[:, 0] + 0.7 * rng.normal(size=N_ROWS)
    y[:3] += [5, -3, 2]
    scales = np.array([1.2, dense_scale, 0.7, 0.5])
    shifts = shift_grid(N_ROWS, 2, SHIFT_SCALE, *OUTLIER_RATE)
    exact = posterior(
        X,
        y,
        X[:1],
        [(0, *scales)],
        subset_prior="uniform",
        always_include=[5],
        forced_scale=1,
        shifts=shifts,
    )
    model = make_model(X, y, tuple(ScalePrior(x, 1, 1, 1) for x in scales), N_ROWS)
    position = Position(np.arange(model.n_columns) == 5, model.start, scales)
    runs = [
        run(model, position, TUNINGS[name], rng.bit_generator, 2000) for _ in range(25)
    ][1:]
    chances = exact.mean_of(np.hstack([exact.subsets, exact.is_outlier]))
    assert_unbiased(
        [np.delete(tallies.inclusion, 5) / 2000 for tallies in runs],
        np.delete(chances, 5),
        max_error=0.012,
    )


def test_double_swaps_weigh_two_rival_pairs():
    """Columns 0 and 1 explain y, as do 2 and 3, and no subset may have three."""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(N_ROWS, N_COLUMNS)), rng.normal(size=N_ROWS)
    X[:, 0], X[:, 2] = y + 2 * X[:, 1], y + 0.5 * X[:, 3]
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    scales = np.array([3, 0, 0.05, 3])
    exact = posterior(
        X,
        y,
        X[:1],
        [(0, *scales)],
        subset_prior="uniform",
        always_include=[5],
        forced_scale=1,
    )
    chances = exact.probabilities * (exact.subsets.sum(axis=1) <= 3)
    model = make_model(X, y, tuple(ScalePrior(x, 1, 1, 1) for x in scales))
    model.subset_prior.size_log_odds[2:] = -1000
    position = Position(np.arange(N_COLUMNS) == 5, np.zeros(N_COLUMNS), scales)
    runs = [
        run(model, position, TUNINGS["jumps"], rng.bit_generator, 2000)
        for _ in range(20)
    ]
    assert_unbiased(
        [tallies.inclusion[:4] / 2000 for tallies in runs[1:]],
        (chances @ exact.subsets / chances.sum())[:4],
        max_error=0.015,
    )


ALL = Rates.of(np.ones(1))


@pytest.mark.parametrize(
    ("has_dense_part", "tuning", "n_steps"),
    [
        # Jumps come late in a step, so a fault in many of them stays in view.
        (False, Tuning(ALL, ALL, 1, 6), 4),
        (True, TUNINGS["full"], 8),
        # Only exchanges move these scales, and they are tried in about half the states.
        (True, Tuning(ALL, ALL, 0, 1, least_exchanged=8), 8),
    ],
    ids=["jumps", "full", "exchanges"],
)
@pytest.mark.slow
def test_scales_and_shifts_keep_the_joint_distribution(has_dense_part, tuning, n_steps):
    """Drawing y from the model, then taking a step, must leave the prior unchanged."""
    rng = np.random.default_rng(1)
    X = make_columns(rng)
    priors = (
        ScalePrior(None, 0, 0.3, 0.2),
        ScalePrior(None if has_dense_part else 0.0, 1, 0.5, 0.3),
        ScalePrior(None, 1, 0.8, 0.5),
        ScalePrior(None, 1, 0.6, 0.4),
    )
    learned = [i for i, prior in enumerate(priors) if prior.value is None]
    grid = np.geomspace(1e-2, 1e5, 4000)
    masses = [np.exp(log_scale_density(grid, *prior[1:])) for prior in priors]
    cdfs = [(np.cumsum(mass) - mass / 2) / mass.sum() for mass in masses]
    subsets = np.array(list(product([False, True], repeat=N_CANDIDATES)))
    chances = np.exp([log_subset_prior(s, "uniform", None) for s in subsets])

    # Of nine rows, at most two are outliers.
    counts = np.arange(3)
    of_counts = stats.betabinom.pmf(counts, N_ROWS, *OUTLIER_RATE)
    of_counts /= of_counts.sum()

    # The rows' rotation does not depend on y, and is linear in it.
    model, *of_rows = (
        make_model(X, y, priors, N_ROWS) for y in np.eye(N_ROWS + 1, N_ROWS, -1)
    )
    rotation = np.array([each.rows.outcomes for each in of_rows])
    shares = dense_shares(X[:, :N_CANDIDATES], None)
    summaries, n_exchanged = [], 0
    for _ in range(4000):
        scales = np.array([np.interp(rng.random(), cdf, grid) for cdf in cdfs])
        scales[1] *= has_dense_part
        included = np.append(rng.choice(subsets, p=chances / chances.sum()), True)
        coef = included * rng.normal(0, scales[[0] * N_CANDIDATES + [3]])
        dense = rng.normal(0, scales[1] * np.sqrt(shares))
        shifts = SHIFT_SCALE * rng.standard_cauchy(N_ROWS)
        shifts *= rng.permutation(N_ROWS) < rng.choice(counts, p=of_counts)
        y = X @ coef + X[:, :N_CANDIDATES] @ dense + rng.normal(0, scales[2], N_ROWS)
        y += shifts - np.mean(y + shifts)
        outcomes = y @ rotation
        rows = model.rows._replace(
            outcomes=outcomes, residual_squares=max(y @ y - outcomes @ outcomes, 0)
        )
        cross = np.append(X.T @ y, y)
        moved = model._replace(
            rows=rows, gram=model.gram and model.gram._replace(cross=cross)
        )
        coef = np.append(coef, shifts)
        position = Position(coef != 0, coef, scales)
        tallies = run(moved, position, tuning, rng.bit_generator, n_steps)
        n_exchanged += tallies.moves[MOVES.index("exchange"), 0]

        coef, shifts = np.split(coef, [N_COLUMNS])
        ranks = np.array([np.interp(scales[i], grid, cdfs[i]) for i in learned])
        size = ndtr(abs(coef[-1]) / scales[3]) * 2 - 1
        # Half of all shifts exceed their scale.
        excess = np.count_nonzero(shifts) - counts @ of_counts
        large = np.sum(abs(shifts) > SHIFT_SCALE) - np.count_nonzero(shifts) / 2
        summaries.append(
            [
                *ranks,
                size,
                *(coef[:-1] != 0),
                *(3 * (2 * ranks - 1) ** 2 / 2),
                0.5 + excess / 2,
                0.5 + large / 2,
            ]
        )
    assert_unbiased(batch_means(summaries), 0.5, max_error=0.011)
    assert tuning.n_sweeps or n_exchanged > 2000
