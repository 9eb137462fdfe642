"""Setting up the mixture's adjustment factor, exact and surrogate, for one data set."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from ...._typing import FloatArray, IntArray
from ..._binary._lattice import AdjustmentFactor, Lattice, upper_edge
from ..._shared._screening import Discards
from .._sampler._state import LOG_ALPHA_LIMITS
from ._exact import LabelFactor

_CURVE_KNOTS, _CURVE_POINTS = 40, 4096
_GRID_CELLS = 16
_LOG_ALPHA_STEP = 0.5


class SurrogateTables(NamedTuple):
    """What a `Surrogate` interpolates, on the scale log(1 - log factor)."""

    #: The guess, at log inflations that are multiples of `curve_step`.
    curve: FloatArray
    curve_step: float
    #: For each class, the grid's counts of its cases in one component.
    knots: tuple[IntArray, IntArray]
    lowest_log_alpha: float
    log_alpha_step: float
    #: At 0 there is no grid, and the guess stands alone.
    n_log_alphas: int
    #: The guess's error at the nodes (log alpha, knot, knot) computed so far. Chains in
    #: one process share it, and touch it only while they hold the GIL.
    errors: dict[tuple[int, int, int], float]


def exact_factor(lattice: Lattice, discards: Discards) -> LabelFactor:
    """Return the log factor as a function of the labels' table and of alpha."""
    n0, n1 = lattice.n0, lattice.n1
    edge, ties = upper_edge(n0, n1, discards.threshold)
    # Index the edge by a feature's total of ones, which the labels cannot change.
    totals = np.arange(n0 + n1 + 1)
    most_in_first = np.searchsorted(np.arange(n0 + 1) + edge, totals, side="right") - 1

    exponents = discards.n_below, discards.n_tied, discards.n_at_most
    if not discards.threshold or discards.total == discards.n_at_most:
        # At a threshold of zero, to tie with it is to be at most at it.
        exponents, ties = (0, 0, discards.total), ties[:, :0]
    return LabelFactor(
        (n0, n1),
        totals - most_in_first,
        ties.sum(axis=0),
        exponents,
        lattice.theta,
        lattice.weights,
    )


def guess_tables(lattice: Lattice, discards: Discards) -> SurrogateTables:
    """Guess the log factor by that of naive Bayes, at an equivalent alpha.

    Labels and alpha act on the factor mostly through how much they inflate the
    variance of a feature's score. Labels equal to y cover every inflation as alpha
    falls, and for them the factor is cheap. These tables have no grid of errors.
    """
    n0, n1 = lattice.n0, lattice.n1
    excess = 2 * n0 * n1 / (n0 + n1)  # the inflation is 1 + excess / (alpha + 1)
    log_inflations = np.log1p(excess) * np.linspace(0, 1, _CURVE_KNOTS) ** 2
    with np.errstate(divide="ignore"):
        alphas = np.clip(
            excess / np.expm1(log_inflations) - 1, *np.exp(LOG_ALPHA_LIMITS)
        )
    factor = AdjustmentFactor(lattice, discards)
    curve = CubicSpline(log_inflations, [np.log1p(-factor.log(a)) for a in alphas])
    points, step = np.linspace(0, log_inflations[-1], _CURVE_POINTS, retstep=True)
    ends = np.array([0, n0]), np.array([0, n1])
    return SurrogateTables(curve(points), step, ends, LOG_ALPHA_LIMITS[0], 1.0, 0, {})


def with_error_grid(guess: SurrogateTables, refinement: int) -> SurrogateTables:
    """Add a grid with `refinement` times the usual nodes along each axis."""
    n0, n1 = (knots[-1] for knots in guess.knots)
    n_cells, step = _GRID_CELLS * refinement, _LOG_ALPHA_STEP / refinement
    # Far above n, alpha hardly lets the labels act, so the error no longer changes.
    log_alphas = np.arange(guess.lowest_log_alpha, np.log(n0 + n1) + 5, step)
    return guess._replace(
        knots=(_knots(n0, n_cells), _knots(n1, n_cells)),
        log_alpha_step=step,
        n_log_alphas=log_alphas.size,
        errors={},
    )


def _knots(size: int, n_cells: int) -> IntArray:
    """Spread counts symmetrically, most densely where one case matters the most."""
    angles = np.linspace(0, np.pi / 4, n_cells // 2 + 1)
    lower = np.rint(size * np.sin(angles) ** 2).astype(np.intp)
    return np.union1d(lower, size - lower)
